import fc from "fast-check";
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { ConfirmedError } from "../../../providers/util/errors";
import { UNKNOWN } from "../../../providers/util/unknown";
import { cloudInitDisk } from "../../../providers/libvirt/resources/cloud-init-disk";
import { domain } from "../../../providers/libvirt/resources/domain";
import { isoImage } from "../../../providers/libvirt/first-boot/iso9660";
import { seedFiles, seedImage, userDataWarning } from "../../../providers/libvirt/first-boot/nocloud";
import { addressesOf } from "../../../providers/libvirt/guests/addresses";
import { planFor } from "../../../providers/libvirt/resources/domain/definition";
import { applyEdits, edit } from "../../../providers/libvirt/resources/domain/edits";
import { domainInputs } from "../../../providers/libvirt/resources/domain/inputs";
import { disksOf, macOf, nicsOf, targetOf } from "../../../providers/libvirt/guests/reading";
import { sampleSources } from "../../../providers/libvirt/resources/domain/sources";
import { ignition } from "../../../providers/libvirt/resources/ignition";
import { network } from "../../../providers/libvirt/resources/network";
import { networkChanges } from "../../../providers/libvirt/networks/entries";
import { networkInputs } from "../../../providers/libvirt/networks/inputs";
import { networkXml } from "../../../providers/libvirt/networks/layout";
import { Xml } from "../../../providers/libvirt/xml";
import { differences } from "../../../providers/libvirt/xml/tree";
import { scratchFolder } from "../../support/cleanup";
import { Driver } from "../../support/driver";
import { run } from "../../support/processes";

const SEEDED = { seed: 1, numRuns: 100 };

describe("the inputs of libvirt guests", () => {
    const [vm, net, file] = [{ memory: "1GiB" }, { subnets: ["10.0.0.0/24"] }, { pool: "p" }];
    const refusals = [
        [domain, { memory: 4096 }, /^memory: 4 KiB is too little to boot.*"4096MiB"/],
        [domain, {}, /^memory: is required/],
        [
            domain,
            { ...vm, vcpus: 3, cpu: { topology: { sockets: 1, cores: 2, threads: 2 } } },
            /makes 4 CPUs, but vcpus is 3/,
        ],
        [domain, { ...vm, secureBoot: true }, /^secureBoot: needs firmware/],
        [domain, { ...vm, cmdline: "quiet" }, /^cmdline: needs a kernel/],
        [domain, { ...vm, disks: [{ volume: UNKNOWN, file: "/a" }] }, /^disks\[0\]: needs exactly one/],
        [domain, { ...vm, disks: [{ file: "a.img" }] }, /^disks\[0\].file: must be an absolute path/],
        [domain, { ...vm, interfaces: [{ bridge: "br0", addresses: ["10.0.0.2"] }] }, /need a network/],
        [domain, { ...vm, interfaces: [{ network: "n", addresses: ["10.0.0.2/24"] }] }, /is not an IP address/],
        [domain, { ...vm, interfaces: [{ user: true, mac: "01:00:5e:00:00:01" }] }, /unicast/],
        [domain, { ...vm, waitForAddress: true }, /needs an interface/],
        [domain, { ...vm, shutdownTimeout: "60" }, /is not a duration/],
        [domain, { ...vm, xml: [{ action: "remove", path: "//[" }] }, /^xml\[0\].path: .* is not an XPath/],
        [
            domain,
            { ...vm, xml: [{ action: "append", path: "/domain", value: "<a>" }] },
            /^xml\[0\].value: .*not well-formed/,
        ],
        [
            domain,
            { ...vm, xml: [{ action: "append", path: "/*", value: "<a>".repeat(40) + "</a>".repeat(40) }] },
            /nested more than 32/,
        ],
        [network, {}, /^subnets: is required in nat mode/],
        [network, { subnets: ["10.0.0.0"] }, /is not like/],
        [network, { subnets: ["10.0.0.0/16", "10.0.3.0/24"] }, /^subnets\[1\]: overlaps/],
        [network, { ...net, mode: "bridge", bridge: "br0" }, /^subnets: cannot be set in bridge mode/],
        [network, { ...net, dhcp: { ranges: [{ start: "10.0.0.9", end: "10.0.0.2" }] } }, /ends before it starts/],
        [
            network,
            { ...net, dhcp: { reservations: [{ address: "10.0.1.2", hostname: "a" }] } },
            /in none of the subnets/,
        ],
        [network, { ...net, dnsmasqOptions: ["a\nb"] }, /must be one line/],
        [
            cloudInitDisk,
            { ...file, userData: "#cloud-config\npassword: s3cret\n\tx: 1" },
            /^userData: the YAML, line \d(?!.*s3cret)/,
        ],
        [cloudInitDisk, { ...file, networkConfig: "./network.yaml" }, /not a path/],
        [cloudInitDisk, { ...file, userData: "#cloud-config\na: 1\n---\nb: 2" }, /several YAML documents/],
        [ignition, { ...file, content: "variant: fcos\nversion: 1.5.0" }, /is Butane/],
        [ignition, { ...file, content: '{\n"s3cret": 1,\n}' }, /^content: is not valid JSON, at line 3$/],
        [ignition, { ...file, content: "./config.ign" }, /not a path/],
    ] as const;
    for (const [definition, args, message] of refusals) {
        it(`refuses ${JSON.stringify(args).slice(0, 90)}`, () =>
            assert.rejects(new Driver(definition).preview(args), { message }));
    }

    it("lets unknown values pass in a preview", async () => {
        const lists = {
            disks: [{ volume: UNKNOWN }],
            interfaces: [{ network: UNKNOWN }],
            xml: [{ action: "append", path: "/*", value: UNKNOWN }],
        };
        assert.equal(await new Driver(domain).preview({ memory: UNKNOWN, ...lists }), "create");
        assert.equal(await new Driver(cloudInitDisk).preview({ pool: UNKNOWN, userData: { a: UNKNOWN } }), "create");
    });
});

