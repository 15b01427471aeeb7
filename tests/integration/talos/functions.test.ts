import assert from "node:assert/strict";
import * as talos from "../../../sdk/talos";
import { bootstrapByHand, configureByHand, startControlPlanes, startSite, target } from "../../support/talos/fixtures";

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

    it("tells whether the cluster is healthy", async () => {
        const site = await startControlPlanes();
        const [node] = site.nodes;
        await bootstrapByHand(node);
        assert.deepEqual(await talos.getHealth(target(node, { controlPlanes: [node.address] })), { healthy: true });
        const { healthy, problem } = await talos.getHealth(target(node, { workers: [site.nowhere] }));
        assert.deepEqual([healthy, /finish boot sequence/.test(problem)], [false, true]);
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
