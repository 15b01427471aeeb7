import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { virtualMachine } from "../../providers/kubevirt/resources/virtual-machine";
import { Stack } from "../support/engine";
import { sharedCluster } from "../support/kubevirt/cluster";
import { declare } from "../support/kubevirt/declare";
import { machineSpec } from "../support/kubevirt/objects";
import { configMapsProgram } from "../support/kubevirt/scale";
import { cost, report } from "./measure";

/** From the VM's status turning ready to the end of the create, after a wait long enough for the slowest polling. */
async function timeToNotice(round: number): Promise<number> {
    const { cluster, name, resource } = await declare(virtualMachine);
    cluster.virt.hold(name);
    const creating = resource.up({ metadata: { name }, spec: machineSpec() });
    await sleep(1500 + 40 * round);
    cluster.virt.release(name);
    await creating;
    return (performance.now() - cluster.virt.readyAt.get(name)) / 1000;
}

export async function bench(): Promise<void> {
    const delays = [];
    for (let round = 0; round < 8; round++) delays.push(await timeToNotice(round));
    report("a VM's readiness is noticed and confirmed, slowest of 8", Math.max(...delays), "s", { atMost: 0.5 });

    const stack = await Stack.create({
        program: configMapsProgram(500),
        config: { "kubernetes:kubeconfig": (await sharedCluster()).server.kubeconfigFile },
        env: { PULUMI_SKIP_CHECKPOINTS: "true" },
    });
    const { megabytes, seconds } = await cost(stack, "up");
    assert.ok(megabytes > 0, "the provider was never sampled");
    report("provider memory, 500 objects", megabytes, "MB", { atMost: 300 }, `${seconds.toFixed(1)} s`);
}