describe("a domain's document", () => {
    function documentFor(args: object, defined?: Xml, uuid = "u") {
        const want = { ...domainInputs.parse({ memory: "1GiB", ...args }), name: "vm" };
        return planFor({ want, sources: sampleSources(want), uuid, address: "a", defined, adopted: false }).edited;
    }
    const files = (names: string[]) => ({ disks: names.map((name) => ({ file: `/${name}` })) });

    it("keeps each disk's target as others come and go, with the boot disk first", () => {
        const names = fc.uniqueArray(fc.nat(40).map(String), { minLength: 1, maxLength: 30, size: "max" });
        fc.assert(
            fc.property(names, names, (before, after) => {
                const old = documentFor(files(before));
                const [was, now] = [old, documentFor(files(after), old)].map((xml) => disksOf(xml).map(targetOf));
                assert.deepEqual([now[0], new Set(now).size], ["vda", after.length]);
                for (const [at, name] of after.entries())
                    if (at > 0 && before.indexOf(name) > 0) assert.equal(now[at], was[before.indexOf(name)]);
            }),
            { ...SEEDED, numRuns: 30 },
        );
    });

    it("keeps each interface's MAC, and gives a rebuilt guest the MAC of its reserved address", () => {
        const on = (...names: string[]) => ({ interfaces: names.map((name) => ({ network: name })) });
        const old = documentFor(on("a", "b", "c"));
        const [a, , c] = nicsOf(old).map(macOf);
        assert.deepEqual(nicsOf(documentFor(on("c", "a"), old)).map(macOf), [c, a]);
        assert.equal(new Set(nicsOf(documentFor(on("a", "a", "b", "b", "c"), old)).map(macOf)).size, 5);

        const args = { interfaces: [{ network: "a", addresses: ["10.0.0.2"] }, { network: "a" }] };
        const [first, second] = ["one", "two"].map((uuid) => nicsOf(documentFor(args, undefined, uuid)).map(macOf));
        assert.deepEqual([first[0] === second[0], first[1] === second[1]], [true, false]);
    });

    it("offers an Ignition config to both Fedora CoreOS and Flatcar", () => {
        const names = documentFor({ ignition: "p/a" })
            .all("sysinfo/entry")
            .map((entry) => entry.text("@name"));
        assert.deepEqual(names, ["opt/com.coreos/config", "opt/org.flatcar-linux/config"]);
    });

    it("keeps the text of an edit as text, and its own identity", () => {
        const value = '</description><x a="&">';
        const set = (path: string) => ({ description: "d", xml: [{ action: "set", path, value }] });
        assert.equal(documentFor(set("/domain/description")).text("description"), value);
        assert.throws(() => documentFor(set("/domain/name")), /cannot change the name or the UUID/);
    });

    it("answers any edit with a document or an error of our own", () => {
        const pieces = (...parts: string[]) =>
            fc.array(fc.constantFrom(...parts), { maxLength: 5 }).map((all) => all.join(""));
        const anyEdit = fc.record({
            action: fc.constantFrom("set", "append", "remove"),
            path: pieces(
                "/",
                "//",
                "*",
                "@",
                "domain",
                "type",
                "/@",
                "..",
                "text()",
                "[1]",
                "[$x]",
                "[f()]",
                "q:",
                "1",
                "|",
                "namespace::",
            ),
            value: fc.option(pieces("<a/>", "<q:a/>", "<", "&", "x", "<!--", "-->"), { nil: undefined }),
        });
        let applied = 0;
        fc.assert(
            fc.property(anyEdit, (given) => {
                const { data } = edit.safeParse(given);
                if (!data) return;
                applied++;
                try {
                    applyEdits(documentFor({}), [data], false);
                } catch (error) {
                    assert.ok(error instanceof ConfirmedError, error);
                }
            }),
            { ...SEEDED, numRuns: 3000 },
        );
        assert.ok(applied > 20);
    });

    it("is compared without regard to order or additions", () => {
        const wanted = Xml.parse('<d><k t="a"/><k t="b"><n>1</n></k><m/></d>');
        assert.deepEqual(differences(wanted, Xml.parse('<d x="1"><m y="2"/><k t="b"><n>1</n></k><k t="a"/></d>')), []);
        assert.deepEqual(differences(wanted, Xml.parse('<d><k t="b"><n>2</n></k><k t="a"/></d>')), ["k/n", "m"]);
    });
});

