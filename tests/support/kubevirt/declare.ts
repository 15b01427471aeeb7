import type { Definition } from "../../../providers/core/definition";
import { Driver, uniqueName, type DriverOptions } from "../driver";
import { sharedCluster } from "./cluster";

/** A resource on the file's cluster, which stack config points at. `name` is free for its object. */
export async function declare(definition: Definition, options: DriverOptions = {}) {
    const cluster = await sharedCluster();
    const name = uniqueName("it");
    const config = { "kubernetes:kubeconfig": cluster.server.kubeconfigFile };
    return { cluster, name, resource: new Driver(definition, { name, config, ...options }) };
}

/** Each pause counts as five seconds more, so that a grace period passes in a few readings. */
export function hastyClock() {
    let skipped = 0;
    return { now: () => performance.now() + skipped, sleep: async () => void (skipped += 5000) };
}
