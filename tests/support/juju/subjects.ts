import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { catalog } from "../../../providers/juju/catalog";
import { oncePerFile } from "../cleanup";
import { Wire } from "../faults/wire";
import { freePort, until } from "../processes";
import type { Specimen, Subject } from "../subject";
import { isReal, sharedController, simulated, type Controller } from "./controller";
import { missing, Operator } from "./operator";
import { MACAROON } from "./simulator/offers";

interface Stage extends Controller {
    name: string;
    /** Adds a model that goes when the test ends. */
    addModel(name: string): Promise<string>;
}

/** What differs between the kinds. */
interface Kind extends Partial<Specimen> {
    args: Specimen["args"];
    /** Makes it as someone else would; its result is overrides that name it. */
    byHand?(): Promise<Record<string, unknown> | void>;
}

const another = oncePerFile(() => simulated());

function subjectOn(
    controller: () => Promise<Controller>,
    token: string,
    describe: (stage: Stage) => Promise<Kind>,
): Subject {
    return {
        definition: catalog.definitions.find((definition) => definition.token === `juju:${token}`),
        async prepare(logicalName) {
            const { connection, operator, simulator } = await controller();
            const cleanups: (() => unknown)[] = [];
            const addModel = async (name: string) => {
                const uuid = await operator.addModel(name);
                cleanups.push(() => operator.destroyModel(uuid));
                return uuid;
            };
            const name =
                catalog.definitions
                    .find((definition) => definition.token === `juju:${token}`)
                    .naming?.from(logicalName) ?? logicalName;
            const { byHand, vanish, ...kind } = await describe({ connection, operator, simulator, name, addModel });
            const { instances, verify } = kind as Specimen;
            const gone = () => until("it to go", async () => (await instances()).length === 0);
            return {
                ...kind,
                instances,
                verify,
                args: { connection, ...kind.args },
                secrets: [connection.password, MACAROON, ...(kind.secrets ?? [])],
                vanish: vanish && (async (outputs) => (await vanish(outputs), gone())),
                foreign: byHand && (async () => ({ args: { ...(await byHand()) }, snapshot: instances })),
                unreachable: async () => ({
                    connection: { ...connection, addresses: [`127.0.0.1:${await freePort()}`] },
                }),
                elsewhere: async () => ({ connection: (await another()).connection }),
                async wired() {
                    const wire = new Wire();
                    const listener = await simulator.listen(wire);
                    cleanups.push(listener.close);
                    return { wire, args: { connection: listener.connection } };
                },
                dispose: () => Promise.allSettled(cleanups.map((cleanup) => cleanup())),
            };
        },
    };
}

export function publicKey(): string {
    const bytes = generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "der" }).subarray(-32);
    return `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), bytes]).toString("base64")} ana@example`;
}

/** Makes a write and drops its reply, which would otherwise be taken for overrides. */
const doing = (write: () => Promise<unknown>) => async () => void (await write());

async function offering({ operator, name, addModel }: Stage) {
    const source = await addModel(`${name}-source`);
    await operator.deploy(source, "server");
    for (const at of [0, 1]) await operator.offer(source, `offer${at}`, "server", `port${at}`);
    return { source, url: (at: number) => `admin/${name}-source.offer${at}` };
}

