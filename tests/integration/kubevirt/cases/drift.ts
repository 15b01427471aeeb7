import assert from "node:assert/strict";
import { virtualMachine } from "../../../../providers/kubevirt/resources/virtual-machine";
import { sharedCluster } from "../../../support/kubevirt/cluster";
import { declare } from "../../../support/kubevirt/declare";
import { EDITS, HARMLESS, specOf } from "../../../support/kubevirt/drift-cases";
import { machineSpec } from "../../../support/kubevirt/objects";

describe("a VM's drift", () => {
    afterEach(async () => void ((await sharedCluster()).behaviour = { minor: 9 }));

    for (const minor of [4, 9]) {
        for (const [title, one] of Object.entries(HARMLESS)) {
            it(`is not ${title}, in KubeVirt 1.${minor}`, async () => {
                const { cluster, name, resource } = await declare(virtualMachine);
                cluster.behaviour = { minor, macs: one.macs };
                const args = { metadata: { name }, spec: specOf(one) };
                await resource.up(args);
                if (one.edit) await cluster.edit("vm", name, one.edit);
                await resource.refresh();
                assert.equal(await resource.up(args), "same");
                assert.deepEqual(resource.printed, []);
            });
        }
    }

    for (const [title, one] of Object.entries(EDITS)) {
        it(`is ${title}, which is repaired`, async () => {
            const { cluster, name, resource } = await declare(virtualMachine);
            cluster.behaviour.macs = "kubemacpool";
            const args = { metadata: { name }, spec: specOf(one) };
            await resource.up(args);
            const { spec } = await cluster.get("vm", name);
            await cluster.edit("vm", name, one.edit);
            await resource.refresh();
            assert.notDeepEqual(resource.outputs.spec, args.spec, "the refresh shows it");
            assert.equal(await resource.up(args), "update");
            assert.deepEqual((await cluster.get("vm", name)).spec, spec);
        });
    }

    it("shows only the field that changed", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const withCores = (cores) =>
            machineSpec(({ domain }) => Object.assign(domain, { cpu: { cores }, memory: { guest: "1024Mi" } }));
        await resource.up({ metadata: { name }, spec: withCores(1) });
        await cluster.edit("vm", name, EDITS["a change of cores"].edit);
        await resource.refresh();
        assert.deepEqual(resource.outputs.spec, withCores(4));
    });
});
