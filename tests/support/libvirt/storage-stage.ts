import { readdirSync } from "node:fs";
import path from "node:path";
import { volume } from "../../../providers/libvirt/resources/volume";
import { scratchFolder } from "../cleanup";
import { Driver, uniqueName, type DriverOptions } from "../driver";
import { daemon } from "./daemon";

/** A new pool made by `virsh`, a folder for sources, and a way to declare volumes in the pool. */
export async function storageStage() {
    const host = await daemon();
    const pool = uniqueName("pool");
    const directory = await host.addPool(pool);
    const sources = scratchFolder("sources");
    return {
        host,
        pool,
        directory,
        files: () => readdirSync(directory).sort(),
        source: (name: string) => path.join(sources, name),
        volume: (options: DriverOptions = {}) =>
            new Driver(volume, { config: { "libvirt:uri": host.uri }, ...options }),
    };
}
