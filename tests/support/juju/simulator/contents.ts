/** A model's machines, secrets and SSH keys. */
import { createHash, randomBytes } from "node:crypto";
import type { Call, Methods } from ".";
import { bulk, denied, each, fail, JujuError, notFound, TIME, untag, type Model } from "./state";

export function addMachine(
    call: Call,
    { base = { name: "ubuntu", channel: "24.04/stable" }, placement = undefined, constraints = {} },
): string {
    const { sim, model } = call;
    if (placement && !["lxd", sim.isJuju4 ? "model-uuid" : model.uuid].includes(placement.scope))
        throw new JujuError(`invalid container type "${placement.scope}"`);
    const host = placement?.scope === "lxd" && (placement.directive || addMachine(call, {}));
    if (host && !model.machines.has(host)) throw notFound(`machine ${host}`);
    const id = host ? `${host}/lxd/${model.next(`machine${host}lxdContainer`)}` : String(model.next("machine"));
    const machine = { base, constraints, started: false, dying: false };
    model.machines.set(id, machine);
    sim.later("start", () => (machine.started = true));
    return id;
}

/** Juju removes a machine with its last unit, unless it has containers. */
export function releaseMachine({ sim, model }: Call, id: string): void {
    const hasUnits = [...model.applications.values()].some(({ units }) =>
        [...units.values()].some((unit) => unit.machine === id),
    );
    const machine = model.machines.get(id);
    if (!machine || hasUnits || [...model.machines.keys()].some((other) => other.startsWith(`${id}/`))) return;
    machine.dying = true;
    sim.later("die", () => model.machines.delete(id));
}

function requestMachine(call: Call, request) {
    if (call.sim.isJuju4 && request.placement?.scope === "model-uuid")
        throw new JujuError(`invalid model id "${request.placement.directive}"`);
    const machine = addMachine(call, request);
    call.model.machines.get(machine).isRequested = true;
    return { machine };
}

function requireListing({ sim, user, model }: Call, { filter, "show-secrets": show }): void {
    if (show && user !== "admin" && model.users.get(user) !== "admin") throw denied();
    if (sim.isJuju4 && filter["owner-tag"]?.startsWith("model-"))
        throw new JujuError('secret owner tag kind "model" not valid', "not valid");
}

const checksum = (data: object) =>
    createHash("sha256")
        .update(JSON.stringify(data, Object.keys(data).sort()))
        .digest("hex");

/** Juju 4 lists no result for a key that it has taken. */
async function bulkOfKeys({ sim }: Call, keys: string[], handle: (key: string) => void) {
    const { results } = await bulk(keys, handle);
    return { results: sim.isJuju4 && !results[0].error ? null : results };
}

const secretAt = (model: Model, uri: string) => model.secrets.get(uri) ?? fail(notFound(`secret "${uri}"`));

const md5 = (key: string) =>
    createHash("md5")
        .update(Buffer.from(key.split(" ")[1], "base64"))
        .digest("hex")
        .match(/../g)
        .join(":");

export const contents: Methods = {
    "MachineManager.AddMachines": async ({ params }, call) => ({
        machines: await each(params, (request) => requestMachine(call, request), { machine: "" }),
    }),
    "MachineManager.DestroyMachineWithParams": (params, { sim, model }) =>
        bulk(params["machine-tags"], (tag: string) => {
            const id = untag(tag).replaceAll("-", "/");
            const machine = model.machines.get(id) ?? fail(notFound(`machine ${id}`));
            for (const { units } of model.applications.values()) {
                for (const [name] of [...units].filter(([, unit]) => unit.machine === id)) {
                    if (!params.force)
                        throw new JujuError(`machine ${id} has unit "${name}" assigned`, "machine has assigned units");
                    units.delete(name);
                }
            }
            machine.dying = true;
            sim.later("die", () => model.machines.delete(id));
        }),

    "Secrets.CreateSecrets": ({ args }, { model }) =>
        bulk(
            args,
            ({ label, description = "", content }) => {
                if ([...model.secrets.values()].some((secret) => secret.label === label))
                    throw new JujuError(`secret with name "${label}" already exists`, "already exists");
                const uri = `secret:${randomBytes(10).toString("hex")}`;
                model.secrets.set(uri, { label, description, data: content.data, revision: 1, grants: new Set() });
                return { result: uri };
            },
            { result: "" },
        ),
    "Secrets.ListSecrets"(params, call) {
        requireListing(call, params);
        const [{ filter, "show-secrets": show }, { model }] = [params, call];
        const results = [...model.secrets]
            .filter(([uri, { label }]) => (filter.uri ?? uri) === uri && (filter.label ?? label) === label)
            .map(([uri, { label, description, data, revision, grants }]) => ({
                ...{
                    uri,
                    label,
                    description,
                    version: 1,
                    "owner-tag": `model-${model.uuid}`,
                    "create-time": TIME,
                    "update-time": TIME,
                },
                ...{
                    "latest-revision": revision,
                    "latest-revision-checksum": checksum(data),
                    revisions: null,
                    value: show ? { data } : undefined,
                },
                access: [...grants].map((name) => ({
                    "target-tag": `application-${name}`,
                    "scope-tag": `model-${model.uuid}`,
                    role: "view",
                })),
            }));
        return { results };
    },
    "Secrets.UpdateSecrets": ({ args }, { model }) =>
        bulk(args, ({ uri, label, description, content }) => {
            const secret = secretAt(model, uri);
            Object.assign(secret, { label: label ?? secret.label, description: description ?? secret.description });
            if (content) Object.assign(secret, { data: content.data, revision: secret.revision + 1 });
        }),
    "Secrets.RemoveSecrets": ({ args }, { model }) =>
        bulk(args, ({ uri }) => void (secretAt(model, uri) && model.secrets.delete(uri))),
    "Secrets.GrantSecret": ({ uri, applications }, { model }) =>
        bulk(applications, (name: string) => void secretAt(model, uri).grants.add(model.application(name).name)),
    "Secrets.RevokeSecret": ({ uri, applications }, { model }) =>
        bulk(applications, (name: string) => void secretAt(model, uri).grants.delete(name)),

    "KeyManager.ListKeys": (_params, { model }) => ({ results: [{ result: model.keys }] }),
    "KeyManager.AddKeys": (params, call) =>
        bulkOfKeys(call, params["ssh-keys"], (key) => {
            const { model } = call;
            if (model.keys.some((other) => md5(other) === md5(key))) throw new JujuError(`duplicate ssh key: ${key}`);
            model.keys.push(key);
        }),
    "KeyManager.DeleteKeys": (params, call) =>
        bulkOfKeys(call, params["ssh-keys"], (id) => {
            const { sim, model } = call;
            const key =
                model.keys.find((one) => (sim.isJuju4 ? one : md5(one)) === id) ??
                fail(new JujuError(`key not found: ${id}`));
            model.keys = model.keys.filter((one) => one !== key);
        }),
};
