import assert from "node:assert/strict";
import { Stack, type Command } from "../../../support/engine";
import { killedThenRepeated } from "../../../support/talos/killing";
import type { SimulatedNode } from "../../../support/talos/simulator/node";
import { Site } from "../../../support/talos/simulator/site";

describe("examples/talos-cluster under the engine, killed in each phase @long", function () {
    this.timeout(300_000);
    this.bail(true);

    let site: Site;
    let stack: Stack;
    let cp1: SimulatedNode, cp2: SimulatedNode, cp3: SimulatedNode, w1: SimulatedNode, w2: SimulatedNode;

    const addresses = (nodes: Record<string, SimulatedNode>) =>
        Object.fromEntries(Object.entries(nodes).map(([key, { address }]) => [key, address]));

    before(async () => {
        site = await Site.start(5, { delay: 20 });
        [cp1, cp2, cp3, w1, w2] = site.nodes;
        const { clusterEndpoint, factoryUrl } = site;
        const nodes = { controlPlanes: addresses({ cp1, cp2, cp3 }), workers: addresses({ w1, w2 }) };
        stack = await Stack.create({ example: "talos-cluster", config: { clusterEndpoint, factoryUrl, ...nodes } });
    });

    afterEach(() => {
        assert.ok(!site.lostQuorum, "the quorum was never lost");
        assert.equal(site.clusters.length, 1);
    });

    const killedAt = (command: Command, node: SimulatedNode, write: string) =>
        killedThenRepeated(stack, command, write, () => node.writes.includes(write));

    it("creates three control planes and two workers", async () => {
        await killedAt("up", cp2, "first config");
        assert.deepEqual(site.clusters[0].voters.map(({ hostname }) => hostname).sort(), ["cp1", "cp2", "cp3"]);
        assert.deepEqual(cp1.writes, ["first config", "bootstrap"]);
        for (const node of [cp2, cp3, w1, w2]) assert.deepEqual(node.writes, ["first config"]);
        assert.deepEqual(
            [cp1.active.machine.sysctls, w1.active.machine.sysctls],
            [undefined, { "vm.nr_hugepages": "1024" }],
        );
    });

    it("stops an upgrade at the first node that fails", async () => {
        stack.config.talosVersion = "v1.13.9";
        cp1.rollsBack = true;
        const { steps } = await stack.fail("up", /came back on Talos v1\.12\.6, but v1\.13\.9 is declared/);
        assert.deepEqual(steps, ["update home-cp1"]);
        cp1.rollsBack = false;
    });

    it("upgrades one node at a time, and keeps their data", async () => {
        const data = site.nodes.map((node) => node.data);
        await killedAt("up", cp2, "upgrade");
        for (const node of site.nodes) assert.equal(node.image.version, "v1.13.9");
        assert.equal(cp2.writes.filter((write) => write === "upgrade").length, 1);
        assert.deepEqual(
            site.nodes.map((node) => node.data),
            data,
        );
        assert.equal(site.mostDown, 1);
    });

    it("removes the first control plane and a worker, and adds another, without touching the rest", async () => {
        const { kubeconfig } = await stack.outputs();
        const cp4 = await site.addNode();
        const writes = () => [cp2, cp3, w2].map((node) => node.writes.length);
        const before = writes();
        Object.assign(stack.config, { controlPlanes: addresses({ cp4, cp2, cp3 }), workers: addresses({ w2 }) });
        await killedAt("up", cp1, "leave");
        assert.deepEqual([cp1.stage, w1.stage], ["maintenance", "maintenance"]);
        assert.deepEqual(new Set(site.clusters[0].members.keys()), new Set([cp2, cp3, cp4]));
        assert.deepEqual(writes(), before);
        assert.equal((await stack.outputs()).kubeconfig, kubeconfig);
    });

    it("destroys the cluster, down to the last control plane", async () => {
        await killedAt("destroy", cp3, "leave");
        for (const node of site.nodes) assert.deepEqual([node.stage, node.isInstalled], ["maintenance", true]);
        assert.deepEqual(stack.resources(), []);
    });
});
