import type { Definition, Named, Shape } from "../../core/definition";
import { secret } from "../../core/fields";
import { act, failed, settled } from "../../core/verdict";
import type { Controller } from "../client/controller";
import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";
import { commonInputs, fixed } from "../models/common";
import { controllerIntents } from "../models/intents";
import { looseNameFrom, userName } from "../notation/names";
import { juju } from "../system";

export const userInputs = z.strictObject({
    ...commonInputs,
    name: fixed(userName.refine((name) => !name.includes("@"), "must be a local user, without @")).optional(),
    displayName: z.string().optional(),
    password: secret(z.string().min(1)),
});

interface UserInfo {
    username: string;
    "display-name": string;
    disabled: boolean;
}

interface UserShape extends Shape {
    want: Named<typeof userInputs>;
    seen: UserInfo & { hasPassword: boolean };
    outputs: { name: string; displayName: string };
    client: Controller;
}

const entitiesOf = (name: string) => [{ tag: `user-${name}` }];

/** Asking by name gives "permission denied" for a user who does not exist, so all are listed. */
async function findUser(client: Controller, name: string): Promise<UserInfo | undefined> {
    type Users = { results: { result?: UserInfo }[] | null };
    const { results } = await client.call<Users>("UserManager.UserInfo", { entities: [], "include-disabled": true });
    return results?.find(({ result }) => result?.username.toLowerCase() === name.toLowerCase())?.result;
}

export const user: Definition<UserShape> = {
    token: "juju:User",
    noun: "user",
    system: juju,
    inputs: userInputs,
    changes: {
        displayName(before, after, { outputs }) {
            if (before.displayName === after.displayName) return "none";
            return (after.displayName ?? outputs.displayName) === outputs.displayName ? "update" : "replace";
        },
    },
    outputs: { name: "plain", displayName: "plain" },
    naming: { from: looseNameFrom, random: false },

    key: ({ name }) => name,
    locate: (name) => ({ name }),
    outputsInId: ["name"],
    intents: controllerIntents,

    async observe(client, { name, password }, { operation }) {
        const info = await findUser(client, name);
        if (!info) {
            // Others are shown only themselves, which proves nothing.
            if (!(await client.about()).isSuperuser)
                throw new ConfirmedError("only a superuser of the controller can manage users");
            return undefined;
        }
        // A password cannot be read, only tried.
        const needsTry = operation !== "get" && operation !== "delete" && !info.disabled;
        return { ...info, hasPassword: needsTry && (await client.acceptsLogin(name, password)) };
    },
    judge({ name, displayName, password }, seen) {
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
        return act("set the password", (client) =>
            client.one("UserManager.SetPassword", { changes: [{ tag: `user-${name}`, password }] }),
        );
    },
    judgeRemoval: ({ name }) =>
        act("remove the user", (client) =>
            client.one("UserManager.RemoveUser", { entities: entitiesOf(name) }).catch(async (error: unknown) => {
                if (await findUser(client, name)) throw error;
            }),
        ),
    drift: () => ({}),
    describe: ({ name }, seen) => ({ name, displayName: seen["display-name"] }),
    sample: ({ name, displayName = "" }) => ({
        username: name,
        "display-name": displayName,
        disabled: false,
        hasPassword: true,
    }),
};
