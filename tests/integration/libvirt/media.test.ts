/** The tray is jammed as a booting guest does it: a reset of the drive shuts it unannounced. */
import assert from "node:assert/strict";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { BARE } from "../../support/libvirt/guest-subjects";
import { until } from "../../support/processes";

const VIRTIO_SCSI = 0x1004;
const VIRTIO_STATUS = 18;
const IDE_CONTROLS = [0x3f6, 0x376];
const IDE_RESET = 4;
const RAW = { size: "1MiB", format: "raw" };

describe("a disc behind a tray that libvirt has lost track of", () => {
    let stage: GuestStage;
    before(async () => (stage = await guestStage()));

    async function guestWithJammedTray(cloudInitBus: "scsi" | "ide") {
        const [seed, guest] = [stage.seed(), stage.domain()];
        await seed.up({ pool: stage.pool });
        const args = { ...BARE, machine: "pc", cloudInit: seed.state.id, cloudInitBus };
        await guest.up(args);
        const { name } = guest.outputs;
        const monitor = async (execute: string, given = {}) => {
            const command = JSON.stringify({ execute, arguments: given });
            return JSON.parse(await stage.host.virsh("qemu-monitor-command", name, command)).return;
        };
        const drive = async () => (await monitor("query-block")).find(({ removable }) => removable);
        const output = (port: number, byte: number) =>
            monitor("human-monitor-command", { "command-line": `o /b ${port} ${byte}` });
        const scsiPorts = async () =>
            (await monitor("query-pci"))[0].devices.find(({ id }) => id.device === VIRTIO_SCSI).regions[0].address;
        if (cloudInitBus === "scsi")
            await until("the firmware has placed the controller", async () => (await scsiPorts()) > 0);
        // Paused, so that the firmware's own reset cannot come in between.
        await stage.host.virsh("suspend", name);
        await monitor("blockdev-open-tray", { id: (await drive()).qdev, force: true });
        if (cloudInitBus === "scsi") await output((await scsiPorts()) + VIRTIO_STATUS, 0);
        else for (const port of IDE_CONTROLS) for (const byte of [IDE_RESET, 0]) await output(port, byte);
        await stage.host.virsh("resume", name);
        await until("the tray is shut", async () => !(await drive()).tray_open);
        assert.equal((await stage.xmlOf(name)).text("devices/disk/target/@tray"), "open");
        return { seed, guest, args, drive, run: () => stage.host.virsh("domid", name) };
    }

    it("is written anew without a restart", async () => {
        const { seed, guest, drive, run } = await guestWithJammedTray("scsi");
        const [runBefore, discBefore] = [await run(), (await drive()).inserted];
        await seed.up({ pool: stage.pool, metaData: { "local-hostname": "b" } });
        const { inserted, tray_open } = await drive();
        assert.deepEqual([inserted.file, tray_open, await run()], [seed.outputs.path, false, runBefore]);
        assert.notEqual(inserted["node-name"], discBefore["node-name"]);
        await guest.destroy();
    });

    it("is switched for another without a restart", async () => {
        const { guest, args, drive, run } = await guestWithJammedTray("scsi");
        const [other, runBefore] = [stage.seed(), await run()];
        await other.up({ pool: stage.pool });
        await guest.up({ ...args, cloudInit: other.state.id });
        assert.deepEqual([(await drive()).inserted.file, await run()], [other.outputs.path, runBefore]);
        await guest.destroy();
    });

    it("is written anew in a drive that was hot-plugged", async () => {
        const [seed, guest] = [stage.seed(), stage.domain()];
        await seed.up({ pool: stage.pool });
        const args = { ...BARE, disks: [{ volume: await stage.disk(), bus: "scsi" }] };
        await guest.up(args);
        const { name } = guest.outputs;
        const runBefore = await stage.host.virsh("domid", name);
        await guest.up({ ...args, cloudInit: seed.state.id });
        await seed.up({ pool: stage.pool, metaData: { "local-hostname": "b" } });
        assert.ok((await stage.host.virsh("domblklist", name)).includes(seed.outputs.path));
        assert.equal(await stage.host.virsh("domid", name), runBefore);
        await guest.destroy();
    });

    it("names a way out where the drive cannot be unplugged", async () => {
        const { seed, guest, drive } = await guestWithJammedTray("ide");
        const edit = () => seed.up({ pool: stage.pool, metaData: { "local-hostname": "b" } });
        await assert.rejects(edit(), /If the tray is stuck, shut ".*" down and start it again/);
        await stage.host.virsh("destroy", guest.outputs.name);
        await stage.host.virsh("start", guest.outputs.name, "--paused");
        await edit();
        assert.equal((await drive()).inserted.file, seed.outputs.path);
        await guest.destroy();
    });
});

describe("a disc that QEMU cannot open", () => {
    it("fails the update and leaves the guest its drive, into which undoing the edit puts the old disc", async () => {
        const stage = await guestStage();
        const [owner, guest] = [stage.domain(), stage.domain()];
        const [good, locked] = [await stage.disk(RAW), await stage.disk(RAW)];
        await owner.up({ ...BARE, disks: [{ volume: locked }] });
        const holding = (volume: string) => ({ ...BARE, disks: [{ volume, device: "cdrom", bus: "scsi" }] });
        await guest.up(holding(good));
        const drive = () => stage.host.virsh("qemu-monitor-command", guest.outputs.name, "--hmp", "info block");
        await assert.rejects(guest.up(holding(locked)), /could not switch disk sda: .*"write" lock/);
        assert.match(await drive(), /not inserted/);
        await guest.up(holding(good));
        assert.match(await drive(), new RegExp(`${good.split("/")[1]}.*tray closed`, "s"));
        for (const one of [guest, owner]) await one.destroy();
    });
});
