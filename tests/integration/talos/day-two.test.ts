/** Changes to a cluster that is in use. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { skippingClock } from "../../support/clocks";
import { until } from "../../support/processes";
import {
    argsFor,
    bootstrapByHand,
    configureByHand,
    CONTROL_PLANE,
    label,
    machinePatch,
    nodeDriver,
    startSite,
} from "../../support/talos/fixtures";
import type { NodeOptions, SimulatedNode } from "../../support/talos/simulator/node";

const PINNED = { contract: "v1.12", kubernetesVersion: "v1.34.1" };
const clusterPatch = (cluster: object) => ({ patches: [{ cluster }] });
const manifest = (value: string) => {
    const contents = JSON.stringify({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "motd" },
        data: { value },
    });
    return clusterPatch({ inlineManifests: [{ name: "motd", contents }] });
};

/** Each long pause counts tenfold, to sit out minutes. */
function hasty() {
    const clock = skippingClock();
    return { ...clock, sleep: (pause: number) => clock.sleep(pause > 200 ? pause * 10 : pause) };
}

async function cluster(count: number, options: NodeOptions = {}) {
    const site = await startSite(count, { delay: 1, bootsFrom: "disk", ...options });
    const usual = { ...PINNED, talosVersion: site.nodes[0].image.version };
    await Promise.all(site.nodes.map((node) => configureByHand(node, { ...usual, ...CONTROL_PLANE })));
    await bootstrapByHand(site.nodes[0]);
    const controlPlanes = site.nodes.map(({ address }) => address);
    function manage(node: SimulatedNode, role: object = CONTROL_PLANE, always: object = {}) {
        const resource = nodeDriver();
        const args = (config = {}, more = {}) =>
            argsFor(node, { ...usual, ...role, ...config }, { controlPlanes, ...always, ...more });
        return { node, resource, args, up: (config = {}, more = {}) => resource.up(args(config, more)) };
    }
    const worker = async (always: object = {}) =>
        manage(await site.addNode({ bootsFrom: "disk", ...options }), {}, always);
    return { site, etcd: site.clusters[0], controlPlanes, manage, worker };
}

describe("a live change to a Talos node", () => {
    it("fails when it breaks the API server, also after a killed run, and can be undone", async () => {
        const { site, manage } = await cluster(1);
        const { node, resource, up } = manage(site.nodes[0]);
        await up();
        const { state } = resource;
        site.pollDelay = 1500;
        const breaking = clusterPatch({ apiServer: { extraArgs: { "no-such-flag": "1" } } });
        resource.options.clock = skippingClock(5);
        await assert.rejects(up(breaking), /kube-apiserver (has yet to restart|keeps failing)/);
        // As if state had learnt nothing of it.
        resource.state = state;
        await until("the crash to show", () => !node.pods.areReady);
        resource.options.clock = hasty();
        await assert.rejects(up(breaking), /kube-apiserver keeps failing to start.*undo the change/);
        [site.pollDelay, resource.options.clock] = [undefined, skippingClock()];
        await resource.refresh();
        await up();
        assert.ok(node.pods.areReady);
    });

    it("is watched for longer than a poll when it touches the kubelet", async () => {
        const { site, worker } = await cluster(1);
        const { resource, up } = await worker();
        await up();
        site.pollDelay = 300;
        resource.options.timeouts = { update: 20_000 };
        await assert.rejects(
            up(machinePatch({ kubelet: { extraArgs: { "no-such-flag": "1" } } })),
            /"kubelet" not healthy/,
        );
    });

    it("is staged only if it needs a reboot, when so asked", async () => {
        const { node, resource, up } = await (await cluster(1)).worker({ applyMode: "staged-if-needing-reboot" });
        await up();
        await up(label("a"));
        assert.equal(resource.outputs.rebootRequired, false);
        await up(machinePatch({ env: { A: "b" } }));
        await resource.refresh();
        assert.equal(await up(machinePatch({ env: { A: "b" } })), "same");
        assert.deepEqual(
            [node.writes.slice(1), resource.outputs.rebootRequired],
            [["config NO_REBOOT", "config STAGED"], true],
        );
    });
});

