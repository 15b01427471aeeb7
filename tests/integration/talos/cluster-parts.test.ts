import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { bootstrap } from "../../../providers/talos/resources/bootstrap";
import { writeDocuments } from "../../../providers/talos/config/documents";
import { kubeconfig } from "../../../providers/talos/resources/kubeconfig";
import { readBundle } from "../../../providers/talos/pki/bundle";
import { readKey } from "../../../providers/talos/pki/certificates";
import { schematic } from "../../../providers/talos/resources/schematic";
import { secrets } from "../../../providers/talos/resources/secrets";
import * as talos from "../../../sdk/talos";
import { Driver } from "../../support/driver";
import { bootstrapByHand, bundle, configureByHand, startSite } from "../../support/talos/fixtures";
import { Etcd } from "../../support/talos/simulator/etcd";

const CONTROL_PLANE = { machineType: "controlplane" };
const BRIEF = { timeouts: { create: 1500 } };
const DAY = 86_400_000;

const at = ({ address }, more = {}) => ({ node: address, secrets: bundle, ...more });

async function cluster(count = 1) {
    const site = await startSite(count);
    await Promise.all(site.nodes.map((node) => configureByHand(node, CONTROL_PLANE)));
    return site;
}

describe("talos.Secrets", () => {
    it("keeps its bundle, contract and Kubernetes through every update", async () => {
        const resource = new Driver(secrets);
        await resource.up({ talosVersion: "v1.7.7" });
        const { bundle } = resource.outputs;
        assert.equal(readKey(readBundle(bundle).certs.k8sserviceaccount.key).asymmetricKeyDetails.modulusLength, 4096);
        assert.equal(await resource.up({ talosVersion: "v1.8.4" }), "same");
        assert.equal(await resource.up({ talosVersion: "v1.8.4", allowDataLoss: true }), "update");
        await resource.refresh();
        const { outputs } = resource;
        assert.deepEqual([outputs.bundle, outputs.contract, outputs.kubernetesVersion], [bundle, "v1.7", "v1.30.5"]);
    });

    it("takes an existing bundle, and gives it up only with allowDataLoss", async () => {
        const resource = new Driver(secrets);
        const [talosVersion, text] = ["v1.6.6", writeDocuments([bundle])];
        await resource.up({ talosVersion, bundle: text });
        assert.equal(await resource.up({ talosVersion, bundle: `# saved\r\n${text}` }), "same");
        await resource.up({ talosVersion, contract: "v1.5" });
        assert.equal(resource.outputs.bundle, text);

        const other = new Driver(secrets);
        await other.up({ talosVersion });
        await assert.rejects(
            other.up({ talosVersion, bundle: text }),
            /bundle: this change would replace .*allowDataLoss/,
        );
    });

    it("is read with get from its bundle", async () => {
        const get = (args: object) => new Driver(secrets).get("any", { bundle: writeDocuments([bundle]), ...args });
        assert.equal((await get({ talosVersion: "v1.6.6" })).kubernetesVersion, "v1.29.2");
        await assert.rejects(get({}), /give talosVersion/);
    });

    it("refuses in preview an unsupported pair and a damaged bundle", async () => {
        const preview = (args: object) => new Driver(secrets).preview({ talosVersion: "v1.6.6", ...args });
        await assert.rejects(preview({ kubernetesVersion: "1.30.0" }), /runs Kubernetes 1\.24 to 1\.29/);
        const damaged = writeDocuments([bundle]).replace(bundle.certs.k8s.crt, "bm8=");
        await assert.rejects(
            preview({ bundle: damaged }),
            /line 14, column 10: certs\.k8s\.crt is not a PEM certificate/,
        );
    });
});

describe("talos.Bootstrap", () => {
    it("waits for a node in maintenance, and is safe to repeat", async () => {
        const site = await startSite(2, { delay: 50 });
        const [node, peer] = site.nodes;
        const args = at(node, { peers: [peer.address] });
        await Promise.all([new Driver(bootstrap).up(args), configureByHand(node, CONTROL_PLANE)]);
        const again = new Driver(bootstrap);
        await again.up(args);
        assert.deepEqual([node.writes, again.outputs.members], [["bootstrap"], ["talos-11"]]);
    });

    it("refuses when a peer has etcd, even one that is not running", async () => {
        const site = await cluster(2);
        const [node, peer] = site.nodes;
        // Data on its disk, while etcd's image is still being pulled.
        site.reconcile = () => undefined;
        new Etcd("").add(peer);
        await assert.rejects(
            new Driver(bootstrap).up(at(node, { peers: [peer.address] })),
            /would found a second cluster/,
        );
        assert.deepEqual(node.writes, []);
    });

    it("refuses when a peer cannot be asked, or cannot yet see its data", async () => {
        const site = await cluster(2);
        const [node, peer] = site.nodes;
        const up = (address: string) => new Driver(bootstrap, BRIEF).up(at(node, { peers: [address] }));
        peer.etcdService = "Waiting";
        const refusal = /cannot be asked whether it has etcd/;
        await Promise.all([assert.rejects(up(site.nowhere), refusal), assert.rejects(up(peer.address), refusal)]);
        assert.deepEqual(site.clusters, []);
    });

    it("founds one cluster when it is declared on every control plane", async () => {
        const site = await cluster(3);
        const deployment = new Deployment();
        const peers = site.nodes.map(({ address }) => address);
        await Promise.allSettled(
            site.nodes.map((node) => new Driver(bootstrap, { deployment }).up(at(node, { peers }))),
        );
        assert.equal(site.clusters.length, 1);
    });

    it("founds no second cluster when its only control plane is swapped for one that has not yet joined", async () => {
        const site = await cluster(1);
        const resource = new Driver(bootstrap, { timeouts: { update: 1500 } });
        await resource.up(at(site.nodes[0]));
        site.reconcile = () => undefined;
        const successor = await site.addNode();
        await configureByHand(successor, CONTROL_PLANE);
        await assert.rejects(resource.up(at(successor)), /has not yet joined the etcd of its peer/);
        assert.equal(site.clusters.length, 1);
    });

    it("stays in state when its node is rebuilt while a peer has etcd, and goes when all are", async () => {
        const [node, peer] = (await cluster(2)).nodes;
        const resource = new Driver(bootstrap);
        await resource.up(at(node, { peers: [peer.address], waitForPeers: true }));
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
            await assert.rejects(new Driver(definition).up(at(node)), /it is a worker/);
    });
});

