import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { getDomain, getNetwork } from "../../../providers/libvirt/functions/guests";
import { uniqueName, type Driver } from "../../support/driver";
import { equippedGuest } from "../../support/libvirt/equipped-guest";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { addNetwork, BARE, domainSubject, newSubnet, virshWith } from "../../support/libvirt/guest-subjects";
import { inGuest, needsRoot } from "../../support/libvirt/tiny-guest";
import { lifecycleSuite } from "../../support/lifecycle";
import { run, until } from "../../support/processes";
import { isRoot } from "../../support/tools/packages";

lifecycleSuite(domainSubject);

const STOPPED = { ...BARE, running: false };

describe("libvirt.Domain", () => {
    let stage: GuestStage;
    before(async () => (stage = await guestStage()));

    const bootOf = (guest: Driver) => stage.host.virsh("domid", "--domain", guest.outputs.name);
    const blockDevices = async (guest: Driver, ...flags: string[]) =>
        (await stage.host.list("domblklist", ...flags, guest.outputs.name)).map((line) => line.replace(/ +.*\//, " "));

    async function assertSettled(guest: Driver, args: object) {
        await guest.refresh();
        assert.equal(await guest.up(args), "same");
        assert.equal(guest.outputs.restartRequired, false);
        assert.doesNotMatch(guest.printed.join(), /warning/);
    }

    it("defines every input in a form that libvirt keeps as it is", async () => {
        const [guest, script] = [stage.domain(), stage.ignition()];
        await script.up({ pool: stage.pool, content: "#!/bin/sh\r\ntrue\r\n" });
        assert.equal(readFileSync(script.outputs.path, "utf8"), "#!/bin/sh\ntrue\n");
        const args = {
            ...STOPPED,
            description: "two\nlines",
            machine: "q35",
            cpu: { model: "Nehalem", topology: { sockets: 1, cores: 2, threads: 2 } },
            firmware: "efi",
            secureBoot: true,
            tpm: true,
            bootOrder: ["network", "hd"],
            kernel: "/boot/k",
            initrd: "/boot/i",
            cmdline: 'a="b c"',
            disks: [
                { volume: await stage.disk(), cache: "unsafe", discard: "unmap", serial: "root-1" },
                { file: "/srv/a.qcow2", bus: "scsi", wwn: "5000c50015ea71ad", readOnly: true },
                { block: "/dev/null", bus: "usb", shareable: true },
                { device: "cdrom" },
            ],
            combustion: script.state.id,
            interfaces: [
                { user: true, model: "e1000e", mac: "52:54:00:AB:00:01" },
                { macvtap: "eth9", macvtapMode: "vepa" },
            ],
            shares: [
                { source: "/srv/a", tag: "a", readOnly: true },
                ...(isRoot ? [{ source: "/srv/b", tag: "b", driver: "virtiofs" }] : []),
            ],
            consoles: [{ logFile: "/tmp/serial.log" }, { type: "virtio", logFile: "/tmp/virtio.log" }],
            graphics: { type: "vnc", port: 5977, password: "hush-now" },
            video: "virtio",
            hostDevices: [{ pci: "0A:00.1" }, { usb: "0403:6001" }],
            autostart: true,
            xml: [
                { action: "set", path: "/domain/clock/@offset", value: "localtime" },
                { action: "set", path: "//disk[1]/driver/@io", value: "threads" },
                {
                    action: "append",
                    path: "/domain",
                    value: '<qemu:commandline><qemu:arg value="-no-hpet"/></qemu:commandline>',
                },
                { action: "append", path: "/domain/devices", value: '<controller type="usb" model="nec-xhci"/>' },
                { action: "remove", path: "//rng" },
            ],
        };
        await guest.up(args);
        const xml = await stage.host.virsh("dumpxml", "--security-info", guest.outputs.name);
        for (const part of [
            ">4</vcpu>",
            "<entry name='opt/org.opensuse.combustion/script'",
            "<feature enabled='yes' name='secure-boot'/>",
            "type='qcow2' cache='unsafe' io='threads' discard='unmap'",
            "<wwn>5000c50015ea71ad</wwn>",
            "<target dev='sdc' bus='sata'/>",
            "<log file='/tmp/virtio.log' append='on'/>",
            "port='5977' autoport='no' listen='127.0.0.1' passwd='hush-now'",
            "<address domain='0x0000' bus='0x0a' slot='0x00' function='0x1'/>",
            "<product id='0x6001'/>",
            "<clock offset='localtime'/>",
            "<qemu:arg value='-no-hpet'/>",
            "model='nec-xhci'",
        ])
            assert.ok(xml.includes(part), `${part} is in ${xml}`);
        assert.doesNotMatch(xml, /<rng/);
        await assertSettled(guest, args);

        await guest.up({ ...args, description: "another" });
        const unstamped = (text: string) => text.replace(/stamp=".*"|<description>[^<]*/g, "");
        assert.equal(
            unstamped(await stage.host.virsh("dumpxml", "--security-info", guest.outputs.name)),
            unstamped(xml),
        );
        await guest.up(STOPPED);
        assert.doesNotMatch(
            await stage.host.virsh("dumpxml", guest.outputs.name),
            /<(disk|tpm|hostdev|graphics|qemu:)|'efi'/,
        );
        await guest.destroy();
    });

    it("starts with secure boot, a TPM, virtiofs and macvtap, and sees no change in how they run", async function () {
        if (!isRoot) this.skip();
        await run(...stage.host.inside("ip", "link", "add", "uplink", "up", "type", "bridge"));
        // SPICE does not listen even on loopback unless the host has another address.
        await run(...stage.host.inside("ip", "address", "add", "192.0.2.1/24", "dev", "uplink"));
        const guest = stage.domain();
        const args = {
            ...BARE,
            memory: "128MiB",
            cpu: { mode: "host-model" },
            firmware: "efi",
            secureBoot: true,
            tpm: true,
            disks: [{ volume: await stage.disk(), bus: "scsi", wwn: "5000c50015ea71ad", cache: "unsafe" }],
            interfaces: [{ macvtap: "uplink" }],
            shares: [{ source: stage.directory, tag: "pool", driver: "virtiofs" }],
            graphics: { type: "spice", password: "hush-now" },
        };
        await guest.up(args);
        assert.match(
            await stage.host.virsh("dumpxml", guest.outputs.name),
            /<loader .*secure='yes'[^]*'macvtap\d+'[^]*'tpm0'/,
        );
        await assertSettled(guest, args);
        await guest.up({ ...args, graphics: { type: "spice", password: "another" } });
        assert.equal(guest.outputs.restartRequired, true);
        await guest.destroy();
    });

    it("refuses XML that libvirt does not know, and says what it rewrote", async () => {
        const guest = stage.domain();
        const appending = (value: string) => ({ ...STOPPED, xml: [{ action: "append", path: "/domain", value }] });
        await assert.rejects(guest.up(appending("<turbo/>")), /failed to validate/);
        await assert.rejects(
            guest.up({ ...STOPPED, xml: [{ action: "remove", path: "//sound" }] }),
            /xml\[0\]: "\/\/sound" matches nothing/,
        );
        assert.equal(guest.state, undefined);
        const args = appending('<currentMemory unit="MiB">24</currentMemory>');
        await guest.up(args);
        assert.match(guest.printed.pop(), /libvirt rewrote or dropped "currentMemory\/@unit"/);
        await assertSettled(guest, args);
    });

    it("stays in state when it fails to start, and is finished by one up", async () => {
        const guest = stage.domain();
        await assert.rejects(
            guest.up({ ...BARE, disks: [{ file: "/no/such.img" }] }),
            /could not start it: .*\/no\/such.img.*kept in state/,
        );
        const { uuid, name } = guest.outputs;
        const volume = await stage.disk();
        assert.equal(await guest.up({ ...BARE, disks: [{ volume }] }), "update");
        assert.match(await stage.host.virsh("dominfo", name), new RegExp(`${uuid}\n.*\nState: +running`));
        await guest.destroy();
        assert.ok(stage.files().includes(path.basename(volume)), "its volume stays");
    });

    it("keeps its UUID, MACs, slots and NVRAM through an update, which waits for a boot", async () => {
        const guest = stage.domain();
        const args = {
            ...BARE,
            memory: "64MiB",
            firmware: "efi",
            interfaces: [{ user: true }],
            graphics: { type: "vnc" },
        };
        await guest.up(args);
        await assertSettled(guest, args);
        const { name } = guest.outputs;
        const identity = async () => {
            const xml = await stage.xmlOf(name);
            return [
                xml.text("uuid"),
                xml.text("os/nvram"),
                ...["mac/@address", "address/@bus"].map((at) => xml.text(`devices/interface/${at}`)),
            ];
        };
        const [before, boot] = [await identity(), await bootOf(guest)];
        const nvram = isRoot
            ? path.join(stage.host.folder, before[1].replace("/var/lib/libvirt", "var/lib"))
            : before[1];
        const { ino, birthtimeMs } = statSync(nvram);

        const { graphics, ...lacking } = args;
        for (const changed of [{ ...args, memory: "96MiB" }, lacking, { ...args, cpu: { model: "Nehalem" } }]) {
            await guest.up(changed);
            await guest.refresh();
            assert.deepEqual(
                [guest.outputs.restartRequired, await guest.preview(changed), await bootOf(guest)],
                [true, "same", boot],
            );
        }
        assert.match(guest.printed.join(), /these wait for its next boot: "memory"/);
        await guest.up(args);
        assert.equal(guest.outputs.restartRequired, false, "undoing the change needs no boot");

        await guest.up({ ...args, memory: "96MiB", restart: "auto", shutdownTimeout: "100ms" });
        assert.match(guest.printed.join(), /did not shut down within 100ms, and is forced off/);
        assert.deepEqual(
            [guest.outputs.restartRequired, (await stage.xmlOf(name)).number("memory")],
            [false, 96 * 1024],
        );
        assert.deepEqual(await identity(), before);
        assert.deepEqual([statSync(nvram).ino, statSync(nvram).birthtimeMs], [ino, birthtimeMs]);
        await guest.destroy();
        assert.equal(existsSync(nvram), false);
    });

    it("changes its boot disk under a running guest only if it may restart", async () => {
        const guest = stage.domain();
        const [old, fresh, data] = [await stage.disk(), await stage.disk(), await stage.disk()];
        const on = (...volumes: string[]) => ({ ...BARE, disks: volumes.map((volume) => ({ volume })) });
        await guest.up(on(old, data));
        await assert.rejects(guest.up(on(fresh, data)), /its boot disk cannot change while it runs/);
        await assert.rejects(guest.up(on(data, old)), /its boot disk cannot change while it runs/);
        assert.equal((await blockDevices(guest, "--inactive"))[0], `vda ${path.basename(old)}`);
        await guest.up({ ...on(fresh, data), restart: "auto" });
        assert.deepEqual(await blockDevices(guest), [`vda ${path.basename(fresh)}`, `vdb ${path.basename(data)}`]);
        await guest.destroy();
    });

    it("changes media live, and leaves a SATA disk for the next boot", async () => {
        const guest = stage.domain();
        const disc = await stage.disk({ size: "1MiB", format: "raw" });
        await guest.up({ ...BARE, disks: [{ device: "cdrom" }] });
        const boot = await bootOf(guest);
        await guest.up({ ...BARE, disks: [{ device: "cdrom", volume: disc }] });
        assert.deepEqual(
            [await blockDevices(guest), guest.outputs.restartRequired],
            [[`sda ${path.basename(disc)}`], false],
        );
        await guest.up({ ...BARE, disks: [{ device: "cdrom" }] });
        assert.match((await blockDevices(guest)).join(), /^sda +-$/);
        await guest.up({ ...BARE, disks: [{ device: "cdrom" }, { volume: disc, bus: "sata" }] });
        assert.deepEqual([guest.outputs.restartRequired, await bootOf(guest)], [true, boot]);
        await guest.destroy();
    });

    it("keeps a raw disk raw, whatever a guest writes into it", async () => {
        const [guest, volume] = [stage.domain(), await stage.disk({ size: "1MiB", format: "raw" })];
        await guest.up({ ...STOPPED, disks: [{ volume }] });
        await run("qemu-img", ["create", "-f", "qcow2", path.join(stage.directory, path.basename(volume)), "1G"]);
        await guest.up({ ...STOPPED, vcpus: 2, disks: [{ volume }] });
        assert.match(await stage.host.virsh("vol-dumpxml", "--pool", stage.pool, path.basename(volume)), /qcow2/);
        assert.equal((await stage.xmlOf(guest.outputs.name)).text("devices/disk/driver/@type"), "raw");
    });

    it("finds a volume by its bare name, unless two pools have one", async () => {
        const [guest, name, other] = [stage.domain(), uniqueName("bare"), uniqueName("pool")];
        const args = { ...STOPPED, disks: [{ volume: name }] };
        await assert.rejects(guest.up(args), /no active pool has a volume "bare-/);
        await stage.disk({ name, size: "1MiB" });
        await guest.up(args);
        assert.deepEqual(await blockDevices(guest), [`vda ${name}`]);
        writeFileSync(path.join(await stage.host.addPool(other), name), "x");
        await guest.refresh();
        await assert.rejects(guest.up(args), /each have a volume "bare-.*Give { pool, name }/);
        await guest.destroy();
    });

    it("repairs a disk that was added, a pause, and a lost definition", async () => {
        const guest = stage.domain();
        await guest.up(BARE);
        const { name } = guest.outputs;
        for (const mischief of [`attach-disk ${name} /srv/x.img vdz --config`, `suspend ${name}`, `undefine ${name}`]) {
            await stage.host.virsh(mischief);
            await guest.refresh();
            assert.equal(await guest.up(BARE), "update", mischief);
            assert.match(await stage.host.virsh("dominfo", name), /State: +running[^]*Persistent: +yes/);
        }
        assert.deepEqual([await blockDevices(guest, "--inactive"), guest.outputs.restartRequired], [[], false]);
        await guest.destroy();
    });

    it("adopts a running domain made by virsh without changing or restarting it", async () => {
        const [guest, name] = [stage.domain(), uniqueName("old")];
        const [root, data] = [await stage.disk(), await stage.disk()];
        const byVolume = (
            key: string,
            target: string,
        ) => `<disk type="volume"><driver name="qemu" type="qcow2" io="threads"/>
            <source pool="${stage.pool}" volume="${path.basename(key)}"/>${target}</disk>`;
        await virshWith(
            stage.host,
            "define",
            `<domain type="qemu"><name>${name}</name><metadata><x:note xmlns:x="urn:other">mine</x:note></metadata>
            <memory unit="MiB">48</memory><vcpu>2</vcpu><os><type machine="pc">hvm</type></os><clock offset="localtime"/><devices>
            ${byVolume(root, '<target dev="hda" bus="ide"/><boot order="1"/>')}${byVolume(data, '<target dev="vdf" bus="virtio"/>')}
            <disk type="file" device="cdrom"><target dev="hdc" bus="ide"/></disk><watchdog model="i6300esb"/>
            <interface type="user"><model type="e1000"/></interface><graphics type="vnc" passwd="theirs"/></devices></domain>`,
        );
        await stage.host.virsh(`start ${name}; autostart ${name}`);
        const snapshot = async () => [
            await stage.host.virsh("domid", name),
            (await stage.host.virsh("dumpxml", "--inactive", "--security-info", name)).replace(/ *<confirmed:.*\n/, ""),
        ];
        const before = await snapshot();
        const bare = { name, adopt: true, restart: "auto", shutdownTimeout: "0" };
        await assert.rejects(
            guest.up({ ...bare, disks: [{ volume: root }] }),
            /it has the disk vdf .* which the inputs would remove/,
        );
        const full = {
            ...bare,
            memory: "48MiB",
            vcpus: 2,
            disks: [{ volume: root }, { volume: data }],
            interfaces: [{ user: true }],
        };
        for (const args of [bare, full]) {
            await guest.up(args);
            await assertSettled(guest, args);
            assert.deepEqual(await snapshot(), before);
        }
        const { state, vcpus, autostart, disks } = await stage.ask(getDomain, { name });
        assert.deepEqual([state, vcpus, autostart, disks[0]], ["running", 2, true, { target: "hda", source: root }]);

        const later = stage.domain();
        await later.up({ ...full, memory: "64MiB" });
        assert.deepEqual(
            [later.outputs.restartRequired, await bootOf(later)],
            [true, before[0]],
            "adopting never restarts",
        );
        assert.match((await snapshot())[1], /<currentMemory unit='KiB'>65536[^]*<watchdog/);
        await later.destroy();
    });

    it("keeps odd names as text", async () => {
        const odd = `日本 é "b" 'c' <d> & e`;
        const [guest, seed, net] = [stage.domain(), stage.seed(), stage.network()];
        const source = path.join(stage.host.folder, odd);
        mkdirSync(source);
        await seed.up({ pool: stage.pool, name: `${odd}.iso`, userData: { hostname: odd } });
        if (isRoot) await net.up({ name: odd, subnets: [`${newSubnet()}.0/24`] });
        const args = {
            ...BARE,
            name: odd,
            description: odd,
            disks: [{ volume: await stage.disk({ name: odd, size: "1MiB" }) }],
            cloudInit: seed.state.id,
            interfaces: [isRoot ? { network: odd } : { user: true }],
            shares: [{ source, tag: odd }],
        };
        await guest.up(args);
        await assertSettled(guest, args);
        const xml = await stage.xmlOf(odd);
        const texts = ["name", "description", "devices/filesystem/target/@dir"].map((at) => xml.text(at));
        assert.deepEqual([...texts, path.basename(xml.text("devices/disk/source/@file"))], [odd, odd, odd, odd]);
        assert.equal((await guest.get(odd)).uuid, xml.text("uuid"));
        await assert.rejects(guest.up({ ...BARE, name: "日".repeat(7) }), /cuts a name after 20 bytes/);
        for (const resource of [guest, seed, net]) await resource.destroy();
    });
});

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

    it("gains an interface, whose static address is found by ARP and then by the agent @long", async () => {
        const [[first], leased] = [guest.outputs.macAddresses, guest.outputs.address];
        await change({ interfaces: [{ network: lan }, { network: other }] });
        await shows("cat /sys/class/net/eth1/address", guest.outputs.macAddresses[1]);
        const [address, unheard] = [`${subnets[1]}.7`, `${subnets[1]}.8`];
        await sh(`ip link set eth1 up; ip address add 169.254.7.7/16 dev eth1; ip address add ${address}/24 dev eth1`);
        // A bridge takes some seconds to forward from a new port.
        await shows(`ping -c 1 -W 1 ${subnets[1]}.1 > /dev/null; echo $?`, "0");
        const waiting = { interfaces: [{ network: lan }, { network: other, waitForAddress: true }] };
        if (await stage.host.virsh("domifaddr", "--source=arp", guest.outputs.name).catch(() => false)) {
            await change(waiting);
            assert.deepEqual(guest.outputs.addresses.slice(1), [address]);
        } else {
            console.log(
                "    (this libvirt cannot read this kernel's ARP table: only the message about that is checked)",
            );
            guest.options.timeouts = { update: 3000 };
            await assert.rejects(
                change({ ...waiting, addressSource: "arp" }),
                /has no address yet[^]*reading addresses by arp failed/,
            );
            guest.options.timeouts = undefined;
        }

        await inGuest(stage.host, leased, `ip address add ${unheard}/24 dev eth1; run-agent`);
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

    it("needs a boot to move to a newly reserved address @long", async () => {
        const { address } = guest.outputs;
        await change({ restart: "never", interfaces: [{ network: lan, addresses: [`${subnets[0]}.31`] }] });
        assert.deepEqual([guest.outputs.address, guest.outputs.restartRequired], [address, true]);
        await change({ restart: "auto" });
        assert.deepEqual([guest.outputs.addresses, guest.outputs.restartRequired], [[`${subnets[0]}.31`], false]);
        await guest.destroy();
    });
});
