/** Users, clouds and credentials. */
import type { Call, Methods } from ".";
import { bulk, denied, fail, JujuError, notFound, TIME, untag } from "./state";

const userByTag = ({ sim }: Call, tag: string) => sim.users.get(untag(tag)) ?? fail(denied());
const cloudByName = ({ sim }: Call, name: string) => sim.clouds.get(name) ?? fail(notFound(`cloud "${name}"`));
const escaped = (part: string) => part.replaceAll("_", "%5f");

export const accounts: Methods = {
    "UserManager.AddUser": ({ users }, { sim, user }) =>
        bulk(users, ({ username, "display-name": displayName, password }) => {
            if (user !== "admin") throw denied();
            if (sim.users.has(username))
                throw new JujuError(`failed to create user: user ${username} already exists`, "already exists");
            sim.users.set(username, { displayName, password, disabled: false });
            return { tag: `user-${username}` };
        }),
    "UserManager.UserInfo": (_params, { sim, user }) => ({
        results: [...sim.users]
            .filter(([name]) => user === "admin" || name === user)
            .map(([username, { displayName, disabled }]) => ({
                result: {
                    username,
                    "display-name": displayName,
                    disabled,
                    access: "login",
                    "created-by": "admin",
                    "date-created": TIME,
                },
            })),
    }),
    "UserManager.SetPassword": ({ changes }, call) =>
        bulk(changes, ({ tag, password }) => void (userByTag(call, tag).password = password)),
    "UserManager.EnableUser": ({ entities }, call) =>
        bulk(entities, ({ tag }) => void (userByTag(call, tag).disabled = false)),
    "UserManager.DisableUser": ({ entities }, call) =>
        bulk(entities, ({ tag }) => void (userByTag(call, tag).disabled = true)),
    "UserManager.RemoveUser": ({ entities }, call) =>
        bulk(entities, ({ tag }) => {
            userByTag(call, tag);
            call.sim.users.delete(untag(tag));
            call.sim.removedUsers.add(untag(tag));
            for (const model of call.sim.models.values())
                for (const { users } of [model, ...model.offers.values()]) users.delete(untag(tag));
        }),

    "Cloud.AddCloud"({ name, cloud }, { sim }) {
        if (sim.clouds.has(name)) throw new JujuError(`cloud "${name}" already exists`, "already exists");
        sim.clouds.set(name, { regions: [{ name: "default" }], ...cloud });
    },
    "Cloud.Cloud": ({ entities }, call) => bulk(entities, ({ tag }) => ({ cloud: cloudByName(call, untag(tag)) })),
    "Cloud.UpdateCloud": ({ clouds }, call) =>
        bulk(clouds, ({ name, cloud }) => void (cloudByName(call, name) && call.sim.clouds.set(name, cloud))),
    "Cloud.RemoveClouds": ({ entities }, call) =>
        bulk(entities, ({ tag }) => {
            const name = untag(tag);
            cloudByName(call, name);
            const used = [...call.sim.models.values()].filter((model) => model.cloud === name).length;
            if (used > 0) throw new JujuError(`cloud is used by ${used} model(s)`);
            call.sim.clouds.delete(name);
        }),
    "Cloud.UpdateCredentialsCheckModels": ({ credentials }, call) =>
        bulk(
            credentials,
            ({ tag, credential }) => {
                const supported = cloudByName(call, untag(tag).split("_")[0].replaceAll("%5f", "_"))[
                    "auth-types"
                ] as string[];
                if (!supported.includes(credential["auth-type"]))
                    throw new JujuError(
                        `supported auth-types ${JSON.stringify(supported)}, "${credential["auth-type"]}" not supported`,
                        "not supported",
                    );
                call.sim.credentials.set(tag, credential);
                return { tag };
            },
            { tag: "" },
        ),
    "Cloud.CredentialContents": ({ credentials }, { sim, user }) =>
        bulk(credentials, ({ "cloud-name": cloud, "credential-name": name }) => {
            const credential =
                sim.credentials.get(`cloudcred-${[cloud, user, name].map(escaped).join("_")}`) ??
                fail(notFound(`cloud credential "${name}"`));
            return { result: { content: { cloud, name, ...credential } } };
        }),
    "Cloud.RevokeCredentialsCheckModels": ({ credentials }, { sim }) =>
        bulk(credentials, ({ tag }) => {
            if ([...sim.models.values()].some((model) => model.credential === tag))
                throw new JujuError(`cannot revoke credential ${tag}: it is still used by 1 model`);
            sim.credentials.delete(tag);
        }),
};
