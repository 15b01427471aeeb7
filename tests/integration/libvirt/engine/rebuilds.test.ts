/** Under the engine: what a running guest stands on is replaced. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../../support/cleanup";
import { Stack } from "../../../support/engine";
import { equippedGuest } from "../../../support/libvirt/equipped-guest";
import { guestStage } from "../../../support/libvirt/guest-stage";
import { exampleConfig, inGuest, needsRoot } from "../../../support/libvirt/tiny-guest";

describe("the example libvirt-coreos", function () {
    this.timeout(500_000);
    needsRoot();

    it("has its config applied by the real Ignition, and a changed one on a new disk after one up @long", async () => {
        const { host, xmlOf } = await guestStage();
        const own = {
            image: await equippedGuest(),
            memory: "256MiB",
            sharePath: scratchFolder("share"),
            "libvirt:uri": host.uri,
        };
        const config = { ...(await exampleConfig(host)), ...own };
        const stack = await Stack.create({ example: "libvirt-coreos", config });
        const applied = async (...files: string[]) => {
            const { address } = stack.resource("coreos-1").outputs;
            return inGuest(
                host,
                address,
                `run-ignition > /log 2>&1 || cat /log; cd /sysroot/etc; grep -h '' ${files.join(" ")}`,
            );
        };

        await stack.up();
        assert.match(
            await applied("hostname", "systemd/system/var-mnt-images.mount", "systemd/system-preset/*"),
            /^coreos-1\n\[Unit\][^]*Where=\/var\/mnt\/images\n[^]*enable var-mnt-images.mount$/,
        );
        const { name, uuid } = stack.resource("coreos-1").outputs;
        assert.equal((await xmlOf(name)).text("devices/filesystem/target/@dir"), "images");

        const [butane, oldDisk] = [path.join(stack.folder, "config.bu"), stack.resource("root").outputs.name];
        writeFileSync(butane, readFileSync(butane, "utf8").replace("inline: coreos-1", "inline: coreos-2"));
        assert.match((await stack.up()).output, /a guest that has booted ignores a new config/);
        assert.equal(await applied("hostname"), "coreos-2");
        const volumes = ["base", "config", "root"].map((one) => stack.resource(one).outputs.name);
        assert.deepEqual(readdirSync(config.poolPath).sort(), volumes);
        assert.deepEqual([volumes.includes(oldDisk), stack.resource("coreos-1").outputs.uuid], [false, uuid]);
    });
});

describe("a changed base image under a running guest", function () {
    this.timeout(300_000);

    it("ends with the right objects after one up, whether the volumes' names are drawn or fixed @long", async () => {
        const { host, pool, source, files, directory, xmlOf } = await guestStage();
        const program = `for (const kind of ["drawn", "fixed"]) {
            const common = (name) => ({ pool: "${pool}", name: kind === "fixed" ? name : undefined, allowDataLoss: true });
            const base = new libvirt.Volume(kind + "-base", { ...common("base"), source: "${source("image")}" });
            const volume = new libvirt.Volume(kind + "-disk", { ...common("disk"), backingVolume: base });
            const cloudInit = new libvirt.CloudInitDisk(kind + "-seed", { pool: "${pool}", userData: { at: base.id } });
            const args = { type: "qemu", memory: "32MiB", shutdownTimeout: "0", restart: "auto" };
            new libvirt.Domain(kind, { ...args, disks: [{ volume }], cloudInit });
        }`;
        const stack = await Stack.create({ program, config: { "libvirt:uri": host.uri } });
        writeFileSync(source("image"), Buffer.alloc(4096, "a"));
        await stack.up();
        const { uuid } = stack.resource("drawn").outputs;

        writeFileSync(source("image"), Buffer.alloc(4096, "b"));
        await stack.up();
        for (const kind of ["drawn", "fixed"]) {
            const disk = (await xmlOf(stack.resource(kind).outputs.name)).find("devices/disk");
            assert.equal(disk.text("source/@file"), stack.resource(`${kind}-disk`).outputs.path);
            assert.equal(readFileSync(disk.text("backingStore/source/@file"), "utf8")[0], "b");
        }
        assert.equal(stack.resource("drawn").outputs.uuid, uuid);
        const inState = stack.resources().filter(({ outputs }) => outputs.path?.startsWith(directory));
        assert.deepEqual(files(), inState.map(({ outputs }) => outputs.name).sort());
        assert.equal(files().length, 6);
        await stack.destroy();
    });
});
