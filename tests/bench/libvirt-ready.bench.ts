/** How soon the end of cloud-init is reported, and what waiting guests cost. The tiny guest stands in for cloud-init. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Deployment } from "../../providers/core/deployment";
import { Driver } from "../support/driver";
import { ready } from "../../providers/libvirt/resources/ready";
import { BARE } from "../support/libvirt/guest-subjects";
import { sharedGuest } from "../support/libvirt/ready-subject";
import { report } from "./measure";

const ENDS = 5;
const WAITING = 20;
const WINDOW = 10_000;

const BEGIN = "mkdir -p /run/cloud-init; cd /run/cloud-init; rm -f result.json; echo {} > status.json";
const END = `echo '{"v1": {"errors": []}}' > /run/cloud-init/result.json`;

type Guest = Awaited<ReturnType<typeof sharedGuest>>;

/** From just before the request that ends cloud-init, so it errs on the slow side. */
async function delay({ stage, name, sh }: Guest, after: number): Promise<number> {
    await sh(BEGIN);
    const finished = stage
        .ready()
        .up({ domain: name, cloudInit: true })
        .then(() => performance.now());
    await sleep(after);
    const endedAt = performance.now();
    await sh(END);
    return ((await finished) - endedAt) / 1000;
}

/** The share of a core that this process takes, which is the provider's, in percent. */
async function costOfWaiting({ stage }: Guest, domains: string[], end: () => Promise<unknown>): Promise<number> {
    const deployment = new Deployment(() => undefined);
    const { connection } = stage.host;
    let ended = 0;
    const waits = domains.map((domain) =>
        new Driver(ready, { deployment }).up({ domain, cloudInit: true, connection }).finally(() => ended++),
    );
    const all = Promise.allSettled(waits);
    await sleep(WINDOW);
    const before = process.cpuUsage();
    await sleep(WINDOW);
    const { user, system } = process.cpuUsage(before);
    assert.equal(ended, 0, "all are still waiting");
    await end();
    await all;
    deployment.close();
    return (user + system) / 10 / WINDOW;
}

export async function bench(): Promise<void> {
    const guest = await sharedGuest();
    const { stage, name, sh } = guest;
    await stage.ready().up({ domain: name, command: "true" });
    const delays = [];
    for (let end = 0; end < ENDS; end++) delays.push(await delay(guest, 2000 + 130 * end));
    report(`from cloud-init's end to a finished Ready, the worst of ${ENDS}`, Math.max(...delays), "s", { atMost: 1 });

    // Twenty emulated boots would take the processor, so twenty waits share one guest. Its sleeps are made long.
    await sh(`${BEGIN}; rm /bin/sleep; printf '#!/bin/sh\\nexec busybox sleep 5' > /bin/sleep; chmod +x /bin/sleep`);
    const answering = await costOfWaiting(guest, Array(WAITING).fill(name), () => sh(END));
    report(`a core's share for ${WAITING} waits on cloud-init`, answering, "%", { atMost: 5 });

    const names = Array.from({ length: WAITING }, (_, at) => `silent-${at}`);
    for (const one of names) await stage.domain().up({ ...BARE, name: one, machine: "pc", guestAgent: true });
    const silent = await costOfWaiting(guest, names, () =>
        stage.host.virsh(names.map((one) => `destroy ${one}`).join("; ")),
    );
    report(`a core's share for ${WAITING} guests whose agents do not answer yet`, silent, "%", { atMost: 5 });
}
