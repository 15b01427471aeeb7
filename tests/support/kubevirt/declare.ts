import assert from "node:assert/strict";
import type { Definition } from "../../../providers/core/definition";
import { oncePerFile } from "../cleanup";
import { Driver, uniqueName, type DriverOptions } from "../driver";
import { until } from "../processes";
import { sharedCluster } from "./cluster";
import { attachTo, REAL_CLUSTER } from "./real/cluster";
import type { Stage } from "./stage";

export const isReal = !!process.env[REAL_CLUSTER];

/** A `failAfter` that the controllers' ordinary steps fit into. */
export const BRIEFLY = isReal ? "4s" : "500ms";

/** The real cluster under `test:real`, else the stand-ins. */
export const sharedStage = oncePerFile(async () => (isReal ? attachTo(process.env[REAL_CLUSTER]) : sharedCluster()));

/** A resource on the file's cluster, which stack config points at. `name` is free for its object. */
export const declare = async (definition: Definition, options?: DriverOptions) =>
    declareOn(await sharedCluster(), definition, options);

/** The same, for a case that holds for the real controllers too. */
export const declareAnywhere = async (definition: Definition, options?: DriverOptions) =>
    declareOn(await sharedStage(), definition, options);

function declareOn<Where extends Stage>(cluster: Where, definition: Definition, options: DriverOptions = {}) {
    const name = uniqueName("it");
    const config = { "kubernetes:kubeconfig": cluster.server.kubeconfigFile };
    return { cluster, name, resource: new Driver(definition, { name, config, ...options }) };
}

/** Each pause is skipped, and counts as this long, so that a grace period passes in a few readings. */
export function hastyClock(pause = 5000) {
    let skipped = 0;
    return { now: () => performance.now() + skipped, sleep: async () => void (skipped += pause) };
}

/** Lets an operation run out of time, again and again until the stand-ins have come far enough for this message. */
export async function assertTimesOut(resource: Driver, operation: () => Promise<unknown>, message: RegExp) {
    resource.options.clock = hastyClock(120_000);
    await until(`a timeout with ${message}`, () => assert.rejects(operation, message).then(() => true));
    resource.options.clock = undefined;
}