describe("talos.Kubeconfig", () => {
    it("waits until the API server is ready", async () => {
        const site = await cluster();
        await bootstrapByHand(site.nodes[0]);
        site.apiServerIsReady = false;
        await assert.rejects(new Driver(kubeconfig, BRIEF).up(at(site.nodes[0])), /the API server at .* is not ready/);
    });

    it("stays the same until it is due, and is renewed then, or after it has expired", async () => {
        const site = await cluster();
        const [node] = site.nodes;
        await bootstrapByHand(node);
        const resource = new Driver(kubeconfig);
        site.adminValidity = { notBefore: Date.now() - 300 * DAY, notAfter: Date.now() + 65 * DAY };
        await resource.up(at(node));
        const due = resource.outputs.kubeconfig;

        site.adminValidity = { notBefore: Date.now() - 300 * DAY, notAfter: Date.now() - DAY };
        await resource.refresh();
        assert.ok(Date.parse(resource.outputs.expiresAt) < Date.now());

        site.adminValidity = {};
        assert.equal(await resource.up(at(node)), "update");
        const renewed = resource.outputs.kubeconfig;
        assert.ok(renewed !== due && Date.parse(resource.outputs.expiresAt) > Date.now() + 360 * DAY);
        await resource.refresh();
        await resource.up(at(node, { node: node.host }));
        assert.equal(resource.outputs.kubeconfig, renewed);
    });
});

describe("talos.Schematic", () => {
    const customization = { systemExtensions: { officialExtensions: ["siderolabs/qemu-guest-agent"] } };

    it("is replaced by other content, and registered again when the factory has lost it", async () => {
        const { factory, factoryUrl } = await startSite(0);
        const resource = new Driver(schematic);
        await resource.up({ factoryUrl });
        assert.equal(await resource.up({ factoryUrl, customization: { extraKernelArgs: [] } }), "same");
        assert.equal(await resource.up({ factoryUrl, customization }), "replace");
        assert.equal(resource.state.id, "ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515");
        factory.schematics.clear();
        await resource.refresh();
        assert.equal(await resource.up({ factoryUrl, customization }), "create");
    });

    it("takes the factory's id, also from one that cannot be asked for it", async () => {
        const { factory, factoryUrl } = await startSite(0);
        Object.assign(factory, { owner: "someone", isOld: true });
        const resource = new Driver(schematic);
        await resource.up({ factoryUrl, customization });
        await resource.refresh();
        assert.deepEqual(factory.schematics.get(resource.state.id), { customization });
        assert.notEqual(resource.state.id, talos.schematicId({ customization }));
    });
});

describe("Talos's getX functions", () => {
    it("lists disks in maintenance and once configured", async () => {
        const [node] = (await startSite()).nodes;
        const summary = async (args) =>
            (await talos.getDisks(args)).disks.map((one) => [one.path, one.type, one.isSystemDisk]);
        const cd = ["/dev/sr0", "cd", false];
        assert.deepEqual(await summary({ node: node.address }), [["/dev/sda", "hdd", false], cd]);
        assert.deepEqual(await summary(at(node)), [["/dev/sda", "hdd", false], cd]);
        await configureByHand(node);
        assert.deepEqual(await summary(at(node)), [["/dev/sda", "hdd", true], cd]);
        await assert.rejects(summary({ node: node.address }), /is not in maintenance\. Give its cluster's secrets/);
    });

    it("tells whether the cluster is healthy", async () => {
        const site = await cluster();
        const [node] = site.nodes;
        await bootstrapByHand(node);
        assert.deepEqual(await talos.getHealth(at(node, { controlPlanes: [node.address] })), { healthy: true });
        const { healthy, problem } = await talos.getHealth(at(node, { workers: [site.nowhere] }));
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
