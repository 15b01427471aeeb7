/** Any edit of a network's entries, and a restart from any power state. `RUNS` multiplies the cases. */
import fc from "fast-check";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { Deployment } from "../../../providers/core/deployment";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { addNetwork, BARE, newSubnet } from "../../support/libvirt/guest-subjects";
import { needsRoot } from "../../support/libvirt/tiny-guest";
import { stackWith } from "../../support/histories/story";

const runs = (numRuns: number) => ({ seed: 1, numRuns: numRuns * Number(process.env.RUNS ?? 1), endOnFailure: true });

describe("edits of libvirt guests", () => {
    let stage: GuestStage;
    before(async () => (stage = await guestStage()));

    describe("on a network", () => {
        needsRoot();

        it("bring its entries from any state to any other, live", async () => {
            const [network, subnet] = [stage.network(), newSubnet()];
            const [address, name] = [
                fc.constantFrom(2, 3, 4).map((last) => `${subnet}.${last}`),
                fc.constantFrom("a", "b", "c"),
            ];
            const hosts = fc.uniqueArray(fc.record({ address, hostnames: fc.uniqueArray(name, { minLength: 1 }) }), {
                selector: (host) => host.address,
            });
            const order = <Item>(items: Item[]) => fc.shuffledSubarray(items, { minLength: 3 });
            const reservations = fc
                .tuple(order([2, 3, 4]), order([1, 2, 3]), order(["a", "b", "c"]), fc.nat(3))
                .map(([lasts, macs, names, count]) =>
                    lasts.slice(0, count).map((last, at) => ({
                        address: `${subnet}.${last}`,
                        mac: `52:54:00:00:00:0${macs[at]}`,
                        hostname: names[at],
                    })),
                );
            const args = { mode: "isolated", subnets: [`${subnet}.0/24`] };
            await network.up(args);
            const dnsmasq = (file: string) =>
                readFileSync(
                    path.join(stage.host.folder, "var/lib/dnsmasq", `${network.outputs.name}.${file}`),
                    "utf8",
                );
            const lines = (file: string) =>
                dnsmasq(file)
                    .split("\n")
                    .filter(Boolean)
                    .map((line) => line.trim().replace(/\s+/g, " "))
                    .sort();
            const property = fc.asyncProperty(hosts, reservations, async (hosts, reservations) => {
                await network.up({ ...args, dns: { hosts }, dhcp: { reservations } });
                assert.deepEqual(
                    lines("addnhosts"),
                    hosts.map((one) => [one.address, ...one.hostnames].join(" ")).sort(),
                );
                assert.deepEqual(
                    lines("hostsfile"),
                    reservations.map((one) => `${one.mac},${one.address},${one.hostname}`).sort(),
                );
            });
            const shared = (...lasts: number[]) =>
                lasts.map((last) => ({ address: `${subnet}.${last}`, hostnames: ["a"] }));
            await fc.assert(property, {
                ...runs(6),
                examples: [
                    [shared(2, 3, 4), []],
                    [shared(2, 4), []],
                ],
            });
        });

        it("let two guests swap their reserved addresses in one up @long", async () => {
            const subnet = await addNetwork(stage.host, "swap");
            const guests = [stage.domain(), stage.domain()];
            const at = (last: number) => ({
                ...BARE,
                running: false,
                interfaces: [{ network: "swap", addresses: [`${subnet}.${last}`] }],
            });
            async function up(...lasts: number[]) {
                const deployment = new Deployment(() => undefined);
                for (const guest of guests) guest.options.deployment = deployment;
                await Promise.all(guests.map((guest, which) => guest.up(at(lasts[which])))).finally(() =>
                    deployment.close(),
                );
            }
            await up(2, 3);
            await assert.rejects(up(3, 3), /reserves \S+ for \S+ already/);
            await up(2, 3);
            await up(3, 2);
            const entry = (which: number, last: number) =>
                `<host mac='${guests[which].outputs.macAddresses[0]}' ip='${subnet}.${last}'/>`;
            const held = (await stage.host.virsh("net-dumpxml", "swap")).match(/<host .*/g);
            assert.deepEqual(held.sort(), [entry(0, 3), entry(1, 2)].sort());
        });
    });

    it("restart it with the new hardware, from any power state @long", async () => {
        const guest = stage.domain();
        const panic = [
            { action: "append", path: "/domain", value: "<on_crash>preserve</on_crash>" },
            { action: "append", path: "/domain/devices", value: '<panic model="isa"/>' },
        ];
        const args = { ...BARE, name: "powered", machine: "pc", restart: "auto", xml: panic };
        const ways = {
            running: "domstate powered",
            paused: "suspend powered",
            saved: "managedsave powered",
            "saved while paused": "managedsave powered --paused",
            stopped: "destroy powered",
            crashed: "qemu-monitor-command powered --hmp 'o /b 0x505 1'",
        };
        await guest.up(args);
        let memory = 32;
        const property = fc.asyncProperty(
            fc.constantFrom(...Object.keys(ways)),
            fc.boolean(),
            async (state, refreshes) => {
                await stage.host.virsh(ways[state]);
                if (state === "crashed") assert.match(await stage.host.virsh("domstate", "powered"), /crashed/);
                if (refreshes) await guest.refresh();
                await guest.up({ ...args, memory: `${++memory}MiB` });
                const facts = await stage.host.virsh("dominfo", "powered");
                assert.match(
                    facts,
                    new RegExp(`State: +running\n[^]*Max memory: +${memory * 1024} KiB[^]*Managed save: +no`),
                );
                assert.equal(guest.outputs.restartRequired, false);
            },
        );
        await fc.assert(property, {
            ...runs(6),
            examples: ["paused", "saved", "saved while paused", "crashed"].map((state) => [state, false]),
        });
        await guest.destroy();
    });

    it("restart it for a new instance-id, and for no other first-boot data", async () => {
        const stack = await stackWith({ "libvirt:uri": stage.host.uri });
        const program = (metaData: object, restart = "auto") => `
            const cloudInit = new libvirt.CloudInitDisk("seed", { pool: "${stage.pool}", metaData: ${JSON.stringify(metaData)} });
            new libvirt.Domain("vm", { ...${JSON.stringify({ ...BARE, name: "seeded", restart })}, cloudInit });`;
        const run = () => stage.host.virsh("domid", "seeded");
        await stack.up(program({}));
        const first = await run();
        assert.deepEqual((await stack.up(program({ "local-hostname": "a" }))).steps, ["update seed"]);
        assert.match(
            (await stack.preview(program({ "instance-id": "b" }))).output,
            /will restart the guest, for "instance-id"/,
        );
        await stack.up();
        const second = await run();
        assert.notEqual(second, first);
        await stack.up(program({ "instance-id": "c" }, "never"));
        assert.deepEqual([await run(), stack.outputs("vm").restartRequired], [second, true]);
        await stack.destroy();
    });
});