describe("a guest's addresses", () => {
    const live = Xml.parse(`<domain><metadata><confirmed-boot:stale xmlns:confirmed-boot="x">
        <confirmed-boot:lease address="10.0.0.2" expires="100"/></confirmed-boot:stale></metadata>
        <devices><interface><mac address="m"/><source network="n"/></interface></devices></domain>`);
    const found = (leases: [string, number][], agent: string[], arp: string[]) => {
        const networks = new Map([
            ["n", { leases: leases.map(([address, expires]) => ({ mac: "m", address, expires })) }],
        ]);
        return addressesOf(
            live,
            networks as never,
            { agent: new Map([["m", agent]]), arp: new Map([["m", arp]]), failures: [] },
            "any",
        ).get("m");
    };

    it("are never a stale lease, nor its echo in the ARP table", () => {
        assert.deepEqual(found([["10.0.0.2", 100]], [], ["10.0.0.2"]), []);
        assert.deepEqual(found([["10.0.0.2", 107]], [], []), ["10.0.0.2"]);
    });

    it("come from the ARP table when nothing else knows one", () => {
        assert.deepEqual(found([], ["fe80::1"], ["10.0.0.9"]), ["10.0.0.9"]);
        assert.deepEqual(found([["10.0.0.3", 5]], [], ["10.0.0.9"]), ["10.0.0.3"]);
    });

    it("are never link-local, and IPv4 comes first", () => {
        assert.deepEqual(found([], ["fe80::1", "127.0.0.1"], ["169.254.0.9"]), []);
        assert.deepEqual(found([], ["fd00::2", "10.0.0.3"], []), ["10.0.0.3", "fd00::2"]);
    });
});

