import { mapValues } from "../../../util/values";
import type { ModelSession } from "../../client/model";
import { Refusal } from "../../client/refusal";
import { parseConstraints } from "../../notation/constraints";
import { parseBase, parsePlacement, parseStorage } from "../../notation/directives";
import { initialUnits } from "./scale";
import type { Want } from "./shape";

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

export async function deploy(model: ModelSession, want: Deployable, { dryRun = false } = {}): Promise<Release> {
    const directives = mapValues(want.storage, (text) => {
        const { pool = "", size = 0, count = 1 } = parseStorage(text);
        return { Pool: pool, Size: size, Count: count };
    });
    const request = {
        CharmName: want.charm,
        ApplicationName: want.name,
        channel: want.channel,
        revision: want.revision,
        base: want.base === undefined ? undefined : parseBase(want.base),
        // Juju takes a count of one as none for a subordinate.
        "num-units": initialUnits(want),
        Placement: want.placement.map((directive) => parsePlacement(directive, model.uuid)),
        // As text, which Juju parses by each option's type. JSON is YAML.
        ConfigYAML: JSON.stringify({ [want.name]: mapValues(want.config, (value) => String(value)) }),
        Cons: parseConstraints(want.constraints),
        Trust: want.trust,
        [(await model.about()).isJuju4 ? "storage" : "Storage"]: directives,
        "endpoint-bindings": want.bindings,
        resources: mapValues(want.resources, (value) => String(value)),
        AttachStorage: null,
        Devices: null,
        DryRun: dryRun,
    };
    try {
        return (await model.one<{ Info: Release }>("Application.DeployFromRepository", { Args: [request] })).Info;
    } catch (error) {
        throw error instanceof Refusal ? aboutCharm(want, error) : error;
    }
}

export function aboutCharm({ charm, channel }: Pick<Want, "charm" | "channel">, { message, code }: Refusal): Refusal {
    return new Refusal(`charm "${charm}"${channel ? ` from ${channel}` : ""}: ${message}`, code);
}
