import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { getNetwork } from "../../../providers/libvirt/functions/guests";
import { uniqueName } from "../../support/driver";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { addNetwork, BARE, networkSubject, newSubnet, virshWith } from "../../support/libvirt/guest-subjects";
import { needsRoot } from "../../support/libvirt/tiny-guest";
import { lifecycleSuite } from "../../support/lifecycle";
import { run } from "../../support/processes";

describe("as root", () => {
    needsRoot();
    lifecycleSuite(networkSubject);
});

describe("libvirt.Network", () => {
    needsRoot();
    let stage: GuestStage;
    before(async () => (stage = await guestStage()));

    const ip = (...args: string[]) => run(...stage.host.inside("ip", ...args));
    const dnsmasq = (name: string, kind: string) =>
        readFileSync(path.join(stage.host.folder, "var/lib/dnsmasq", `${name}.${kind}`), "utf8");

    async function assertSettled(resource, args: object) {
        await resource.refresh();
        assert.equal(await resource.up(args), "same");
    }

    it("gives the host and dnsmasq all that is declared", async () => {
        const [net, v4] = [stage.network(), newSubnet()];
        const args = {
            mode: "route",
            subnets: [`${v4}.254/24`, "FD00:0:0:0150::/64"],
            bridge: "lab0",
            mtu: 1400,
            dhcp: {
                ranges: [
                    { start: `${v4}.10`, end: `${v4}.20` },
                    { start: "fd00:0:0:150::10", end: "fd00:0:0:150::20" },
                ],
                reservations: [
                    { mac: "52:54:00:AA:BB:CC", address: `${v4}.5`, hostname: "db" },
                    { address: "fd00:0:0:150::5", hostname: "db" },
                ],
            },
            dns: {
                domain: "lab.example",
                localOnly: true,
                hosts: [{ address: `${v4}.6`, hostnames: ["registry", "mirror"] }],
                forwarders: [{ address: "127.0.0.2", domain: "corp.example" }],
            },
            routes: [{ destination: "10.250.0.0/16", gateway: `${v4}.5` }],
            dnsmasqOptions: ['txt-record=note.lab.example,"<a & b>"'],
        };
        await net.up(args);
        const { name, bridge, gateways } = net.outputs;
        assert.deepEqual([bridge, gateways], ["lab0", [`${v4}.254`, "fd00:0:0:150::1"]]);
        assert.match(
            await ip("address", "show", "lab0"),
            new RegExp(`mtu 1400[^]*inet ${v4}.254/24[^]*inet6 fd00:0:0:150::1/64`),
        );
        assert.match(await ip("route"), new RegExp(`10.250.0.0/16 via ${v4}.5`));
        for (const line of [
            `dhcp-range=${v4}.10,${v4}.20`,
            "dhcp-range=fd00:0:0:150::10,fd00:0:0:150::20",
            "local=/lab.example/",
            "server=/corp.example/127.0.0.2",
            args.dnsmasqOptions[0],
        ])
            assert.ok(dnsmasq(name, "conf").includes(line), line);
        assert.equal(dnsmasq(name, "hostsfile"), `52:54:00:aa:bb:cc,${v4}.5,db\ndb,[fd00:0:0:150::5]\n`);
        assert.match(dnsmasq(name, "addnhosts"), /\.6\tregistry\tmirror/);
        await assertSettled(net, args);

        const plain = {
            mode: "open",
            subnets: [`${newSubnet()}.0/24`],
            dns: { enabled: false },
            dhcp: { enabled: false },
        };
        const { uuid } = net.outputs;
        assert.equal(await net.up(plain), "update");
        assert.equal(net.outputs.uuid, uuid);
        assert.doesNotMatch(
            await stage.host.virsh("net-dumpxml", name),
            /<(mtu|dhcp|route|host|domain|forwarder|dnsmasq)/,
        );
        await assertSettled(net, plain);
        await net.destroy();
    });

    it("attaches guests to a bridge of the host", async () => {
        await ip("link", "add", "br-host", "type", "bridge");
        const [net, guest] = [stage.network(), stage.domain()];
        await net.up({ mode: "bridge", bridge: "br-host" });
        const interfaces = [{ network: net.outputs.name }, { bridge: "br-host" }, { macvtap: "br-host" }];
        await ip("link", "set", "br-host", "up");
        await guest.up({ ...BARE, interfaces: interfaces.slice(0, 2) });
        assert.equal((await ip("-o", "link", "show", "master", "br-host")).trim().split("\n").length, 2);
        assert.equal(guest.outputs.restartRequired, false);
        await assertSettled(guest, { ...BARE, interfaces: interfaces.slice(0, 2) });
        await guest.up({ ...BARE, interfaces, running: false });
        assert.match(await stage.host.virsh("domiflist", guest.outputs.name), /direct +br-host/);
        await guest.destroy();
        await net.destroy();
        assert.match(await ip("link"), /br-host/);
    });

    it("never cuts off a running guest", async () => {
        const [net, guest, v4] = [stage.network(), stage.domain(), newSubnet()];
        const args = { subnets: [`${v4}.0/24`] };
        await net.up(args);
        const { name, bridge } = net.outputs;
        const guestArgs = { ...BARE, interfaces: [{ network: name, addresses: [`${v4}.31`] }] };
        await guest.up(guestArgs);
        const attached = () => ip("-o", "link", "show", "master", bridge).then((text) => /vnet\d+/.test(text));
        await assertSettled(net, args);

        const withEntries = {
            ...args,
            dhcp: {
                ranges: [{ start: `${v4}.100`, end: `${v4}.120` }],
                reservations: [{ mac: "52:54:00:00:00:02", address: `${v4}.2` }],
            },
            dns: { hosts: [{ address: `${v4}.3`, hostnames: ["nas"] }] },
        };
        await net.up(withEntries);
        assert.match(dnsmasq(name, "hostsfile"), /\.31\n.*\.2\n/);
        assert.match(dnsmasq(name, "addnhosts"), /nas/);
        assert.deepEqual([net.outputs.restartRequired, await attached()], [false, true]);

        const larger = { ...args, mtu: 9000 };
        await net.up(larger);
        assert.deepEqual([net.outputs.restartRequired, await attached()], [true, true]);
        assert.match(net.printed.join(), /the change to mtu needs a restart/);
        assert.match(dnsmasq(name, "hostsfile"), /^\S+\.31\n$/);
        assert.ok(dnsmasq(name, "conf").includes(`dhcp-range=${v4}.2,${v4}.254`));
        net.options.timeouts = { delete: 500 };
        await net.up(larger);
        await assert.rejects(net.destroy(), /the running guests "it-.*" are still attached/);

        await guest.up({ ...guestArgs, running: false });
        await net.refresh();
        await net.up(larger);
        assert.equal(net.outputs.restartRequired, false);
        assert.match(await ip("link", "show", bridge), /mtu 9000/);
        const { reservations, subnets } = await stage.ask(getNetwork, { name });
        assert.deepEqual([reservations.map(({ address }) => address), subnets], [[`${v4}.31`], args.subnets]);
        await guest.destroy();
        assert.equal(dnsmasq(name, "hostsfile"), "");
    });

    it("refuses a guest an address that is taken or out of reach", async () => {
        const name = uniqueName("lan");
        const v4 = await addNetwork(stage.host, name);
        const at = (address: string) => ({
            ...BARE,
            running: false,
            interfaces: [{ network: name, addresses: [address] }],
        });
        const [first, second] = [stage.domain(), stage.domain({ timeouts: { update: 500 } })];
        await first.up(at(`${v4}.5`));
        await assert.rejects(second.up(at("10.251.0.5")), /10.251.0.5 is in no subnet of network/);
        await assert.rejects(
            second.up(at(`${v4}.5`)),
            new RegExp(`reserves ${v4}.5 for ${first.outputs.macAddresses[0]}`),
        );
        await second.destroy();
        assert.match(await stage.host.virsh("net-dumpxml", name), new RegExp(`ip='${v4}.5'`));
    });

    it("loses the reservation of a deleted guest, even one that state never learnt of", async () => {
        const [guest, name] = [stage.domain(), uniqueName("lan")];
        const v4 = await addNetwork(stage.host, name);
        await guest.up({ ...BARE, running: false, interfaces: [{ network: name }] });
        const { state } = guest;
        await guest.up({ ...BARE, running: false, interfaces: [{ network: name, addresses: [`${v4}.5`] }] });
        guest.state = state;
        await guest.destroy();
        assert.doesNotMatch(await stage.host.virsh(`net-dumpxml ${name}; net-dumpxml --inactive ${name}`), /<host/);
    });

    it("adopts a network made by virsh only as it is, and keeps what no input covers", async () => {
        const [net, name, v4] = [stage.network(), uniqueName("old"), newSubnet()];
        const dhcp = `<dhcp><range start="${v4}.50" end="${v4}.60"/><host mac="52:54:00:00:00:09" ip="${v4}.9"/><bootp file="pxe"/></dhcp>`;
        const xml = `<network><name>${name}</name><forward/><mtu size="1300"/><portgroup name="a"/>
            <ip address="${v4}.1" netmask="255.255.255.0">${dhcp}</ip></network>`;
        await virshWith(stage.host, "net-define", xml);
        await stage.host.virsh("net-start", name);
        // A restart gives the bridge a new index. Its flags are left out: the kernel sets them a moment after the start.
        const links = async () => JSON.parse(await ip("-json", "link")).map((it) => [it.ifindex, it.ifname, it.mtu]);
        const snapshot = async () => [await stage.host.virsh("net-dumpxml", name), await links()];
        const before = await snapshot();
        const args = { name, subnets: [`${v4}.0/24`], adopt: true };
        await assert.rejects(net.up(args), /its mtu is 1300, which is not what is declared/);
        await net.up({ ...args, mtu: 1300 });
        assert.deepEqual(await snapshot(), before);

        await net.up({ ...args, dns: { domain: "new.example" } });
        assert.match(
            await stage.host.virsh("net-dumpxml", name),
            /new.example[^]*\.50'[^]*\.9'[^]*<bootp[^]*<portgroup/,
        );
    });
});
