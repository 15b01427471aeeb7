/** One guest that really boots, changed step by step while it runs. */
import assert from "node:assert/strict";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { getNetwork } from "../../../providers/libvirt/functions/guests";
import { uniqueName, type Driver } from "../../support/driver";
import { equippedGuest } from "../../support/libvirt/equipped-guest";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { addNetwork } from "../../support/libvirt/guest-subjects";
import { inGuest, needsRoot } from "../../support/libvirt/tiny-guest";
import { until } from "../../support/processes";

describe("a running libvirt guest", function () {
    this.timeout(300_000);
    needsRoot();
    const [lan, other] = [uniqueName("lan"), uniqueName("other")];
    let stage: GuestStage, guest: Driver, seed: Driver, args, subnets: string[], log: string;

    const sh = (command: string) => inGuest(stage.host, guest.outputs.addresses[0], command);
    const shows = (command: string, expected: string) =>
        until(`${command} to give ${expected}`, async () => (await sh(command)) === expected);
    const boots = () => readFileSync(log, "utf8").match(/instance-id/g).length;
    const change = (overrides: object) => guest.up((args = { ...args, ...overrides }));
    const seedWith = (hostname: string) => seed.up({ pool: stage.pool, userData: { hostname } });

    before(async () => {
        stage = await guestStage();
        subnets = [await addNetwork(stage.host, lan), await addNetwork(stage.host, other)];
        [guest, seed, log] = [stage.domain(), stage.seed(), path.join(stage.host.folder, "console.log")];
        await seedWith("first");
        writeFileSync(log, "");
        chmodSync(log, 0o666);
        await change({
            type: "qemu",
            memory: "256MiB",
            disks: [{ volume: await stage.disk({ source: await equippedGuest() }) }],
            cloudInit: seed.state.id,
            interfaces: [{ network: lan }],
            consoles: [{ logFile: log }],
            waitForAddress: true,
        });
    });

    it("has the address that was reported, which is its lease", async () => {
        assert.match(await sh("ip address show eth0"), new RegExp(`inet ${guest.outputs.address}/24`));
        const { leases } = await stage.ask(getNetwork, { name: lan });
        assert.deepEqual(
            leases.map(({ address, mac }) => [address, mac]),
            [[guest.outputs.address, guest.outputs.macAddresses[0]]],
        );
    });

    it("gets new cloud-init data under the same instance id, with a warning", async () => {
        const before = await sh("seed");
        assert.equal(await seedWith("second"), "update");
        await shows("seed", before.replace("first", "second"));
        assert.match(seed.printed.join(), /a guest that has booted ignores most new cloud-init data/);
        await guest.refresh();
        assert.equal(await guest.preview(args), "same");
    });

    it("gains a disk, sees it grow with its data intact, and loses another", async () => {
        const [root] = args.disks;
        const [spare, data] = [await stage.disk(), stage.volume()];
        await data.up({ pool: stage.pool, size: "8MiB" });
        await change({ disks: [root, { volume: spare }, { volume: data.state.id, serial: "data" }] });
        await shows("cat /sys/block/vdc/serial", "data");
        await sh("echo precious | dd of=/dev/vdc conv=fsync");
        await data.up({ pool: stage.pool, size: "16MiB" });
        await shows("blockdev --getsize64 /dev/vdc", String(16 * 2 ** 20));

        await change({ disks: [root, { volume: data.state.id, serial: "data" }] });
        assert.equal(
            await sh("echo 3 > /proc/sys/vm/drop_caches; echo /dev/vd?; head -c 8 /dev/vdc"),
            "/dev/vda /dev/vdc\nprecious",
        );
        assert.equal(guest.outputs.restartRequired, false);
    });

    it("gains an interface, whose static address is found by ARP and then by the agent", async () => {
        const [first] = guest.outputs.macAddresses;
        await change({ interfaces: [{ network: lan }, { network: other }] });
        await shows("cat /sys/class/net/eth1/address", guest.outputs.macAddresses[1]);
        const [address, unheard] = [`${subnets[1]}.7`, `${subnets[1]}.8`];
        await sh(
            `ip link set eth1 up; ip address add 169.254.7.7/16 dev eth1; ip address add ${address}/24 dev eth1; ping -c 1 ${subnets[1]}.1`,
        );
        const waiting = { interfaces: [{ network: lan }, { network: other, waitForAddress: true }] };
        if (await stage.host.virsh("domifaddr", "--source=arp", guest.outputs.name).catch(() => false)) {
            await change(waiting);
            assert.deepEqual(guest.outputs.addresses.slice(1), [address]);
        } else {
            console.log(
                "    (this libvirt cannot read this kernel's ARP table: only the message about that is checked)",
            );
            guest.options.timeouts = { update: 3000 };
            await assert.rejects(change(waiting), /has no address yet \(reading addresses by arp failed/);
            guest.options.timeouts = undefined;
        }

        await sh(`ip address add ${unheard}/24 dev eth1; run-agent`);
        await change({ addressSource: "agent" });
        assert.deepEqual(guest.outputs.addresses.slice(1), [address, unheard]);

        await change({ addressSource: "any", interfaces: [{ network: lan }] });
        assert.equal(await sh("killall qemu-ga; ls /sys/class/net"), "eth0\nlo");
        assert.deepEqual([guest.outputs.macAddresses, guest.outputs.restartRequired, boots()], [[first], false, 1]);
    });

    it("shuts down when asked, and is not taken for booted on its old lease", async () => {
        await change({ memory: "288MiB", restart: "auto" });
        assert.equal(boots(), 2, "it had booted when the address was reported");
        assert.match(readFileSync(log, "utf8"), /guest powers off/);
        assert.doesNotMatch(guest.printed.join(), /warning/);
    });

    it("needs a boot to move to a newly reserved address", async () => {
        const { address } = guest.outputs;
        await change({ restart: "never", interfaces: [{ network: lan, addresses: [`${subnets[0]}.31`] }] });
        assert.deepEqual([guest.outputs.address, guest.outputs.restartRequired], [address, true]);
        await change({ restart: "auto" });
        assert.deepEqual([guest.outputs.addresses, guest.outputs.restartRequired], [[`${subnets[0]}.31`], false]);
        await guest.destroy();
    });
});
