/** What an install or an upgrade decides besides the version. */
import assert from "node:assert/strict";
import { patchConfig } from "../../../providers/talos/config/patch";
import { idOfSchematic } from "../../../providers/talos/image/schematic";
import { argsFor, configureByHand, label, machinePatch, nodeDriver, startSite } from "../../support/talos/fixtures";
import type { NodeOptions } from "../../support/talos/simulator/node";

const schematic = { customization: { extraKernelArgs: ["net.ifnames=0"] } };
const withArgs = (...extraKernelArgs: string[]) => machinePatch({ install: { extraKernelArgs } });

async function machine(options: NodeOptions = {}, usual: object = {}) {
    const site = await startSite(1, { delay: 1, ...options });
    site.factory.schematics.set(idOfSchematic(schematic), schematic);
    const [node] = site.nodes;
    const resource = nodeDriver();
    const pinned = { talosVersion: node.image.version, ...usual };
    const args = (config = {}, overrides = {}) => argsFor(node, { ...pinned, ...config }, overrides);
    const up = (config = {}, overrides = {}) => resource.up(args(config, overrides));
    return { node, resource, args, up, said: () => resource.printed.join("\n") };
}

describe("the platform and Secure Boot of a Talos node", () => {
    const UPGRADE = { talosVersion: "v1.12.7" };
    const cases = [
        [{ platform: "nocloud" }, { platform: "nocloud" }, /on the platform nocloud, but its installer is for metal/],
        [{ bootloader: "secure boot" }, { secureBoot: true }, /would not start from the unsigned installer/],
    ] as const;

    for (const [options, remedy, message] of cases) {
        it(`are not changed by an upgrade: ${JSON.stringify(options)}`, async () => {
            const { node, resource, up, said } = await machine({ bootsFrom: "disk", ...options });
            await up();
            resource.printed.length = 0;
            await resource.refresh();
            assert.match(said(), message);
            assert.equal(await up(), "same");
            await assert.rejects(up(UPGRADE), message);
            assert.deepEqual(node.writes, ["first config"]);
            await up({ ...UPGRADE, ...remedy });
            assert.deepEqual([node.image.version, node.platform], ["v1.12.7", options["platform"] ?? "metal"]);
        });
    }

    it("cannot be changed by an edit alone", async () => {
        const { node, up } = await machine();
        await up();
        await assert.rejects(up({ platform: "nocloud" }), /on the platform metal, but its installer is for nocloud/);
        await assert.rejects(up({ secureBoot: true }), /which no installer turns on/);
        assert.deepEqual(node.writes, ["first config"]);
    });

    it("let the default installer upgrade a node whose GRUB keeps its platform", async () => {
        const { node, up } = await machine({ bootsFrom: "disk", platform: "nocloud", version: "v1.6.5" });
        await up({ talosVersion: "v1.6.6" });
        assert.deepEqual([node.image.version, node.platform], ["v1.6.6", "nocloud"]);
    });

    it("keep an unsigned installer from a machine with Secure Boot", async () => {
        const { node, up } = await machine({ bootloader: "secure boot" });
        await assert.rejects(up(), /Set secureBoot: true/);
        assert.deepEqual(node.writes, []);
    });
});

