import type { StackOptions } from "../engine";
import { Daemon } from "./daemon";

export async function scaleProgram(count: number): Promise<StackOptions> {
    const host = await Daemon.start();
    await host.addPool("bench");
    return {
        config: { "libvirt:uri": host.uri },
        program: `for (let at = 0; at < ${count}; at++) new libvirt.Volume("v" + at, { pool: "bench", size: "1GiB", format: "raw" });`,
    };
}
