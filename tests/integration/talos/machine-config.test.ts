import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { sampleBundle } from "../../../providers/talos/pki/generate";
import { machineConfig } from "../../../providers/talos/resources/machine-config";
import { skippingClock } from "../../support/clocks";
import { Driver } from "../../support/driver";
import { lifecycleSuite } from "../../support/lifecycle";
import { until } from "../../support/processes";
import {
    argsFor,
    bootstrapByHand,
    bundle,
    configureByHand,
    label,
    nodeDriver,
    secretTexts,
    startSite,
} from "../../support/talos/fixtures";
import { parseConfig } from "../../support/talos/simulator/config";
import { certify } from "../../support/talos/simulator/listener";
import { machineConfigSubject } from "../../support/talos/subjects";
import { documentsOf } from "../../support/talos/talosctl";

lifecycleSuite(machineConfigSubject);

const NEEDS_REBOOT = { patches: [{ machine: { env: { A: "b" } } }] };

async function configured(talosVersion = "v1.12.6") {
    const [node] = (await startSite(1, { version: talosVersion })).nodes;
    const resource = new Driver(machineConfig);
    const up = (config = {}, overrides = {}) => resource.up(argsFor(node, { talosVersion, ...config }, overrides));
    await up();
    node.writes.length = 0;
    return { node, resource, up };
}

