/** How soon a lease is reported, and how many reads that takes while many guests wait. */
import assert from "node:assert/strict";
import { copyFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Deployment } from "../../providers/core/deployment";
import { guestStage, type GuestStage } from "../support/libvirt/guest-stage";
import { addNetwork, BARE } from "../support/libvirt/guest-subjects";
import { startProxy } from "../support/libvirt/proxy";
import { tinyGuest } from "../support/libvirt/tiny-guest";
import { until } from "../support/processes";
import { isRoot } from "../support/tools/packages";
import { report, seconds } from "./measure";

const BOOTS = 3;
const WAITING = 20;
const WINDOW = 5000;

/** Where dnsmasq's helper records the leases of a network. */
async function leaseFile({ host }: GuestStage, network: string): Promise<string> {
    const [, bridge] = /Bridge: +(\S+)/.exec(await host.virsh("net-info", network));
    return path.join(host.folder, "var/lib/dnsmasq", `${bridge}.status`);
}

async function realBoots(stage: GuestStage): Promise<void> {
    await addNetwork(stage.host, "boots");
    const { kernel, initrd, cmdline } = await tinyGuest();
    const [file, delays] = [await leaseFile(stage, "boots"), []];
    // QEMU's user cannot enter the tool cache.
    const copies = { kernel: stage.source("kernel"), initrd: stage.source("initrd") };
    copyFileSync(kernel, copies.kernel);
    copyFileSync(initrd, copies.initrd);
    for (let boot = 0; boot < BOOTS; boot++) {
        const guest = stage.domain();
        await guest.up({
            ...BARE,
            ...copies,
            cmdline,
            memory: "192MiB",
            interfaces: [{ network: "boots" }],
            waitForAddress: true,
            addressSource: "lease",
        });
        delays.push((Date.now() - statSync(file).mtimeMs) / 1000);
        await guest.destroy();
    }
    report(`from a lease to a finished create, the worst of ${BOOTS} boots`, Math.max(...delays), "s", { atMost: 0.5 });
}

/** Twenty emulated boots would measure the CPU. These guests boot nothing, and their leases are written for them. */
async function manyWaiting(stage: GuestStage): Promise<void> {
    const subnet = await addNetwork(stage.host, "many");
    const { wire, args } = await startProxy(stage.host);
    const deployment = new Deployment(() => undefined);
    const macs = Array.from({ length: WAITING }, (_, at) => `52:54:00:00:01:${10 + at}`);
    // Its boot ROM would ask for a lease.
    const xml = [{ action: "append", path: "//interface", value: '<rom enabled="no"/>' }];
    let finished = 0;
    const creates = macs.map((mac) =>
        stage
            .domain({ deployment })
            .up({ ...BARE, ...args, machine: "pc", xml, interfaces: [{ network: "many", mac }], waitForAddress: true }),
    );
    for (const create of creates) void create.then(() => finished++);
    await until("all to run", async () => (await stage.host.list("list", "--name")).length === WAITING, 100_000);
    await sleep(WINDOW);

    wire.arm();
    await sleep(WINDOW);
    assert.equal(finished, 0, "all are still waiting");
    const count = (name: string) => wire.requests.filter((request) => request.name === name).length;
    const [leases, polls] = [count("networks.leases"), count("domains.lookUp")];
    report(
        `lease reads for each poll, with ${WAITING} guests waiting`,
        leases / polls,
        "x",
        { atMost: 0.5 },
        `${leases} / ${polls}`,
    );

    const expires = Math.floor(Date.now() / 1000) + 3600;
    const file = await leaseFile(stage, "many");
    const written = macs.map((mac, at) => ({
        "ip-address": `${subnet}.${100 + at}`,
        "mac-address": mac,
        "expiry-time": expires,
    }));
    writeFileSync(`${file}.new`, JSON.stringify(written));
    renameSync(`${file}.new`, file);
    report(
        `from ${WAITING} leases at once to the last finished create`,
        await seconds(() => Promise.all(creates)),
        "s",
    );
    deployment.close();
}

export async function bench(): Promise<void> {
    if (!isRoot) return console.log("Only root can start a libvirt network: the address benchmarks are skipped.");
    const stage = await guestStage();
    await realBoots(stage);
    await manyWaiting(stage);
}
