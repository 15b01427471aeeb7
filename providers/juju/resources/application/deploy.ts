import type { Attempt } from "../../../core/attempt";
import { ConfirmedError, messageOf } from "../../../util/errors";
import { mapValues } from "../../../util/values";
import { fileContent, isPath } from "../../charms/content";
import { readLocalCharm, type LocalCharm } from "../../charms/local";
import type { ModelSession } from "../../client/model";
import { Refusal } from "../../client/refusal";
import { placementsIn } from "../../models/placement";
import { parseConstraints } from "../../notation/constraints";
import { formatBase, isMachineId, parseBase, parseStorage } from "../../notation/directives";
import { addLocal, resourcesOf, stageResources } from "./origin";
import { initialUnits } from "./scale";
import type { ApplicationShape, Want } from "./shape";

/** The inputs that a deploy reads. */
export type Deployable = Pick<
    Want,
    | "name"
    | "charm"
    | "channel"
    | "revision"
    | "base"
    | "units"
    | "placement"
    | "config"
    | "constraints"
    | "trust"
    | "storage"
    | "bindings"
    | "resources"
>;

/** What Charmhub had for a deploy. */
export interface Release {
    revision: number;
    channel: string;
}

function directivesOf({ storage }: Deployable) {
    return mapValues(storage, (text) => {
        const { pool = "", size = 0, count = 1 } = parseStorage(text);
        return { Pool: pool, Size: size, Count: count };
    });
}

/**
 * Config goes as text, which Juju parses by each option's type. Juju 4 does not do so for a float, and nothing but its
 * refusal says that an option is one. JSON is YAML.
 */
async function withConfig<Result>(
    want: Deployable,
    send: (yaml: string) => Promise<Result>,
    floats: string[] = [],
): Promise<Result> {
    const config = mapValues(want.config, (value, key) => (floats.includes(key) ? Number(value) : String(value)));
    return send(JSON.stringify({ [want.name]: config })).catch((error: unknown) => {
        const key = /option "(.+?)" expected float/.exec(messageOf(error))?.[1];
        if (key === undefined || floats.includes(key) || !Number.isFinite(Number(want.config[key]))) throw error;
        return withConfig(want, send, [...floats, key]);
    });
}

export async function deployFromStore(
    model: ModelSession,
    want: Deployable,
    { dryRun = false } = {},
): Promise<Release> {
    const request = {
        CharmName: want.charm,
        ApplicationName: want.name,
        channel: want.channel,
        revision: want.revision,
        base: want.base === undefined ? undefined : parseBase(want.base),
        // Juju takes a count of one as none for a subordinate.
        "num-units": initialUnits(want),
        Placement: await placementsIn(model, want.placement),
        Cons: parseConstraints(want.constraints),
        Trust: want.trust,
        [(await model.about()).isJuju4 ? "storage" : "Storage"]: directivesOf(want),
        "endpoint-bindings": want.bindings,
        resources: mapValues(want.resources, (value) => String(value)),
        AttachStorage: null,
        Devices: null,
        DryRun: dryRun,
    };
    const send = (ConfigYAML: string) =>
        model.one<{ Info: Release }>("Application.DeployFromRepository", { Args: [{ ...request, ConfigYAML }] });
    try {
        return (await withConfig(want, send)).Info;
    } catch (error) {
        throw error instanceof Refusal ? aboutCharm(want, error) : error;
    }
}

/** Charmhub chooses these for its own charms. */
async function platformFor(model: ModelSession, want: Want, { bases }: LocalCharm) {
    const machine = want.placement.find(isMachineId);
    const hostBase = machine === undefined ? undefined : (await model.status()).machines.get(machine)?.base;
    const base = want.base === undefined ? (hostBase ?? bases[0]) : parseBase(want.base);
    if (!base) throw new ConfirmedError(`${want.charm} has no base in its manifest.yaml. Set base`);
    const built = bases.find((one) => formatBase(one) === formatBase(base))?.architectures.find((one) => one !== "all");
    const architecture = String(parseConstraints(want.constraints).arch ?? built ?? "amd64");
    return { architecture, base: { name: base.name, channel: base.channel } };
}

async function deployFromFile(model: ModelSession, want: Want, attempt: Attempt<ApplicationShape>): Promise<void> {
    const [file, placement] = await Promise.all([readLocalCharm(want.charm), placementsIn(model, want.placement)]);
    const added = await addLocal(model, file, await platformFor(model, want, file), attempt);
    const request = {
        application: want.name,
        "charm-url": added.url,
        "charm-origin": added.origin,
        channel: "",
        "num-units": file.subordinate ? 0 : initialUnits(want),
        placement,
        config: { trust: String(want.trust) },
        constraints: parseConstraints(want.constraints),
        storage: directivesOf(want),
        "endpoint-bindings": want.bindings,
        Force: false,
    };
    // A refusal throws away the resources that were staged for it.
    await withConfig(want, async (yaml) => {
        const resources = await stageResources(model, want, added, resourcesOf(file));
        return model.one("Application.Deploy", { applications: [{ ...request, "config-yaml": yaml, resources }] });
    });
}

export async function deploy(model: ModelSession, want: Want, attempt: Attempt<ApplicationShape>): Promise<void> {
    // A file that cannot be read should not leave an application without it.
    for (const path of Object.values(want.resources).filter(isPath)) await fileContent(String(path));
    await (isPath(want.charm) ? deployFromFile(model, want, attempt) : deployFromStore(model, want));
}

export function aboutCharm({ charm, channel }: Pick<Want, "charm" | "channel">, { message, code }: Refusal): Refusal {
    return new Refusal(`charm "${charm}"${channel ? ` from ${channel}` : ""}: ${message}`, code);
}
