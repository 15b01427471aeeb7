/** Debian 12 with its own cloud-init, sshd and guest agent, under emulation. */
import assert from "node:assert/strict";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { MINUTE, realClock } from "../../../providers/util/time";
import { stackWith } from "../../support/histories/story";
import { debianGuest } from "../../support/libvirt/debian-guest";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { addNetwork } from "../../support/libvirt/guest-subjects";
import { byAgent } from "../../support/libvirt/ready-subject";
import { newKey, privateHome, Sshd } from "../../support/libvirt/remote-ssh";

describe("a Debian guest", function () {
    this.timeout(45 * MINUTE);
    let stage: GuestStage, base: string;
    before(async () => {
        privateHome();
        stage = await guestStage();
        await addNetwork(stage.host, "lan");
        base = await stage.disk({ source: await debianGuest() });
    });

    /** A guest named `name`, as `web`, and whatever follows it. */
    function program(name: string, seed: object, domain: object, rest: string): string {
        const json = JSON.stringify;
        const machine = { name, type: "qemu", memory: "768MiB", interfaces: [{ network: "lan" }], ...domain };
        return `const pool = ${json(stage.pool)};
            const disk = new libvirt.Volume("disk", { pool, backingVolume: ${json(base)}, size: "2GiB" });
            const seed = new libvirt.CloudInitDisk("seed", { pool, ...${json(seed)} });
            const web = new libvirt.Domain("web", { ...${json(machine)}, disks: [{ volume: disk }], cloudInit: seed });
            ${rest}`;
    }
    const newStack = (config = {}) => stackWith({ "libvirt:uri": stage.host.uri, ...config }, { real: true });
    const CLOUD_INIT = `new libvirt.Ready("first-boot", { domain: web, cloudInit: true });`;

    it("is ready by its agent and by SSH, has a 9p share, and boots anew for a new instance-id", async () => {
        const [key, hypervisor] = [await newKey(), await Sshd.start(stage.host, "", { amongGuests: true })];
        const share = stage.source("share");
        mkdirSync(share);
        chmodSync(stage.source("."), 0o755);
        writeFileSync(`${share}/greeting`, "hello from the host");
        const userData = {
            users: [{ name: "admin", ssh_authorized_keys: [key.publicKey] }],
            mounts: [["host", "/mnt/host", "9p", "trans=virtio,version=9p2000.L", "0", "0"]],
            runcmd: ["cat /var/lib/cloud/data/instance-id >> /var/tmp/first-boots"],
        };
        const bySsh = {
            cloudInit: true,
            command: '[ $(id -un) = admin ] && grep "hello from the host" /mnt/host/greeting',
            ssh: { user: "admin", privateKey: key.text },
            connection: hypervisor.farConnection(),
        };
        const declaring = (id: string) =>
            program(
                "good",
                { userData, metaData: { "instance-id": id } },
                { restart: "auto", shares: [{ source: share, tag: "host" }] },
                `${CLOUD_INIT} new libvirt.Ready("login", { domain: web, ...${JSON.stringify(bySsh)} });`,
            );
        const sh = (script: string) => byAgent(stage.host, "good", script);
        const stack = await newStack();

        assert.doesNotMatch((await stack.up(declaring("one"))).output, /warning/);
        assert.equal(await sh("cat /var/tmp/first-boots; cloud-init status"), "one\nstatus: done");
        const hostKey = await sh("cat /etc/ssh/ssh_host_ed25519_key.pub");

        assert.match((await stack.preview(declaring("two"))).output, /will restart the guest, for "instance-id"/);
        await stack.up(declaring("two"));
        assert.equal(await sh("cat /var/tmp/first-boots"), "one\ntwo");
        assert.notEqual(await sh("cat /etc/ssh/ssh_host_ed25519_key.pub"), hostKey);
        await stack.destroy();
    });

    it("fails up with the error and the output of a failing runcmd", async () => {
        const userData = { password: "open sesame", runcmd: ["echo trying open sesame", "exit 7"] };
        const stack = await newStack();
        const { output } = await stack.refuses(
            /cloud-init has failed: .*scripts.user.*1 failures \(runcmd\)/,
            program("failing", { userData }, { shutdownTimeout: "0" }, CLOUD_INIT),
        );
        assert.match(output, /\| trying \[secret\]/);
        assert.match(await byAgent(stage.host, "failing", "cloud-init status"), /status: error/);
        await stack.destroy();
    });

    it("is ready only after the reboot that cloud-init asks for", async () => {
        const userData = { bootcmd: ["echo boot >> /var/tmp/boots"], power_state: { mode: "reboot" } };
        const stack = await newStack();
        await stack.up(program("rebooting", { userData }, { shutdownTimeout: "0" }, CLOUD_INIT));
        assert.equal(await byAgent(stage.host, "rebooting", "cat /var/tmp/boots"), "boot\nboot");
        await stack.destroy();
    });

    it("names the interface that a network config for ens3 leaves down", async () => {
        const seed = stage.seed();
        await seed.up({ pool: stage.pool, networkConfig: { version: 2, ethernets: { ens3: { dhcp4: true } } } });
        const disks = [{ volume: await stage.disk({ backingVolume: base }) }];
        const args = { type: "qemu", memory: "768MiB", shutdownTimeout: "0", disks, cloudInit: seed.state.id };
        const cause = /Likely cause: cloud-init has left its interface enp1s0 down/;
        // Time runs out as soon as a progress line has named the cause.
        const skipped = () => (cause.test(guest.printed.join()) ? 20 * MINUTE : 0);
        const clock = { ...realClock, now: () => realClock.now() + skipped() };
        const guest = stage.domain({ timeouts: { create: 20 * MINUTE }, clock });
        await assert.rejects(
            guest.up({ ...args, interfaces: [{ network: "lan" }], waitForAddress: true }),
            new RegExp(`${cause.source}.*\nIts console's last lines:\n {2}\\| `),
        );
        await guest.destroy();
    });
});
