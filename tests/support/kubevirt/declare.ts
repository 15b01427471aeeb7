import assert from "node:assert/strict";
import type { Definition } from "../../../providers/core/definition";
import { Driver, uniqueName, type DriverOptions } from "../driver";
import { until } from "../processes";
import { sharedCluster } from "./cluster";

/** A resource on the file's cluster, which stack config points at. `name` is free for its object. */
export async function declare(definition: Definition, options: DriverOptions = {}) {
    const cluster = await sharedCluster();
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
