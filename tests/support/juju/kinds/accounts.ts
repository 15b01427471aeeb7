import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { isReal } from "../controller";
import { missing, Operator } from "../operator";
import { doing, type Kinds } from "./kind";

export function publicKey(): string {
    const bytes = generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "der" }).subarray(-32);
    return `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), bytes]).toString("base64")} ana@example`;
}

async function secretsOf(operator: Operator, model: string) {
    return (await operator.call(model, "Secrets.ListSecrets", { filter: {}, "show-secrets": true })).results ?? [];
}

async function addSecret(operator: Operator, model: string, label: string): Promise<string> {
    return (
        await operator.call(model, "Secrets.CreateSecrets", {
            args: [{ label, content: { data: { theirs: "eA==" } } }],
        })
    ).results[0].result;
}

export const accounts: Kinds = {
    async User({ operator, connection, isJuju4, name }) {
        const list = async () =>
            (await operator.call("", "UserManager.UserInfo", { entities: [], "include-disabled": true })).results.map(
                ({ result }) => result,
            );
        return {
            args: { password: "first-password" },
            update: { password: "second-password" },
            replace: isJuju4 ? undefined : { displayName: "Ana" },
            secrets: ["first-password", "second-password"],
            instances: async () =>
                (await list())
                    .filter(({ username }) => username === name)
                    .map((user) => user.username + user["display-name"]),
            async verify({ password }) {
                const user = new Operator({ ...connection, username: name, password });
                await user.models().finally(() => user.close());
            },
            drift: () =>
                operator.call("", "UserManager.SetPassword", {
                    changes: [{ tag: `user-${name}`, password: "changed" }],
                }),
            vanish: () => operator.call("", "UserManager.RemoveUser", { entities: [{ tag: `user-${name}` }] }),
            byHand: doing(() => operator.addUser(name)),
        };
    },

    async Secret({ operator, name, addModel }) {
        const model = await addModel(name);
        const list = () => secretsOf(operator, model);
        return {
            args: { model, value: { token: "first-token" } },
            update: { value: { "api-key": "second-tökén" }, description: "rotated", name: "renamed" },
            secrets: ["first-token", "second-tökén"],
            instances: async () => (await list()).map(({ uri }) => uri),
            async verify(args, { uri }) {
                const [secret] = await list();
                const value = Object.entries<string>(secret.value.data).map(([key, data]) => [
                    key,
                    Buffer.from(data, "base64").toString(),
                ]);
                assert.deepEqual(
                    [secret.uri, secret.label, Object.fromEntries(value)],
                    [uri, args.name ?? name, args.value],
                );
            },
            drift: ({ uri }) =>
                operator.call(model, "Secrets.UpdateSecrets", {
                    args: [{ uri, content: { data: { other: "eA==" } } }],
                }),
            vanish: ({ uri }) => operator.call(model, "Secrets.RemoveSecrets", { args: [{ uri }] }),
            byHand: doing(() => addSecret(operator, model, name)),
        };
    },

    async SecretAccess({ operator, name, addModel }) {
        const model = await addModel(name);
        for (const application of ["one", "two"]) await operator.deploy(model, application, "client", 0);
        const uri = await addSecret(operator, model, "token");
        const instances = async () =>
            ((await secretsOf(operator, model))[0].access ?? []).map((grant) => grant["target-tag"]);
        return {
            args: { model, secret: "token", application: "one" },
            replace: { secret: uri, application: "two" },
            instances,
            verify: async (args) => assert.deepEqual(await instances(), [`application-${args.application}`]),
            vanish: () => operator.call(model, "Secrets.RevokeSecret", { uri, applications: ["one"] }),
            byHand: doing(() => operator.call(model, "Secrets.GrantSecret", { uri, applications: ["one"] })),
        };
    },

    async SshKey({ operator, name, addModel }) {
        const model = await addModel(name);
        const [key, other, theirs] = [publicKey(), publicKey(), publicKey()];
        const add = (line: string) => operator.call(model, "KeyManager.AddKeys", { user: "admin", "ssh-keys": [line] });
        await add(theirs);
        const list = () =>
            operator.call(model, "KeyManager.ListKeys", { entities: { entities: [{ tag: "admin" }] }, mode: true });
        const instances = async () => (await list()).results[0].result.filter((line) => line === key || line === other);
        return {
            args: { model, publicKey: `${key}\n` },
            replace: { publicKey: other },
            instances,
            verify: async (args) => assert.deepEqual(await instances(), [args.publicKey.trim()]),
            byHand: doing(() => add(key)),
        };
    },

    async Cloud({ operator, name }) {
        const show = async (cloud = name) =>
            (await operator.call("", "Cloud.Cloud", { entities: [{ tag: `cloud-${cloud}` }] }).catch(missing))
                ?.results[0].cloud;
        const theirs = {
            type: "maas",
            "auth-types": ["oauth1"],
            endpoint: "http://127.0.0.1:1/theirs",
            regions: [{ name: "default" }],
        };
        return {
            args: { type: "maas", authTypes: ["oauth1"], endpoint: "http://127.0.0.1:1/one", force: true },
            update: { endpoint: "http://127.0.0.1:1/two", regions: [{ name: "west" }, { name: "east" }] },
            replace: { name: `${name}-b` },
            instances: async () => [(await show()) && name, (await show(`${name}-b`)) && "b"].filter(Boolean),
            async verify(args) {
                const cloud = await show(args.name);
                assert.deepEqual([cloud.endpoint, cloud.regions.length], [args.endpoint, args.regions?.length ?? 1]);
            },
            drift: () => operator.call("", "Cloud.UpdateCloud", { clouds: [{ name, cloud: theirs }] }),
            vanish: () => operator.call("", "Cloud.RemoveClouds", { entities: [{ tag: `cloud-${name}` }] }),
            byHand: doing(() => operator.call("", "Cloud.AddCloud", { name, cloud: theirs, force: true })),
        };
    },

    async Credential({ operator, isJuju4, name }) {
        const cloud = !isReal ? "localhost" : isJuju4 ? "lab" : "dummy";
        const tag = `cloudcred-${cloud}_admin_${name}`;
        const read = (credential) =>
            operator.call("", "Cloud.CredentialContents", {
                credentials: [{ "cloud-name": cloud, "credential-name": credential }],
                "include-secrets": true,
            });
        const show = async (credential = name) => (await read(credential).catch(missing))?.results[0].result.content;
        const store = doing(() =>
            operator.call("", "Cloud.UpdateCredentialsCheckModels", {
                credentials: [
                    { tag, credential: { "auth-type": "userpass", attrs: { username: "bo", password: "theirs" } } },
                ],
            }),
        );
        return {
            args: { cloud, authType: "userpass", attributes: { username: "ana", password: "first-password" } },
            update: { attributes: { username: "ana", password: "second-password" } },
            replace: { name: `${name}_b` },
            secrets: ["first-password", "second-password"],
            instances: async () => [await show(), await show(`${name}_b`)].flatMap((content) => content?.name ?? []),
            verify: async (args) => assert.deepEqual((await show(args.name)).attrs, args.attributes),
            drift: store,
            vanish: () => operator.call("", "Cloud.RevokeCredentialsCheckModels", { credentials: [{ tag }] }),
            byHand: store,
        };
    },
};
