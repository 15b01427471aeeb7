import assert from "node:assert/strict";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { manifest } from "../../../providers/kubevirt/resources/manifest";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { assertTimesOut, declareAnywhere } from "../../support/kubevirt/declare";
import { machineSpec, volumeSpec } from "../../support/kubevirt/objects";
import { IMAGES } from "../../support/kubevirt/script";

const podOf = (image: string, more = {}) => ({ containers: [{ name: "app", image }], ...more });

/** The status of an object once it is ready. */
async function ready(apiVersion: string, kind: string, name: string, spec: object) {
    const { resource } = await declareAnywhere(manifest, { timeouts: { create: 120_000 } });
    await resource.up({ manifest: { apiVersion, kind, metadata: { name }, spec }, waitFor: "ready" });
    return resource.outputs.status;
}

describe('waitFor: "ready"', () => {
    for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) {
        it(`waits for each rollout of a ${kind}`, async () => {
            const { cluster, name, resource } = await declareAnywhere(manifest);
            const labels = { app: name };
            const running = (image: string) => {
                const spec = {
                    selector: { matchLabels: labels },
                    template: { metadata: { labels }, spec: podOf(image) },
                };
                return resource.up({
                    manifest: { apiVersion: "apps/v1", kind, metadata: { name }, spec },
                    waitFor: "ready",
                });
            };
            for (const image of ["registry.test/app:1", "registry.test/app:2"]) {
                await running(image);
                const pods = (await cluster.list("pod")).filter(
                    ({ metadata }) => metadata.labels?.app === name && !metadata.deletionTimestamp,
                );
                assert.deepEqual(
                    pods.map(({ spec, status }) => [spec.containers[0].image, status.phase]),
                    [[image, "Running"]],
                );
            }
            await assertTimesOut(
                resource,
                () => running(IMAGES.missing),
                /timed out.*(eplicas|Available) is \d, not 1/,
            );
            await resource.destroy();
        });
    }

    it("waits for a Job, and fails with one that fails", async () => {
        const { name } = await declareAnywhere(manifest);
        const job = (image: string) => ({
            backoffLimit: 0,
            template: { spec: podOf(image, { restartPolicy: "Never" }) },
        });
        assert.equal((await ready("batch/v1", "Job", name, job("registry.test/app"))).succeeded, 1);
        await assert.rejects(ready("batch/v1", "Job", `${name}-bad`, job(IMAGES.crashing)), /BackoffLimitExceeded/);
    });

    it("waits for a DataSource until its volume is there", async () => {
        const { name, resource } = await declareAnywhere(dataVolume);
        const source = ready("cdi.kubevirt.io/v1beta1", "DataSource", name, {
            source: { pvc: { namespace: "default", name } },
        });
        await resource.up({ metadata: { name }, spec: volumeSpec() });
        assert.equal((await source).conditions.find(({ type }) => type === "Ready").status, "True");
    });

    it("waits for a snapshot, a restore and a clone of a VM", async () => {
        const { cluster, name, resource } = await declareAnywhere(virtualMachine);
        await resource.up({ metadata: { name }, spec: machineSpec(({ spec }) => (spec.runStrategy = "Halted")) });
        const vm = { apiGroup: "kubevirt.io", kind: "VirtualMachine", name };
        const snapshots = "snapshot.kubevirt.io/v1beta1";
        assert.equal((await ready(snapshots, "VirtualMachineSnapshot", name, { source: vm })).readyToUse, true);
        const restore = { target: vm, virtualMachineSnapshotName: name };
        assert.equal((await ready(snapshots, "VirtualMachineRestore", name, restore)).complete, true);
        await ready("clone.kubevirt.io/v1beta1", "VirtualMachineClone", name, {
            source: vm,
            target: { ...vm, name: `${name}-copy` },
        });
        assert.ok(await cluster.get("vm", `${name}-copy`));
    });
});
