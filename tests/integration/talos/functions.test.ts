import assert from "node:assert/strict";
import { kubeconfig } from "../../../providers/talos/resources/kubeconfig";
import * as talos from "../../../sdk/talos";
import { Driver } from "../../support/driver";
import {
    bootstrapByHand,
    bundle,
    nodeDriver,
    configureByHand,
    startControlPlanes,
    startSite,
    target,
} from "../../support/talos/fixtures";

describe("Talos's getX functions", () => {
    it("lists disks in maintenance and once configured", async () => {
        const [node] = (await startSite()).nodes;
        const summary = async (args) =>
            (await talos.getDisks(args)).disks.map((one) => [one.path, one.type, one.isSystemDisk]);
        const cd = ["/dev/sr0", "cd", false];
        assert.deepEqual(await summary({ node: node.address }), [["/dev/sda", "hdd", false], cd]);
        assert.deepEqual(await summary(target(node)), [["/dev/sda", "hdd", false], cd]);
        await configureByHand(node);
        assert.deepEqual(await summary(target(node)), [["/dev/sda", "hdd", true], cd]);
        await assert.rejects(summary({ node: node.address }), /is not in maintenance\. Give its cluster's secrets/);
    });

    async function cluster() {
        const site = await startControlPlanes();
        const [node, worker] = [site.nodes[0], await site.addNode()];
        await Promise.all([bootstrapByHand(node), configureByHand(worker)]);
        return { site, node, worker, health: (more = {}) => talos.getHealth(target(node, more)) };
    }

    it("names the check of health that failed, and can leave Kubernetes's out", async () => {
        const { site, health } = await cluster();
        const problem = "waiting for all k8s nodes to report ready: some nodes are not ready";
        assert.deepEqual(await health({ timeout: "10m" }), { healthy: false, problem });
        assert.deepEqual(await health({ kubernetes: false }), { healthy: true });
        assert.match((await health({ kubernetes: false, workers: [site.nowhere] })).problem, /finish boot sequence/);
    });

    it("checks health with one list of nodes alone, and with host names", async () => {
        const { site, node, worker, health } = await cluster();
        site.hasCni = true;
        for (const lists of [{}, { controlPlanes: [node.address] }, { workers: [worker.address] }])
            assert.deepEqual(await health(lists), { healthy: true });
        assert.match((await health({ workers: ["localhost"] })).problem, /boot sequence: (127\.0\.0\.1|::1): not/);
    });

    it("takes a talosconfig in place of the secrets", async () => {
        const { node, worker } = await cluster();
        const secrets = talos.generateTalosconfig({ clusterName: "test", secrets: bundle });
        assert.equal((await talos.getDisks({ node: worker.address, secrets })).disks.length, 2);
        const admin = new Driver(kubeconfig);
        await admin.up({ node: node.address, secrets });
        assert.equal(admin.outputs.server, node.site.clusterEndpoint);
        assert.equal((await nodeDriver().get(worker.address, { secrets })).version, "v1.12.6");
        const damaged = secrets.replace(/key: .*/, "key: none");
        await assert.rejects(talos.getDisks({ node: node.address, secrets: damaged }), /has no current context with/);
    });

    it("lists the factory's versions and extensions", async () => {
        const { factoryUrl } = await startSite(0);
        const { versions, latest } = await talos.getVersions({ factoryUrl });
        assert.deepEqual([versions[0], versions.at(-1), latest], ["v1.6.6", "v1.14.0-rc.1", "v1.13.9"]);
        const { extensions } = await talos.getExtensions({ factoryUrl, talosVersion: "1.6.6" });
        assert.equal(extensions[1].name, "siderolabs/qemu-guest-agent");
        await assert.rejects(
            talos.getExtensions({ factoryUrl, talosVersion: "v1.6.99" }),
            /HTTP 404: version is not available/,
        );
    });
});