describe("the kernel arguments of a Talos node", () => {
    for (const [version, bootloader] of [
        ["v1.6.6", "grub"],
        ["v1.11.6", "grub"],
        ["v1.11.6", "sd-boot"],
        ["v1.12.6", "grub"],
    ] as const) {
        it(`are the schematic's on ${version} with ${bootloader}`, async () => {
            const { node, up } = await machine({ version, bootloader });
            await up();
            await up({ schematic });
            assert.deepEqual(node.kernelArgs, ["net.ifnames=0"]);
            assert.deepEqual(node.writes, ["first config", "config NO_REBOOT", "upgrade"]);
        });
    }

    it("take an upgrade when they are added to the config or taken out, which the preview names", async () => {
        const { node, resource, args, up } = await machine({ version: "v1.11.6" });
        await up(withArgs("quiet"));
        assert.match(
            await resource.foresee(args(withArgs("token=hunter2"))),
            /will upgrade it .* its kernel arguments/,
        );
        await up(withArgs("token=hunter2"));
        assert.deepEqual(node.kernelArgs, ["token=hunter2"]);
        await up();
        assert.deepEqual(node.kernelArgs, []);
        await up(label("a"));
        assert.equal(node.writes.filter((write) => write === "upgrade").length, 2);
    });

    it("fail the update if the node comes back without them", async () => {
        const { node, up } = await machine({ version: "v1.11.6" });
        await up();
        node.installerFails = true;
        await assert.rejects(
            up(withArgs("token=hunter2")),
            /came back on a kernel without the declared arguments "token=…"/,
        );
    });

    it("are refused in the config of a node that ignores them there", async () => {
        const { node, up } = await machine({ version: "v1.11.6", bootloader: "sd-boot" });
        await up();
        await assert.rejects(up(withArgs("quiet")), /"quiet" have no effect.*Put them in the schematic's/);
        assert.deepEqual(node.writes, ["first config"]);
    });

    it("that went missing cost a reboot only after a refresh", async () => {
        const { node, resource, up, said } = await machine({}, { schematic });
        await up();
        node.kernelArgs = [];
        await up(label("a"));
        assert.match(said(), /without the declared arguments "net.ifnames=…". `pulumi up --refresh`/);
        assert.ok(!node.writes.includes("upgrade"));
        await resource.refresh();
        await up(label("a"));
        assert.deepEqual(node.kernelArgs, ["net.ifnames=0"]);
    });

    it("are no diff for a node whose config was written without them, and a refresh says that they are missing", async () => {
        const { node, resource, args, up, said } = await machine({ version: "v1.9.6" }, { schematic });
        const earlier = args({ schematic: idOfSchematic(schematic) });
        await configureByHand(node, { talosVersion: "v1.9.6", schematic: idOfSchematic(schematic) });
        await resource.up(earlier);
        resource.printed.length = 0;
        await resource.refresh();
        assert.match(said(), /"net.ifnames=…" have no effect/);
        assert.equal(await up(), "same");
        assert.equal(await resource.up({ ...earlier, config: patchConfig(args().config, []) }), "same");
        await up(label("a"));
        assert.deepEqual(node.kernelArgs, ["net.ifnames=0"]);
    });
});

describe("the install of a Talos node", () => {
    it("is not begun on a disk that the machine lacks", async () => {
        const { node, resource, args, up } = await machine();
        const message = /no disk \/dev\/vda to install on\. Set installDisk to one that it has: \/dev\/sda \(10 ?GiB\)/;
        assert.match(await resource.foresee(args({ installDisk: "/dev/vda" })), /warning: it has no disk/);
        await assert.rejects(up({ installDisk: "/dev/vda" }), message);
        assert.deepEqual([node.writes, resource.state], [[], undefined]);
    });

    it("asks nothing of installDisk where Talos is on a disk already", async () => {
        const { node, up } = await machine({ bootsFrom: "disk" });
        await up({ installDisk: "/dev/vda" });
        assert.ok(node.identity);
    });

    for (const [version, message] of [
        ["v1.12.6", /is in maintenance again, so the install failed/],
        ["v1.14.0", /the install failed: failed to pull/],
    ] as const) {
        it(`fails on ${version} after one try, and goes on with a better config`, async () => {
            const { node, up } = await machine({ version });
            // So that the reply to the config is out before the node goes silent.
            node.site.delay = 30;
            await assert.rejects(up({ schematic: "d".repeat(64) }), message);
            assert.deepEqual(node.writes, ["first config"]);
            await up();
            assert.ok(node.isInstalled && node.identity);
        });
    }
});
