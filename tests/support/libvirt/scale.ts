import type { StackOptions } from "../engine";
import { Daemon } from "./daemon";

export async function scaleProgram(count: number): Promise<StackOptions & { neededCalls: object }> {
    const host = await Daemon.start();
    await host.addPool("bench");
    const forEach = (command: string) => () =>
        host.virsh(Array.from({ length: count }, (_, at) => command.replace("NAME", `v${at}`)).join(";"));
    return {
        config: { "libvirt:uri": host.uri },
        program: `for (let at = 0; at < ${count}; at++) new libvirt.Volume("v" + at, { pool: "bench", size: "1GiB", format: "raw" });`,
        neededCalls: {
            up: forEach("vol-create-as bench NAME 1G --allocation 0 --format raw"),
            refresh: forEach("vol-dumpxml --pool bench NAME"),
            destroy: forEach("vol-delete --pool bench NAME"),
        },
    };
}
