import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Deployment } from "../../providers/core/deployment";
import { virtualMachine } from "../../providers/kubevirt/resources/virtual-machine";
import { Stack } from "../support/engine";
import { sharedCluster } from "../support/kubevirt/cluster";
import { declare } from "../support/kubevirt/declare";
import { machineSpec } from "../support/kubevirt/objects";
import { startProxy } from "../support/kubevirt/proxy";
import { configMapsProgram } from "../support/kubevirt/scale";
import { until } from "../support/processes";
import { cost, report } from "./measure";

const WAITING = 100;
const SECONDS_COUNTED = 35;

/** All wait in one run of the provider. The count spans a watch's term, and so its renewal. */
async function whileManyWait(): Promise<void> {
    const cluster = await sharedCluster();
    const proxy = await startProxy(cluster);
    const deployment = new Deployment(() => undefined);
    const waits = [];
    for (let at = 0; at < WAITING; at++) {
        const { name, resource } = await declare(virtualMachine, { deployment });
        cluster.virt.hold(name);
        waits.push({
            name,
            creating: resource.up({ metadata: { name }, spec: machineSpec(), connection: proxy.connection }),
        });
    }
    await until("all the VMs", async () => (await cluster.list("vm")).length === WAITING);
    await sleep(5000);
    let requests = 0;
    proxy.intercept = () => void requests++;
    await sleep(SECONDS_COUNTED * 1000);
    report(`requests while ${WAITING} VMs wait`, requests / SECONDS_COUNTED, "/s", { atMost: 5 });

    const delays = [];
    for (const { name, creating } of waits.splice(0, 8)) {
        cluster.virt.release(name);
        await creating;
        delays.push((performance.now() - cluster.virt.readyAt.get(name)) / 1000);
    }
    report("a VM's readiness is noticed and confirmed, slowest of 8", Math.max(...delays), "s", { atMost: 0.2 });
    for (const { name } of waits) cluster.virt.release(name);
    await Promise.all(waits.map(({ creating }) => creating));
    deployment.close();
}

export async function bench(): Promise<void> {
    await whileManyWait();

    const stack = await Stack.create({
        program: configMapsProgram(500),
        config: { "kubernetes:kubeconfig": (await sharedCluster()).server.kubeconfigFile },
        env: { PULUMI_SKIP_CHECKPOINTS: "true" },
    });
    const { megabytes, seconds } = await cost(stack, "up");
    assert.ok(megabytes > 0, "the provider was never sampled");
    report("provider memory, 500 objects", megabytes, "MB", { atMost: 300 }, `${seconds.toFixed(1)} s`);
}
