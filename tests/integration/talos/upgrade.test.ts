import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { machineConfig } from "../../../providers/talos/resources/machine-config";
import { Driver } from "../../support/driver";
import { argsFor, bootstrapByHand, configureByHand, label, startSite } from "../../support/talos/fixtures";

const SCHEMATIC = "c".repeat(64);
const BRIEF = { update: 700, delete: 700 };

/** A worker that was created on `version`. Its contract and Kubernetes stay. */
async function worker(version: string, options = {}) {
    const site = await startSite(1, { version, ...options });
    site.factory.schematics.set(SCHEMATIC, {});
    const [node] = site.nodes;
    const resource = new Driver(machineConfig);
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
    const deployment = new Deployment(() => undefined);
    const resources = site.nodes.map(() => new Driver(machineConfig, { deployment }));
    const up = (at: number, config = {}, overrides = {}) =>
        resources[at].up(argsFor(site.nodes[at], { ...pinned, ...config }, { onDelete: "reset", ...overrides }));
    const upAll = (config = {}) => Promise.all(resources.map((_, at) => up(at, config)));
    await upAll();
    // A delete belongs to a later run.
    deployment.claimed.clear();
    return { site, resources, up, upAll };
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
        const { site, resources, upAll } = await controlPlanes(3);
        await upAll(UPGRADE);
        await upAll({ ...UPGRADE, patches: ["machine: { env: { A: b } }"] });
        assert.equal(site.mostDown, 1);
        resources[0].options.deployment.claimed.clear();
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
        const { site, resources, up } = await controlPlanes(3);
        site.nodes[2].powerOff();
        await up(0, label("a"));
        resources[0].options.timeouts = { update: 3000, delete: 3000 };
        await assert.rejects(up(0, UPGRADE), /would risk the quorum: etcd on talos-13 is silent/);
        resources[0].options.deployment.claimed.clear();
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