describe("an upgrade of Talos in a cluster", () => {
    it("waits until a node that was Ready is Ready again", async () => {
        const { site, worker } = await cluster(1);
        site.hasCni = true;
        const { node, up } = await worker();
        await up();
        await until("Ready", () => node.isReady);
        site.pollDelay = 600;
        await up({ talosVersion: "v1.12.7" });
        assert.ok(node.isReady);
    });

    it("is asked for again if a busy node did nothing", async () => {
        const { node, resource, up } = await (await cluster(1)).worker();
        await up();
        node.busyFor = 1;
        resource.options.clock = hasty();
        await up({ talosVersion: "v1.12.7" });
        assert.equal(node.image.version, "v1.12.7");
    });

    for (const wasCordoned of [false, true]) {
        it(`by the new calls drains the node, and ${wasCordoned ? "leaves another's" : "lifts its own"} cordon`, async () => {
            const { site, worker } = await cluster(1, { version: "v1.13.8", lacksOldUpgrade: true });
            const { node, up } = await worker();
            await up();
            const { kubernetes, events } = site;
            const name = node.hostname;
            kubernetes.node(name).unschedulable = wasCordoned;
            kubernetes.pods = [
                { name: "web", node: name, refusals: 2 },
                { name: "agent", node: name, owner: "DaemonSet" },
                { name: "elsewhere", node: "other" },
            ];
            events.length = 0;
            await up({ talosVersion: "v1.13.9" });
            const drain = ["evicted web", `${name} reboots`];
            assert.deepEqual(
                events.filter((event) => !event.includes("runs")),
                wasCordoned ? drain : [`cordoned ${name}`, ...drain, `uncordoned ${name}`],
            );
            assert.equal(!!kubernetes.node(name).unschedulable, wasCordoned);
        });
    }

    it("and a member's removal each follow a snapshot of etcd, when asked", async () => {
        const { site, manage } = await cluster(3);
        const etcdSnapshots = path.join(scratchFolder("snapshots"), "new folder");
        const { node, resource, up } = manage(site.nodes[0], CONTROL_PLANE, { etcdSnapshots, onDelete: "reset" });
        await up();
        await assert.rejects(up({ talosVersion: "v1.12.7" }, { etcdSnapshots: __filename }), /cannot save a snapshot/);
        await up({ talosVersion: "v1.12.7" });
        await resource.destroy();
        const reboots = `${node.hostname} reboots`;
        assert.deepEqual(
            site.events.filter((event) => !event.includes("runs")),
            ["snapshot", reboots, "snapshot", reboots],
        );
        const files = readdirSync(etcdSnapshots).map((name) => path.join(etcdSnapshots, name));
        assert.equal(files.length, 2);
        for (const file of files)
            assert.deepEqual(
                [readFileSync(file, "latin1").slice(0, 9), statSync(file).mode & 0o777],
                ["3 members", 0o600],
            );
    });
});

describe("a control plane whose etcd is down", () => {
    it("is reset only once the others no longer list it, as after a leave that was cut short", async () => {
        const { site, etcd, manage } = await cluster(3);
        const { node, resource, up } = manage(site.nodes[2], CONTROL_PLANE, { onDelete: "reset" });
        await up();
        node.etcdService = "Finished";
        resource.options.clock = skippingClock(3);
        await assert.rejects(resource.destroy(), /it must leave etcd first, but its etcd is unhealthy/);
        etcd.members.delete(node);
        resource.options.clock = skippingClock();
        await resource.destroy();
        assert.deepEqual([node.writes.at(-1), node.saved], ["reset", undefined]);
    });
});