describe("talos.MachineConfig", () => {
    describe("the first config", () => {
        it("does not take an answer from the ISO for an install", async () => {
            const [node] = (await startSite(1, { version: "v1.13.9" })).nodes;
            // It takes up its config, and gets no further.
            node.sequence = (first) => void first();
            const resource = new Driver(machineConfig, { timeouts: { create: 2000 } });
            await assert.rejects(resource.up(argsFor(node)), /has not yet installed Talos on its disk.*kept in state/);
        });

        it("waits for a node that is off", async () => {
            const [node] = (await startSite(1, { delay: 150 })).nodes;
            node.powerOff();
            node.powerOn();
            await new Driver(machineConfig).up(argsFor(node));
            assert.ok(node.isInstalled && node.identity);
            assert.deepEqual(node.writes, ["first config"]);
        });

        async function moved() {
            const site = await startSite();
            const [node] = site.nodes;
            const [leased, host] = [node.host, `${site.prefix}99`];
            const network = { interfaces: [{ interface: "eth0", addresses: [`${host}/24`] }] };
            const overrides = { node: host, maintenanceAddress: leased, onDelete: "reset" };
            const args = argsFor(node, { patches: [{ machine: { network } }] }, overrides);
            const resource = new Driver(machineConfig);
            await resource.up(args);
            assert.equal(node.host, host);
            return { site, node, leased, args, resource };
        }

        it("follows a node to the address that its config gives it, and back after a reset", async () => {
            const { node, leased, resource } = await moved();
            const { state } = resource;
            await resource.destroy();
            assert.deepEqual([node.host, node.stage], [leased, "maintenance"]);
            // As when the destroy was killed before state learnt of it.
            resource.state = state;
            await resource.destroy();
        });

        it("does not take the next machine at the maintenance address for its own", async () => {
            const { site, node, leased, args, resource } = await moved();
            const tenant = await site.addNode();
            await tenant.listener.listen((tenant.host = leased));
            resource.options.timeouts = { delete: 1000 };
            await resource.up(args);
            resource.options.timeouts.update = 1000;
            node.powerOff();
            await assert.rejects(resource.up({ ...args, force: true }), /another machine is in maintenance/);
            await assert.rejects(resource.destroy(), /another machine is in maintenance/);
            assert.deepEqual(tenant.writes, []);
        });

        it("reaches a configured node through an endpoint, and one in maintenance directly", async () => {
            const [controlPlane, worker] = (await startSite(2)).nodes;
            await configureByHand(controlPlane, { machineType: "controlplane" });
            const resource = new Driver(machineConfig);
            await resource.up(argsFor(worker, {}, { endpoint: controlPlane.address }));
            worker.listener.silence();
            await resource.up(argsFor(worker, label("a"), { endpoint: controlPlane.address }));
            assert.deepEqual([worker.writes, controlPlane.writes], [["first config", "config NO_REBOOT"], []]);
        });

        it("never gives a node's config to its endpoint", async () => {
            const site = await startSite();
            const args = argsFor(site.nodes[0], {}, { node: site.nowhere, endpoint: site.nodes[0].address });
            await assert.rejects(new Driver(machineConfig, { timeouts: { create: 1000 } }).up(args), /cannot reach/);
            assert.deepEqual(site.nodes[0].writes, []);
        });

        it("sends nothing to another cluster's node", async () => {
            const [node] = (await startSite()).nodes;
            await configureByHand(node, { machineType: "controlplane", secrets: sampleBundle("stranger") });
            await assert.rejects(new Driver(machineConfig).up(argsFor(node)), /belongs to another cluster/);
            assert.ok(!node.site.wire.requests.some(({ isRead }) => !isRead));
        });

        it("sends nothing to an unverified node that does not say that it is in maintenance", async () => {
            const [node] = (await startSite()).nodes;
            node.stage = "installing";
            const resource = new Driver(machineConfig, { timeouts: { create: 1000 } });
            await assert.rejects(
                resource.up(argsFor(node)),
                /is installing, and cannot be verified as a node of this cluster/,
            );
            assert.ok(!node.site.wire.requests.some(({ isRead }) => !isRead));
        });

        it("names the cure when a node's certificate is for another address", async () => {
            const [node] = (await startSite()).nodes;
            await configureByHand(node);
            node.listener.serve(certify(bundle.certs.os, {}, `${node.site.prefix}99`), bundle.certs.os);
            const resource = new Driver(machineConfig, { timeouts: { create: 1000 } });
            await assert.rejects(resource.up(argsFor(node)), /Add it to machine\.certSANs/);
        });

        it("checks the fingerprint", async () => {
            const [node, other] = (await startSite(2)).nodes;
            const resource = new Driver(machineConfig);
            await assert.rejects(
                resource.up(argsFor(node, {}, { certFingerprint: other.fingerprint })),
                /Nothing was sent/,
            );
            assert.deepEqual([node.writes, resource.state], [[], undefined]);
            await resource.up(argsFor(node, {}, { certFingerprint: node.fingerprint }));
        });

        it("refuses in preview a config that was made from other secrets", async () => {
            const [node] = (await startSite()).nodes;
            const args = argsFor(node, { secrets: sampleBundle("other") });
            await assert.rejects(
                new Driver(machineConfig).preview(args),
                /secrets: the config was made from other secrets/,
            );
        });

        it("takes over a configured node of the cluster without a write", async () => {
            const [node] = (await startSite()).nodes;
            await configureByHand(node);
            await new Driver(machineConfig).up(argsFor(node));
            assert.deepEqual(node.writes, []);
        });
    });

    describe("later configs", () => {
        it("waits for the reboot that auto chooses", async () => {
            const { node, up } = await configured();
            const { bootId } = node;
            await up(NEEDS_REBOOT);
            assert.deepEqual([node.writes, node.active.machine.env], [["config REBOOT"], { A: "b" }]);
            assert.notEqual(node.bootId, bootId);
        });

        for (const [version, writes] of [
            ["v1.12.6", ["config REBOOT"]],
            ["v1.14.0", ["config STAGED", "reboot"]],
        ] as const) {
            it(`reboots ${version} on request`, async () => {
                const { node, up } = await configured(version);
                const { bootId } = node;
                await up(label("a"), { applyMode: "reboot" });
                assert.deepEqual(node.writes, writes);
                assert.notEqual(node.bootId, bootId);
            });
        }

        for (const version of ["v1.9.6", "v1.12.6"]) {
            it(`stages a config on ${version}, with no drift before or after the reboot`, async () => {
                const { node, resource, up } = await configured(version);
                await up(label("a"), { applyMode: "staged" });
                assert.deepEqual([node.active.machine.nodeLabels, resource.outputs.rebootRequired], [undefined, true]);
                await resource.refresh();
                assert.equal(await up(label("a"), { applyMode: "staged" }), "same");
                node.reboot();
                await until("the reboot", () => node.started?.machine.nodeLabels);
                await resource.refresh();
                assert.equal(await up(label("a"), { applyMode: "staged" }), "same");
                assert.deepEqual([node.writes, resource.outputs.rebootRequired], [["config STAGED"], false]);
            });

            it(`withdraws a staged config, and makes a tried one last, on ${version}`, async () => {
                const { node, up } = await configured(version);
                await up(label("a"), { applyMode: "staged" });
                await up();
                assert.equal(node.saved.machine.nodeLabels, undefined);
                await up(label("b"), { applyMode: "try", tryTimeout: "1h" });
                assert.deepEqual(
                    [node.active.machine.nodeLabels, node.saved.machine.nodeLabels],
                    [{ changed: "b" }, undefined],
                );
                await up(label("b"));
                assert.deepEqual(node.saved.machine.nodeLabels, { changed: "b" });
            });
        }

        it("keeps keys out of the node's refusals", async () => {
            const { up } = await configured();
            await assert.rejects(up(NEEDS_REBOOT, { applyMode: "no-reboot" }), ({ message }) => {
                assert.match(message, /can't be applied in immediate mode/);
                return !secretTexts().some((secret) => message.includes(secret)) && !message.includes("machine:");
            });
            await assert.rejects(up({ patches: ["machine: { env: { REFUSE: x } }"] }), /bad token \[secret\]/);
        });

        it("sees no drift in a config that another tool wrote anew", async () => {
            const { node, resource, up } = await configured();
            const documents = documentsOf(node.saved.text).reverse();
            node.setActive((node.saved = parseConfig(documents.map((one) => JSON.stringify(one)).join("\n---\n"))));
            await resource.refresh();
            assert.equal(await up(), "same");
        });

        it("writes nothing for a changed address of the same node, and refuses one of another member", async () => {
            const { node, up } = await configured();
            assert.equal(await up({}, { node: node.host }), "update");
            const other = await node.site.addNode();
            await configureByHand(other, label("other"));
            await assert.rejects(up({}, { node: other.address }), /another node of the cluster/);
            assert.deepEqual([node.writes, other.writes], [[], []]);
        });

        it("refuses to change a node's role", async () => {
            const { up } = await configured();
            await assert.rejects(
                up({ machineType: "controlplane" }),
                /it is a worker, but the config is for a control plane/,
            );
        });
    });

    it("leaves the node alone on delete, even one that is off", async () => {
        const { node, resource } = await configured();
        node.powerOff();
        await resource.destroy();
        assert.ok(node.saved && node.writes.length === 0);
    });

    it("configures a rebuilt node again when it is replaced", async () => {
        const { node, resource } = await configured();
        node.rebuild();
        await resource.up(argsFor(node), { replace: true });
        assert.deepEqual(node.writes, ["first config"]);
    });

    it("reads a node with get", async () => {
        const { node, resource } = await configured();
        const { version, kubernetesVersion } = await resource.get(node.address, { secrets: bundle });
        assert.deepEqual([version, kubernetesVersion], ["v1.12.6", "v1.35.2"]);
        await assert.rejects(resource.get(node.address), /it can be read only with its cluster's secrets/);
    });
});

const SCHEMATIC = "c".repeat(64);
const BRIEF = { update: 10_000 };

/** A worker that was created on `version`. Its contract and Kubernetes stay. */
async function worker(version: string, options = {}) {
    const site = await startSite(1, { version, ...options });
    site.factory.schematics.set(SCHEMATIC, {});
    const [node] = site.nodes;
    const resource = nodeDriver();
    const minor = Number(version.split(".")[1]);
    const pinned = { talosVersion: version, contract: `v1.${minor - 1}`, kubernetesVersion: `v1.${minor + 22}.0` };
    const up = (config = {}, overrides = {}) => resource.up(argsFor(node, { ...pinned, ...config }, overrides));
    await up();
    node.writes.length = 0;
    return { node, resource, up };
}

async function controlPlanes(count: number) {
    const site = await startSite(count, { delay: 20 });
    const pinned = { machineType: "controlplane", contract: "v1.12", kubernetesVersion: "v1.34.1" };
    await Promise.all(site.nodes.map((node) => configureByHand(node, pinned)));
    await bootstrapByHand(site.nodes[0]);
    const resources = site.nodes.map(() => new Driver(machineConfig));
    /** All take part in one run of the engine, and a delete belongs to a later one than the updates. */
    function nextRun() {
        const deployment = new Deployment(() => undefined, skippingClock());
        for (const { options } of resources) options.deployment = deployment;
    }
    nextRun();
    const up = (at: number, config = {}, overrides = {}) =>
        resources[at].up(argsFor(site.nodes[at], { ...pinned, ...config }, { onDelete: "reset", ...overrides }));
    const upAll = (config = {}) => Promise.all(resources.map((_, at) => up(at, config)));
    await upAll();
    return { site, resources, up, upAll, nextRun };
}

describe("the image of a Talos node", () => {
    it("is upgraded when a disk image ignores the installer, before there is an etcd", async () => {
        const site = await startSite(1, { bootsFrom: "disk", version: "v1.5.0" });
        site.factory.schematics.set(SCHEMATIC, {});
        const [node] = site.nodes;
        const config = { machineType: "controlplane", talosVersion: "v1.6.6", schematic: SCHEMATIC };
        const resource = new Driver(machineConfig);
        await assert.rejects(
            resource.up(argsFor(node, config, { upgrade: false })),
            /it runs Talos v1\.5\.0, but v1\.6\.6 is declared\. Upgrades are off.*kept in state/,
        );
        await resource.up(argsFor(node, config));
        assert.deepEqual(node.image, { version: "v1.6.6", schematic: SCHEMATIC });
        assert.deepEqual([resource.outputs.version, resource.outputs.schematic], ["v1.6.6", SCHEMATIC]);
    });

    it("keeps the data through the old call", async () => {
        const { node, up } = await worker("v1.6.6");
        const { data } = node;
        await up({ talosVersion: "v1.7.7" });
        assert.deepEqual(
            [node.image.version, node.data, node.writes],
            ["v1.7.7", data, ["config NO_REBOOT", "upgrade"]],
        );
    });

    it("uses the new calls where the old is gone, and reads the installer's exit code", async () => {
        const { node, up } = await worker("v1.13.9", { lacksOldUpgrade: true });
        node.installerFails = true;
        await assert.rejects(up({ talosVersion: "v1.14.0" }), /the installer ended with code 1: no space left/);
        node.installerFails = false;
        await up({ talosVersion: "v1.14.0" });
        assert.deepEqual(node.writes.slice(1), ["install", "install", "reboot"]);
        assert.equal(node.image.version, "v1.14.0");
    });

    it("follows a changed schematic, talosVersion or custom build", async () => {
        const { node, up } = await worker("v1.12.6");
        await up({ schematic: SCHEMATIC });
        await up({ schematic: SCHEMATIC }, { talosVersion: "v1.12.7" });
        assert.deepEqual(node.image, { version: "v1.12.7", schematic: SCHEMATIC });
        const custom = (build: string) => ({
            talosVersion: "v1.12.7",
            installerImage: `registry.test/${build}:v1.12.7`,
        });
        await up(custom("one"));
        await up({ ...custom("one"), ...label("a") });
        await up(custom("two"));
        assert.equal(node.writes.filter((write) => write === "upgrade").length, 4);
    });

    it("fails on a rollback, naming both versions, after one try", async () => {
        const { node, resource, up } = await worker("v1.12.6");
        node.rollsBack = true;
        await assert.rejects(
            up({ talosVersion: "v1.13.9" }),
            /came back on Talos v1\.12\.6, but v1\.13\.9 is declared/,
        );
        assert.deepEqual([resource.outputs.version, node.writes], ["v1.12.6", ["config NO_REBOOT", "upgrade"]]);
    });

    it("fails on an installer that cannot be pulled", async () => {
        const { up } = await worker("v1.12.6");
        await assert.rejects(up({ schematic: "d".repeat(64) }), /could not upgrade it to .*not found/);
    });

    it("goes back only on request, and never too far at once", async () => {
        const { node, up } = await worker("v1.9.6");
        await assert.rejects(up({ talosVersion: "v1.8.4" }), /That is a downgrade\. Set allowDowngrade/);
        await assert.rejects(up({ kubernetesVersion: "v1.30.0" }), /Kubernetes v1\.31\.0, but v1\.30\.0 .* downgrade/);
        await assert.rejects(up({ talosVersion: "v1.12.6" }), /cannot make that jump\. Go to v1\.11 first/);
        assert.deepEqual(node.writes, []);
        await up({ talosVersion: "v1.8.4" }, { allowDowngrade: true });
        assert.equal(node.image.version, "v1.8.4");
    });

    for (const config of [{ contract: "v1.12" }, { kubernetesVersion: "v1.35.2" }]) {
        it(`comes before a config that only the new Talos takes: ${JSON.stringify(config)}`, async () => {
            const { node, up } = await worker("v1.11.6");
            await up({ talosVersion: "v1.12.6", ...config });
            assert.deepEqual([node.writes[0], node.writes.length], ["upgrade", 2]);
        });
    }

    it("shows in a refresh when it was changed by hand, and is put back", async () => {
        const { node, resource, up } = await worker("v1.12.6");
        node.image = { version: "v1.12.5", schematic: SCHEMATIC };
        await resource.refresh();
        assert.deepEqual([resource.outputs.version, resource.outputs.schematic], ["v1.12.5", SCHEMATIC]);
        assert.equal(await up(), "update");
        assert.deepEqual(node.image, { version: "v1.12.6", schematic: undefined });
    });
});

describe("the quorum of etcd", () => {
    const UPGRADE = { talosVersion: "v1.13.9" };

    it("holds when three control planes are upgraded, rebooted and reset all at once", async () => {
        const { site, resources, upAll, nextRun } = await controlPlanes(3);
        await upAll(UPGRADE);
        await upAll({ ...UPGRADE, patches: ["machine: { env: { A: b } }"] });
        assert.equal(site.mostDown, 1);
        nextRun();
        await Promise.all(resources.map((resource) => resource.destroy()));
        assert.ok(!site.lostQuorum);
        for (const node of site.nodes) assert.deepEqual([node.stage, node.isInstalled], ["maintenance", true]);
        assert.deepEqual(site.nodes.map(({ writes }) => writes.at(-1)).sort(), [
            "graceful reset",
            "graceful reset",
            "reset",
        ]);
    });

    it("is not risked while another member is down, though a config without a reboot goes through", async () => {
        const { site, resources, up, nextRun } = await controlPlanes(3);
        site.nodes[2].powerOff();
        await up(0, label("a"));
        resources[0].options.timeouts = { update: 10_000, delete: 10_000 };
        await assert.rejects(up(0, UPGRADE), /would risk the quorum: etcd on talos-13 is silent/);
        nextRun();
        await assert.rejects(resources[0].destroy(), /would cost the quorum/);
        assert.ok(!site.lostQuorum);
    });

    it("of two members is given up only by force", async () => {
        const { site, up } = await controlPlanes(2);
        await assert.rejects(up(0, UPGRADE), /two members.*force: true/);
        assert.ok(!site.lostQuorum);
        await up(0, UPGRADE, { force: true });
        assert.equal(site.nodes[0].image.version, "v1.13.9");
    });
});

describe("a Kubernetes upgrade", () => {
    it("fails until the new version has come up, also when it is tried again", async () => {
        const { site, resources, up } = await controlPlanes(1);
        const [node] = site.nodes;
        node.brokenKubernetes = "v1.35.0";
        resources[0].options.timeouts = BRIEF;
        await assert.rejects(up(0, { kubernetesVersion: "v1.35.0" }), /timed out/);
        await assert.rejects(up(0, { kubernetesVersion: "v1.35.0" }), /timed out/);
        resources[0].options.timeouts = undefined;
        await up(0, { kubernetesVersion: "v1.35.2" });
        assert.equal(node.started.kubernetes, "v1.35.2");
    });

    it("does not skip a minor version", async () => {
        const { up } = await controlPlanes(1);
        await assert.rejects(up(0, { talosVersion: "v1.13.9", kubernetesVersion: "v1.36.3" }), /declare v1\.35 first/);
    });
});