const KINDS: Record<string, (stage: Stage) => Promise<Kind>> = {
    async Model({ operator, name }) {
        const own = async () => (await operator.models()).filter((model) => model.name.startsWith(name));
        return {
            args: { config: { "ftp-proxy": "ftp://one" }, constraints: "cores=2", annotations: { team: "red" } },
            update: {
                config: { "automatically-retry-hooks": "false" },
                constraints: "mem=1G",
                annotations: { tier: "gold" },
            },
            replace: { name: `${name}-b`, allowDataLoss: true },
            instances: async () => (await own()).map(({ uuid }) => uuid),
            async verify(args, { uuid }) {
                const { config } = await operator.call(uuid, "ModelConfig.ModelGet");
                assert.equal(config.name.value, args.name ?? name);
                assert.equal(config["ftp-proxy"].value, args.config["ftp-proxy"] ?? "");
                assert.equal(config["automatically-retry-hooks"].value, !args.config["automatically-retry-hooks"]);
                const { constraints } = await operator.call(uuid, "ModelConfig.GetModelConstraints");
                assert.deepEqual(constraints, args.constraints === "cores=2" ? { cores: 2 } : { mem: 1024 });
                const { results } = await operator.call(uuid, "Annotations.Get", {
                    entities: [{ tag: `model-${uuid}` }],
                });
                assert.deepEqual(results[0].annotations, args.annotations);
            },
            drift: ({ uuid }) =>
                operator.call(uuid, "ModelConfig.ModelSet", { config: { "ftp-proxy": "ftp://other" } }),
            vanish: ({ uuid }) => operator.destroyModel(uuid),
            byHand: doing(() => operator.addModel(name)),
        };
    },

    async Application({ operator, name, addModel }) {
        const model = await addModel(name);
        return {
            args: { model, charm: "client", config: { workers: 2 } },
            update: { config: { greeting: "hi" }, units: 2, trust: true, expose: true, channel: "latest/edge" },
            replace: { charm: "server" },
            instances: async () =>
                Object.entries<{ charm: string }>((await operator.status(model)).applications).map(
                    ([key, { charm }]) => key + charm.replace(/-\d+$/, ""),
                ),
            async verify(args) {
                const status = (await operator.status(model)).applications[name];
                const settings = await operator.call(model, "Application.Get", { application: name });
                assert.deepEqual(
                    [
                        settings.charm,
                        status["charm-rev"],
                        Object.keys(status.units).length,
                        status.exposed,
                        settings["application-config"].trust.value,
                    ],
                    [args.charm, args.channel ? 13 : 10, args.units ?? 1, args.expose ?? false, args.trust ?? false],
                );
                assert.deepEqual(
                    [settings.config.workers.value, settings.config.greeting.value],
                    [args.config.workers ?? 1, args.config.greeting ?? "hello"],
                );
            },
            drift: () =>
                operator.call(model, "Application.SetConfigs", {
                    Args: [{ application: name, config: { workers: "7" } }],
                }),
            vanish: () => operator.removeApplication(model, name),
            byHand: doing(() => operator.deploy(model, name, "client")),
        };
    },

    async Ready({ operator, name, addModel }) {
        const model = await addModel(name);
        await operator.deploy(model, "server");
        return {
            args: { model, applications: ["server"], settleTime: "0" },
            update: { statuses: ["active", "blocked"] },
            survivesDelete: true,
            instances: async () => ["server"],
            verify: async () =>
                assert.equal(
                    (await operator.status(model)).applications.server.units["server/0"]["workload-status"].status,
                    "active",
                ),
        };
    },

    async Offer({ operator, simulator, name, addModel }) {
        const model = await addModel(name);
        await operator.deploy(model, "server");
        const show = (offer = name) => operator.showOffer(`admin/${name}.${offer}`);
        const isEditable = !simulator?.isJuju4;
        return {
            args: { model, application: "server", endpoints: ["port0"] },
            update: isEditable ? { endpoints: ["port2", "port1"] } : undefined,
            replace: isEditable ? { name: "other" } : { endpoints: ["port1"] },
            instances: async () => [await show(), await show("other")].flatMap((offer) => offer?.["offer-uuid"] ?? []),
            async verify(args, { url }) {
                const offer = await show(args.name);
                assert.deepEqual(
                    [offer["offer-url"], offer.endpoints.map((one) => one.name).sort()],
                    [url, args.endpoints.toSorted()],
                );
            },
            drift: isEditable ? () => operator.offer(model, name, "server", "port5") : undefined,
            vanish: ({ url }) => operator.removeOffer(url),
            byHand: doing(() => operator.offer(model, name, "server", "port0")),
        };
    },

    async OfferAccess(stage) {
        const { operator } = stage;
        const offer = (await offering(stage)).url(0);
        const grants = async () =>
            (await operator.showOffer(offer)).users.filter(({ user }) => user.endsWith("@example"));
        const modify = (action: string, access: string) =>
            doing(() =>
                operator.call("", "ApplicationOffers.ModifyOfferAccess", {
                    changes: [{ action, access, "user-tag": "user-ana@example", "offer-url": offer }],
                }),
            );
        return { ...grantKind(grants, modify, "consume"), args: { offer, user: "ana@example", access: "consume" } };
    },

    async ModelAccess({ operator, name, addModel }) {
        const model = await addModel(name);
        const info = () => operator.call("", "ModelManager.ModelInfo", { entities: [{ tag: `model-${model}` }] });
        const grants = async () =>
            (await info()).results[0].result.users.filter(({ user }) => user.endsWith("@example"));
        const modify = (action: string, access: string) =>
            doing(() =>
                operator.call("", "ModelManager.ModifyModelAccess", {
                    changes: [{ action, access, "user-tag": "user-ana@example", "model-tag": `model-${model}` }],
                }),
            );
        return { ...grantKind(grants, modify, "write"), args: { model, user: "ana@example", access: "write" } };
    },

    async ConsumedOffer(stage) {
        const { operator, name, addModel } = stage;
        const [model, { url }] = [await addModel(name), await offering(stage)];
        const saas = async () => (await operator.status(model))["remote-applications"];
        return {
            args: { model, offer: url(0) },
            replace: { offer: url(1) },
            instances: async () => Object.values(await saas()).map((one) => one["offer-url"]),
            verify: async (args) => assert.equal((await saas())[name]["offer-url"], args.offer),
            vanish: () => operator.removeSaas(model, name),
            byHand: doing(() => operator.consume(model, url(0), name)),
        };
    },

    async Integration(stage) {
        const { operator, name, addModel } = stage;
        const [model, { url }] = [await addModel(name), await offering(stage)];
        await operator.deploy(model, "client");
        const endpoints = (at: number) => [{ application: "client" }, { offer: url(at) }];
        return {
            args: { model, endpoints: endpoints(0), settleTime: "0" },
            update: { endpoints: [{ offer: url(0), endpoint: "port0" }, { application: "client" }] },
            replace: { endpoints: endpoints(1) },
            instances: () => operator.relations(model),
            async verify(args, { key }) {
                const offer = args.endpoints.find((end) => end.offer).offer;
                const at = offer.at(-1);
                assert.deepEqual(
                    [key, await operator.relations(model)],
                    [`client:port${at} offer${at}:port${at}`, [key]],
                );
                assert.ok((await operator.showOffer(offer)).connections?.length > 0, "it is registered");
            },
            vanish: ({ key }) => operator.removeRelation(model, ...key.split(" ")),
            // On Juju 4 a relation in the way is first given time to leave.
            byHand: stage.simulator?.isJuju4
                ? undefined
                : doing(() =>
                      operator.consume(model, url(0)).then(() => operator.integrate(model, "client", "offer0")),
                  ),
        };
    },

    async User({ operator, connection, name }) {
        const list = async () =>
            (await operator.call("", "UserManager.UserInfo", { entities: [], "include-disabled": true })).results.map(
                ({ result }) => result,
            );
        return {
            args: { password: "first-password" },
            update: { password: "second-password" },
            replace: { displayName: "Ana" },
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

    async Machine({ operator, name, addModel }) {
        const model = await addModel(name);
        return {
            // No agent runs beside the real API server.
            args: { model, base: "ubuntu@24.04", waitForStart: !isReal },
            replace: { base: "ubuntu@22.04" },
            instances: async () => Object.keys((await operator.status(model)).machines),
            async verify(args, { machineId }) {
                const machine = (await operator.status(model)).machines[machineId];
                assert.ok(machine.base.channel.startsWith(args.base.split("@")[1]));
                assert.equal(machine["agent-status"].status, isReal ? "pending" : "started");
            },
            vanish: ({ machineId }) =>
                operator.call(model, "MachineManager.DestroyMachineWithParams", {
                    "machine-tags": [`machine-${machineId}`],
                }),
            async byHand() {
                const { machines } = await operator.call(model, "MachineManager.AddMachines", {
                    params: [{ jobs: ["JobHostUnits"], base: { name: "ubuntu", channel: "24.04" } }],
                });
                return { machineId: machines[0].machine };
            },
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

    async Credential({ operator, name }) {
        const cloud = isReal ? "dummy" : "localhost";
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

function grantKind(
    grants: () => Promise<{ user: string; access: string }[]>,
    modify: (action: string, access: string) => () => Promise<void>,
    middle: string,
) {
    return {
        update: { access: "admin" },
        replace: { user: "bo@example" },
        instances: async () => (await grants()).map(({ user }) => user),
        verify: async (args) =>
            assert.deepEqual(
                (await grants()).map(({ user, access }) => [user, access]),
                [[args.user, args.access]],
            ),
        drift: modify("revoke", middle),
        vanish: modify("revoke", "read"),
        byHand: modify("grant", "admin"),
    };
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

/** Every resource, on the given controller. */
export const subjectsOn = (controller: () => Promise<Controller>): Subject[] =>
    Object.entries(KINDS).map(([token, describe]) => subjectOn(controller, token, describe));

export const subjects = subjectsOn(sharedController);
