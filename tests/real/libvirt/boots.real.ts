/** Small guests that take too long for `npm test`: failed boots, leases that change hands, and another architecture. */
import assert from "node:assert/strict";
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { Deployment } from "../../../providers/core/deployment";
import { stackWith } from "../../support/histories/story";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { addNetwork, BARE } from "../../support/libvirt/guest-subjects";
import { byAgent, guestWithAgent } from "../../support/libvirt/ready-subject";
import { tinyGuest } from "../../support/libvirt/tiny-guest";
import { until } from "../../support/processes";

describe("small guests", function () {
    this.timeout(600_000);
    let stage: GuestStage, subnet: string, direct: object;
    before(async () => {
        stage = await guestStage();
        subnet = await addNetwork(stage.host, "lan");
        const { kernel, initrd, cmdline } = await tinyGuest();
        // QEMU's user cannot enter the tool cache.
        const copy = (file: string, name: string) => (copyFileSync(file, stage.source(name)), stage.source(name));
        direct = { ...BARE, memory: "192MiB", kernel: copy(kernel, "kernel"), initrd: copy(initrd, "initrd"), cmdline };
    });

    async function assertFails(args: object, message: RegExp, create: number) {
        const guest = stage.domain({ timeouts: { create } });
        await assert.rejects(guest.up({ ...args, interfaces: [{ network: "lan" }], waitForAddress: true }), message);
        await guest.destroy();
    }

    it("say that a blank disk does not boot", async () => {
        await assertFails(
            { ...BARE, disks: [{ volume: await stage.disk() }] },
            /Likely cause: it has no bootable disk/,
            12_000,
        );
    });

    it("show a kernel's panic", async () => {
        const args = { ...direct, initrd: undefined, cmdline: "console=ttyS0 quiet" };
        await assertFails(
            args,
            /Likely cause: its kernel has panicked.*\nIts console's last lines:[^]*\| .*Kernel panic/,
            45_000,
        );
    });

    it("show Ignition's failure to a wait for readiness", async () => {
        const config = stage.ignition();
        await config.up({ pool: stage.pool, content: '{"ignition": {"version": "9.0.0"}}' });
        const guest = stage.domain();
        await guest.up({ ...(await guestWithAgent(stage, "ignited", "run-ignition")), ignition: config.state.id });
        await assert.rejects(
            stage.ready({ timeouts: { create: 90_000 } }).up({ domain: "ignited", command: "true" }),
            /does not answer yet. Likely cause: Ignition has failed[^]*\| .*unsupported config version/,
        );
        await guest.destroy();
    });

    it("are waited for again with a new boot disk or domain, and not for more memory or while stopped", async () => {
        const { disks, ...args } = await guestWithAgent(stage, "again");
        const stack = await stackWith({ "libvirt:uri": stage.host.uri });
        const program = (disk: string, more = {}) => `
            new libvirt.Ready("ready", { domain: "again", command: "echo >> /runs" });
            const volume = new libvirt.Volume("${disk}", { pool: "${stage.pool}", backingVolume: "${disks[0].volume}" });
            new libvirt.Domain("vm", { ...${JSON.stringify({ ...args, ...more })}, disks: [{ volume }] });`;
        const runs = () => byAgent(stage.host, "again", "wc -l < /runs");
        await stack.up(program("one", { running: false }));
        await stack.up(program("one"));
        assert.deepEqual((await stack.up(program("one", { memory: "300MiB" }))).steps, ["update vm"]);
        assert.equal(await runs(), "1");
        assert.ok((await stack.up(program("two", { restart: "auto" }))).steps.includes("update ready"));
        assert.equal(await runs(), "1");
        assert.match((await stack.up(undefined, { replace: "vm" })).steps.join(), /replace ready/);
        assert.equal(await runs(), "1");
        await stack.destroy();
    });

    it("swap their reserved addresses while they run", async () => {
        const deployment = new Deployment(() => undefined);
        const guests = [stage.domain({ deployment }), stage.domain({ deployment })];
        const at = (last: number) => ({
            ...direct,
            restart: "auto",
            waitForAddress: true,
            interfaces: [{ network: "lan", addresses: [`${subnet}.${last}`] }],
        });
        for (const lasts of [
            [2, 3],
            [3, 2],
        ])
            await Promise.all(guests.map((guest, which) => guest.up(at(lasts[which]))));
        for (const [which, last] of [3, 2].entries())
            assert.ok((await stage.host.virsh("domifaddr", guests[which].outputs.name)).includes(`${subnet}.${last}/`));
        await Promise.all(guests.map((guest) => guest.destroy()));
        deployment.close();
    });

    it("get UEFI on aarch64, under emulation", async () => {
        const [guest, logFile] = [stage.domain(), stage.source("arm.log")];
        writeFileSync(logFile, "");
        chmodSync(logFile, 0o666);
        const args = {
            ...BARE,
            architecture: "aarch64",
            memory: "256MiB",
            disks: [{ volume: await stage.disk() }],
            consoles: [{ logFile }],
        };
        await guest.up(args);
        await until(
            "the firmware to look for a system",
            () => /BdsDxe|UEFI/.test(readFileSync(logFile, "utf8")),
            300_000,
        );
        await guest.refresh();
        assert.equal(await guest.up(args), "same");
        assert.doesNotMatch(guest.printed.join(), /warning/);
        await guest.destroy();
    });
});
