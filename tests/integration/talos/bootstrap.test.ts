import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Deployment } from "../../../providers/core/deployment";
import { bootstrap } from "../../../providers/talos/resources/bootstrap";
import { kubeconfig } from "../../../providers/talos/resources/kubeconfig";
import { fakeClock, skippingClock } from "../../support/clocks";
import { Driver } from "../../support/driver";
import { lifecycleSuite } from "../../support/lifecycle";
import { configureByHand, CONTROL_PLANE, startControlPlanes, startSite, target } from "../../support/talos/fixtures";
import { Etcd } from "../../support/talos/simulator/etcd";
import { bootstrapSubject } from "../../support/talos/subjects";

const BRIEF = { timeouts: { create: 1500 } };

lifecycleSuite(bootstrapSubject);

describe("talos.Bootstrap", () => {
    it("waits for a node in maintenance, and is safe to repeat", async () => {
        const site = await startSite(2, { delay: 50 });
        const [node, peer] = site.nodes;
        const args = target(node, { peers: [peer.address] });
        await Promise.all([new Driver(bootstrap).up(args), configureByHand(node, CONTROL_PLANE)]);
        const again = new Driver(bootstrap);
        await again.up(args);
        assert.deepEqual([node.writes, again.outputs.members], [["bootstrap"], ["talos-11"]]);
    });

    it("refuses when a peer has etcd, even one that is not running", async () => {
        const site = await startControlPlanes(2);
        const [node, peer] = site.nodes;
        // Data on its disk, while etcd's image is still being pulled.
        site.reconcile = () => undefined;
        new Etcd("").add(peer);
        await assert.rejects(
            new Driver(bootstrap).up(target(node, { peers: [peer.address] })),
            /would start a second cluster/,
        );
        assert.deepEqual(node.writes, []);
    });

    it("refuses when a peer cannot be asked, or cannot yet see its data", async () => {
        const site = await startControlPlanes(2);
        const [node, peer] = site.nodes;
        const up = (address: string) => new Driver(bootstrap, BRIEF).up(target(node, { peers: [address] }));
        peer.etcdService = "Waiting";
        const refusal = /cannot be asked whether it has etcd/;
        await Promise.all([assert.rejects(up(site.nowhere), refusal), assert.rejects(up(peer.address), refusal)]);
        assert.deepEqual(site.clusters, []);
    });

    it("takes no answer of a peer that is going down for proof that it has no etcd", async () => {
        const site = await startControlPlanes(2);
        const [node, peer] = site.nodes;
        site.reconcile = () => undefined;
        new Etcd("").add(peer);
        Object.assign(peer, { stage: "upgrading", etcdService: "Finished" });
        const resource = new Driver(bootstrap, { clock: skippingClock(5) });
        await assert.rejects(
            resource.up(target(node, { peers: [peer.address] })),
            /cannot be asked whether it has etcd/,
        );
        assert.deepEqual(node.writes, []);
    });

    it("asks again only once etcd has failed, and not while its image downloads", async () => {
        const site = await startControlPlanes();
        const [node] = site.nodes;
        const clock = fakeClock();
        const timeouts = { create: 3_600_000 };
        const sleep = async () => {
            if (node.writes.length === 1 && clock.now() > 300_000) [node.etcdService, site.pullDelay] = ["Failed", 0];
            await Promise.all([clock.sleep(20_000), setTimeout(5)]);
        };
        site.pullDelay = timeouts.create;
        await new Driver(bootstrap, { clock: { ...clock, sleep }, timeouts }).up(target(node));
        assert.deepEqual(node.writes, ["bootstrap", "bootstrap"]);
    });

    it("founds one cluster when it is declared on every control plane", async () => {
        const site = await startControlPlanes(3);
        const deployment = new Deployment();
        const peers = site.nodes.map(({ address }) => address);
        await Promise.allSettled(
            site.nodes.map((node) => new Driver(bootstrap, { deployment }).up(target(node, { peers }))),
        );
        assert.equal(site.clusters.length, 1);
    });

    it("founds no second cluster when its only control plane is swapped for one that has not yet joined", async () => {
        const site = await startControlPlanes(1);
        const resource = new Driver(bootstrap, { timeouts: { update: 1500 } });
        await resource.up(target(site.nodes[0]));
        site.reconcile = () => undefined;
        const successor = await site.addNode();
        await configureByHand(successor, CONTROL_PLANE);
        await assert.rejects(resource.up(target(successor)), /has not yet joined the etcd of its peer/);
        assert.equal(site.clusters.length, 1);
    });

    it("stays in state when its node is rebuilt while a peer has etcd, and goes when all are", async () => {
        const [node, peer] = (await startControlPlanes(2)).nodes;
        const resource = new Driver(bootstrap);
        await resource.up(target(node, { peers: [peer.address], waitForPeers: true }));
        assert.deepEqual(resource.outputs.members, ["talos-11", "talos-12"]);
        node.rebuild();
        await resource.refresh();
        assert.ok(resource.state);
        peer.rebuild();
        await resource.refresh();
        assert.equal(resource.state, undefined);
    });

    it("refuses a worker, as Kubeconfig does", async () => {
        const [node] = (await startSite()).nodes;
        await configureByHand(node);
        for (const definition of [bootstrap, kubeconfig])
            await assert.rejects(new Driver(definition).up(target(node)), /it is a worker/);
    });
});
