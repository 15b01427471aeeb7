import assert from "node:assert/strict";
import assert from "node:assert/strict";
import { getHostDevices } from "../../../providers/libvirt/functions/host-devices";
import type * as libvirt from "../../../sdk/libvirt";
import { guestStage } from "../../support/libvirt/guest-stage";
import { MiB } from "../../support/libvirt/images";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";

describe("libvirt's getX functions", () => {
    let stage, host, pool;
    beforeEach(async () => ({ host, pool } = stage = await guestStage()));

    it("is read by getPool, getVolume and getHost, in a program that then ends by itself", async () => {
        await host.virsh("vol-create-as", pool, "theirs", "3M", "--format", "qcow2");
        const program = `const { getHost, getPool, getVolume } = require("pulumi-confirmed/libvirt");
            const missing = getVolume({ pool: "${pool}", name: "nothing" }).catch((error) => error.message);
            Promise.all([getHost(), getPool({ name: "${pool}" }), getVolume({ pool: "${pool}", name: "theirs" }), missing])
                .then((all) => console.log(JSON.stringify(all)));`;
        const printed = await run(process.execPath, ["-e", program], {
            cwd: ROOT,
            env: { LIBVIRT_DEFAULT_URI: host.uri },
        });
        const [machine, found, volume, missing]: [libvirt.HostInfo, libvirt.PoolInfo, libvirt.VolumeInfo, string] =
            JSON.parse(printed);
        const facts = await host.virsh("nodeinfo; version --daemon");
        for (const fact of [
            `CPU\\(s\\): +${machine.cpus}\n`,
            `${machine.memory / 1024} KiB`,
            `daemon: ${machine.libvirtVersion}`,
            `QEMU ${machine.hypervisorVersion}`,
        ]) {
            assert.match(facts, new RegExp(fact));
        }
        assert.deepEqual(
            [found.uuid, found.path, found.volumes],
            [await host.virsh("pool-uuid", pool), stage.directory, ["theirs"]],
        );
        assert.deepEqual([volume.format, volume.capacity], ["qcow2", 3 * MiB]);
        assert.match(missing, /has no volume "nothing"/);
    });

    it("lists the host's devices as virsh does", async () => {
        const { devices } = await stage.ask(getHostDevices, { type: "net" });
        assert.deepEqual(
            devices.map(({ name }) => name),
            (await stage.host.list("nodedev-list", "--cap", "net")).sort(),
        );
        assert.ok(devices.some(({ device }) => device === "lo"));
        const all = (await stage.ask(getHostDevices, {})).devices;
        const pci = all.filter(({ type }) => type === "pci").map((one) => `pci_${one.pci.replace(/[:.]/g, "_")}`);
        assert.deepEqual(pci, (await stage.host.list("nodedev-list", "--cap", "pci")).sort());
    });
});
