import assert from "node:assert/strict";
import { ready } from "../../../providers/libvirt/resources/ready";
import { oncePerFile } from "../cleanup";
import { Driver } from "../driver";
import { until } from "../processes";
import type { Subject } from "../subject";
import type { Daemon } from "./daemon";
import { equippedGuest } from "./equipped-guest";
import { guestStage, type GuestStage } from "./guest-stage";
import { ways } from "./storage-subjects";

/** The output of a script in a guest, asked of its agent by `virsh`. */
export async function byAgent(host: Daemon, domain: string, script: string): Promise<string> {
    const ask = async (execute: string, args: object) =>
        JSON.parse(await host.virsh("qemu-agent-command", domain, JSON.stringify({ execute, arguments: args }))).return;
    const { pid } = await ask("guest-exec", { path: "/bin/sh", arg: ["-c", script], "capture-output": true });
    const status = await until("the script to end", () =>
        ask("guest-exec-status", { pid }).then((one) => one.exited && one),
    );
    return Buffer.from(status["out-data"] ?? "", "base64")
        .toString()
        .trim();
}

/** The arguments of a tiny guest whose first-boot script starts its agent. The name leaves room for the agent's socket. */
export async function guestWithAgent(stage: GuestStage, name: string, script = "run-agent") {
    const seed = stage.seed();
    await seed.up({ pool: stage.pool, userData: `#!/bin/sh\n${script}\n` });
    const disks = [{ volume: await stage.disk({ source: await equippedGuest() }) }];
    return {
        name,
        type: "qemu",
        memory: "256MiB",
        shutdownTimeout: "0",
        guestAgent: true,
        disks,
        cloudInit: seed.state.id,
    };
}

/** One guest for the tests of a file. It has only just been started. */
export const sharedGuest = oncePerFile(async () => {
    const stage = await guestStage();
    await stage.domain().up(await guestWithAgent(stage, "tiny"));
    return { stage, name: "tiny", sh: (script: string) => byAgent(stage.host, "tiny", script) };
});

export const readySubject: Subject = {
    definition: ready,
    lacks: ["replace", "drift", "vanish", "foreign"],
    async prepare(name) {
        const { stage, name: domain, sh } = await sharedGuest();
        const { connection } = stage.host;
        await new Driver(ready).up({ domain, command: "true", connection });
        const noting = (word: string) => ({ command: `echo ${word} > /${name}` });
        return {
            ...(await ways()),
            args: { domain, ...noting("first"), connection },
            instances: async () => [await stage.host.virsh("domuuid", domain)],
            verify: async ({ command }) => assert.equal(await sh(`cat /${name}`), command.split(" ")[1]),
            update: noting("second"),
            survivesDelete: true,
        };
    },
};
