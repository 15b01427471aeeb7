import type { Shape } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { field, secret, type Comparison, type Stored } from "../../core/fields";
import { discards, interrupts } from "../../core/harm";
import { act, failed, settled } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { SECOND } from "../../util/time";
import * as z from "../../util/zod";
import { findUser, type UserInfo } from "../accounts/users";
import type { Controller } from "../client/controller";
import { commonInputs, fixed, possibleIfUnknown } from "../models/common";
import { controllerIntents } from "../models/intents";
import { looseNameFrom, userName } from "../notation/names";
import { juju } from "../system";

interface UserMemo {
    isJuju4?: boolean;
}

const compareDisplayNames: Comparison<
    { name: string; displayName?: string },
    Stored<{ displayName: string }, UserMemo>
> = (before, after, { outputs, memo }) => {
    if (before.displayName === after.displayName) return "none";
    if ((after.displayName ?? outputs.displayName) === outputs.displayName) return "update";
    const refuse =
        "Juju 4 cannot change it, and a user who is removed and added again cannot log in. Change the name too";
    return memo.isJuju4 && before.name === after.name ? { refuse } : "replace";
};

export const userInputs = z.strictObject({
    ...commonInputs,
    name: fixed(userName.refine((name) => !name.includes("@"), "must be a local user, without @")).optional(),
    displayName: field(z.string(), { compare: compareDisplayNames }).optional(),
    password: secret(z.string().min(1)),
});

interface UserShape extends Shape {
    want: Named<typeof userInputs>;
    seen: UserInfo & { hasPassword?: boolean };
    outputs: { name: string; displayName: string };
    client: Controller;
    memo: UserMemo;
}

const entitiesOf = (name: string) => [{ tag: `user-${name}` }];

async function readAccount(client: Controller, { name }: { name: string }): Promise<UserInfo | undefined> {
    const info = await findUser(client, name);
    // Others are shown only themselves, which proves nothing.
    if (info || (await client.about()).isSuperuser) return info;
    throw new ConfirmedError("only a superuser of the controller can manage users");
}

const NEW_PASSWORD = interrupts("replace the user's password", { askedBy: ["password"] });

export const user: Definition<UserShape> = {
    token: "juju:User",
    noun: "user",
    system: juju,
    inputs: userInputs,

    identity: {
        place: ({ name }) => `user ${name.toLowerCase()}`,
        naming: { from: looseNameFrom, random: false },
        key: ({ name }) => name,
        locate: (name) => ({ name }),
    },
    recovery: { intents: controllerIntents },

    async observe(client, want, { memo }) {
        memo.isJuju4 = (await client.about()).isJuju4 || undefined;
        const seen = await readAccount(client, want);
        // A password cannot be read, only tried.
        return (
            seen && { ...seen, hasPassword: !seen.disabled && (await client.acceptsLogin(want.name, want.password)) }
        );
    },
    observeFor: { get: readAccount },
    judge({ name, displayName, password }, seen, { memo, done }) {
        const users = [{ username: name, "display-name": displayName ?? "", password }];
        if (!seen) return act("add the user", (client) => client.one("UserManager.AddUser", { users }));
        if ((displayName ?? seen["display-name"]) !== seen["display-name"]) {
            return failed(`its display name is "${seen["display-name"]}", and Juju cannot change that`);
        }
        if (seen.disabled)
            return act("enable the user", (client) =>
                client.one("UserManager.EnableUser", { entities: entitiesOf(name) }),
            );
        if (seen.hasPassword) return settled();
        if (memo.isJuju4 && done.has("set the password")) {
            const reason =
                "Juju 4 refuses its login, as it does if a user of that name was removed earlier. Choose another name";
            return failed(reason, { grace: SECOND });
        }
        return act(
            "set the password",
            (client) => client.one("UserManager.SetPassword", { changes: [{ tag: `user-${name}`, password }] }),
            { harm: NEW_PASSWORD },
        );
    },
    foresee: possibleIfUnknown("password", NEW_PASSWORD),
    describe: ({ name }, seen) => ({ name, displayName: seen["display-name"] }),
    removal: {
        observe: readAccount,
        judge: ({ name }) =>
            act(
                "remove the user",
                (client) =>
                    client
                        .one("UserManager.RemoveUser", { entities: entitiesOf(name) })
                        .catch(async (error: unknown) => {
                            if (await findUser(client, name)) throw error;
                        }),
                { harm: discards("remove the user, and all their grants") },
            ),
    },

    sdk: {
        outputs: { name: "in id", displayName: "plain" },
        sample: ({ name, displayName = "" }) => ({
            username: name,
            "display-name": displayName,
            disabled: false,
            hasPassword: true,
        }),
    },
};
