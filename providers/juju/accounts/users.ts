import { ConfirmedError } from "../../util/errors";
import type { Controller } from "../client/controller";

export interface UserInfo {
    username: string;
    "display-name": string;
    disabled: boolean;
}

/** Asking by name gives "permission denied" for a user who does not exist, so all are listed. */
export async function findUser(client: Controller, name: string): Promise<UserInfo | undefined> {
    type Users = { results: { result?: UserInfo }[] | null };
    const { results } = await client.call<Users>("UserManager.UserInfo", { entities: [], "include-disabled": true });
    return results?.find(({ result }) => result?.username.toLowerCase() === name.toLowerCase())?.result;
}

/** For a grant that is not listed: nothing if that proves it gone. */
export async function absentUnlessHidden(client: Controller, name: string): Promise<undefined> {
    const { isJuju4, isSuperuser } = await client.about();
    if (!isJuju4 || !isSuperuser || name.includes("@") || !(await findUser(client, name))?.disabled) return undefined;
    throw new ConfirmedError(
        `${name} is disabled, and Juju 4 hides such a user's access. Run \`juju enable-user\` first`,
    );
}