describe("a network's default DHCP range", () => {
    for (const [subnet, start, end] of [
        ["10.0.0.0/24", "10.0.0.2", "10.0.0.254"],
        ["10.0.0.254/24", "10.0.0.1", "10.0.0.253"],
        ["10.0.0.4/30", "10.0.0.6", "10.0.0.6"],
        ["10.0.0.0/8", "10.0.0.2", "10.0.255.254"],
        ["fd00::/64", "fd00::2", "fd00::fffe"],
    ]) {
        it(`of ${subnet} is ${start} to ${end}`, () => {
            const want = { ...networkInputs.parse({ subnets: [subnet] }), name: "n" };
            const changes = networkChanges(want, { defined: networkXml(want, "u") } as never, () => false);
            assert.deepEqual(
                changes.map(({ entry }) => entry.xml),
                [`<range start="${start}" end="${end}"/>`],
            );
        });
    }
});

describe("a cloud-init image", () => {
    it("is the same for the same data, however it was saved or ordered", () => {
        const clean = seedImage({ userData: "#cloud-config\na: 1\n", metaData: { a: 1, b: 2 } }, "i");
        assert.ok(
            clean.equals(seedImage({ userData: "\uFEFF#cloud-config\r\na: 1\r\n", metaData: { b: 2, a: 1 } }, "i")),
        );
        assert.ok(clean.equals(seedImage({ userData: { a: 1 }, metaData: "b: 2\r\na: 1" }, "i")));
    });

    it("quotes what cloud-init would not read as text, and sets no hostname", () => {
        assert.deepEqual(seedFiles({ userData: { a: "no", b: "0644", c: "52:54:00:12:34:56" } }, "i"), {
            "user-data": '#cloud-config\na: "no"\nb: "0644"\nc: "52:54:00:12:34:56"\n',
            "meta-data": "instance-id: i\n",
        });
    });

    it("keeps a config readable that has a comment or a marker above its header", () => {
        for (const userData of ["---\n#cloud-config\na: 1", "# mine\n\n#cloud-config\na: 1"])
            assert.equal(seedFiles({ userData }, "i")["user-data"], `#cloud-config\n${userData}`);
        const template = "## template: jinja\n#cloud-config\na: {{ v1.region }}";
        assert.equal(seedFiles({ userData: template }, "i")["user-data"], template);
    });

    it("warns of user data that cloud-init would ignore", () => {
        assert.match(userDataWarning({ userData: "hostname: a\n#cloud-config\n" }), /would ignore it/);
        assert.equal(userDataWarning({ userData: "\uFEFF\n#!/bin/sh\n" }), undefined);
    });

    it("gives another reader its label and each file back", async () => {
        const iso = path.join(scratchFolder(), "seed.iso");
        const text = fc
            .oneof(fc.constantFrom(0, 2047, 2048, 2049), fc.nat(9000))
            .map((length) => "0123456789".repeat(900).slice(0, length));
        const contents = fc.dictionary(fc.constantFrom("user-data", "meta-data", "network-config"), text, {
            minKeys: 1,
        });
        await fc.assert(
            fc.asyncProperty(contents, async (files) => {
                writeFileSync(
                    iso,
                    isoImage(
                        "cidata",
                        Object.fromEntries(Object.entries(files).map(([name, one]) => [name, Buffer.from(one)])),
                    ),
                );
                for (const [name, one] of Object.entries(files)) {
                    assert.equal(await run("isoinfo", ["-J", "-i", iso, "-x", `/${name}`]), one);
                    assert.equal(
                        await run("isoinfo", ["-i", iso, "-x", `/${name.toUpperCase().replace("-", "_")}.;1`]),
                        one,
                    );
                }
            }),
            { ...SEEDED, numRuns: 12 },
        );
        assert.match(await run("isoinfo", ["-d", "-i", iso]), /Volume id: cidata\n[^]*Joliet with UCS level 3/);
        assert.match(await run("isovfy", [iso]), /No errors found/);
    });
});