describe("a control plane that joins", () => {
    for (const told of [true, false]) {
        it(`from an older disk image votes before it is upgraded, ${told ? "with" : "without"} controlPlanes`, async () => {
            const { site, etcd, manage } = await cluster(2);
            site.promotionDelay = 500;
            const { node, up } = manage(await site.addNode({ bootsFrom: "disk", version: "v1.12.5" }));
            await up({}, told ? {} : { controlPlanes: undefined });
            assert.deepEqual([node.image.version, etcd.voters.length, site.lostQuorum], ["v1.12.6", 3, false]);
        });
    }

    it("takes the place of one that is gone for good, which can then be deleted", async () => {
        const { site, etcd, controlPlanes, manage } = await cluster(3);
        const lost = manage(site.nodes[2], CONTROL_PLANE, { onDelete: "reset" });
        await lost.up();
        lost.node.powerOff();
        lost.resource.options.clock = skippingClock(3);
        await assert.rejects(lost.resource.destroy(), /timed out/, "it is still a member");

        const { node, resource, args, up } = manage(await site.addNode({ bootsFrom: "disk" }));
        Object.assign(resource.options, { clock: hasty(), timeouts: { create: 60_000 } });
        await assert.rejects(up(), /has yet to join/, "a member that is declared is never removed");
        assert.equal(etcd.members.size, 3);
        controlPlanes[2] = node.address;
        resource.options.timeouts = undefined;
        assert.match(await resource.foresee(args()), /remove the member "talos-13" from etcd/);
        await up();
        assert.deepEqual(new Set(etcd.voters), new Set([site.nodes[0], site.nodes[1], node]));
        lost.resource.options.clock = hasty();
        await lost.resource.destroy();
        assert.match(lost.resource.printed.join(), /it is forgotten\. Its disk was not wiped/);
        assert.ok(!site.lostQuorum);
    });

    it("removes the one that is gone for good even where etcd has let it in", async () => {
        const { site, etcd, controlPlanes, manage } = await cluster(3);
        site.nodes[2].powerOff();
        etcd.admitsBesideLostMembers = true;
        const { node, resource, up } = manage(await site.addNode({ bootsFrom: "disk" }));
        resource.options.clock = hasty();
        controlPlanes[2] = node.address;
        await up();
        assert.deepEqual(
            etcd.voters.map(({ host }) => host),
            [site.nodes[0].host, site.nodes[1].host, node.host],
        );
    });

    it("after a wipe, under another name, removes the member that it was", async () => {
        const { site, etcd, manage } = await cluster(3);
        const { node, up } = manage(site.nodes[2]);
        node.rebuild();
        await up({ hostname: "reborn" });
        assert.deepEqual([etcd.voters.length, etcd.members.get(node).hostname], [3, "reborn"]);
    });
});

describe("an upgrade of Kubernetes in a cluster", () => {
    const NEWER = { kubernetesVersion: "v1.35.2" };

    it("pulls the images, moves every API server, then the kubelet, then the manifests", async () => {
        const { site, manage } = await cluster(3);
        const { resource, args, up } = manage(site.nodes[0]);
        await up();
        const said = await resource.foresee(args(NEWER));
        assert.match(
            said,
            /^will restart each API server on Kubernetes v1.35.2.* will update the manifests of kube-proxy/,
        );
        site.events.length = 0;
        await up(NEWER);
        const hosts = ["talos-11", "talos-12", "talos-13"];
        assert.deepEqual(
            site.events.filter((event) => /apiserver|runs kubelet|applied/.test(event)),
            [
                ...hosts.map((host) => `${host} pulled kube-apiserver:v1.35.2`),
                ...hosts.map((host) => `${host} runs kube-apiserver:v1.35.2`),
                "talos-11 runs kubelet:v1.35.2",
                "applied kube-proxy",
            ],
        );
        assert.match(
            JSON.stringify([...site.kubernetes.objects]),
            /kube-system\/daemonsets\/kube-proxy.*kube-proxy:v1\.35\.2/,
        );
    });

    it("changes nothing if an image cannot be pulled, and stops at an API server that fails", async () => {
        const { site, manage } = await cluster(3);
        const { node, resource, up } = manage(site.nodes[0]);
        await up();
        const missing = clusterPatch({ scheduler: { image: "registry.test/missing:v1.35.2" } });
        await assert.rejects(up({ ...NEWER, ...missing }), /could not pull the images of Kubernetes/);
        assert.deepEqual(node.writes, []);
        site.nodes[1].brokenKubernetes = "v1.35.2";
        resource.options.clock = hasty();
        await assert.rejects(up(NEWER), /kube-apiserver keeps failing to start/);
        assert.deepEqual([site.nodes[2].writes, node.active.kubernetes], [[], "v1.34.1"]);
    });

    it("is not needed for an edited inline manifest to be applied, and that alone", async () => {
        const { site, manage } = await cluster(1);
        const { up } = manage(site.nodes[0]);
        await up(manifest("first"));
        assert.equal(site.kubernetes.objects.size, 0, "Talos creates a new one");
        await up(manifest("second"));
        const [[at, object], ...others] = site.kubernetes.objects;
        assert.deepEqual(
            [at, object["data"], others],
            ["/api/v1/namespaces/default/configmaps/motd", { value: "second" }, []],
        );
    });
});

describe("the reset of a Talos node", () => {
    it("may skip the drain, and end in a halt", async () => {
        const { worker } = await cluster(1);
        const { node, resource, up } = await worker({ onDelete: "reset", reset: { graceful: false, halt: true } });
        await up();
        await resource.destroy();
        assert.deepEqual([node.writes.at(-1), node.stage, node.saved], ["reset", "off", undefined]);
    });
});
