import { posix } from "node:path";
import { Listed } from "../../core/inventory";
import { exactSize } from "../../util/size";
import { mapFewAtOnce } from "../../util/turns";
import type { Libvirt } from "../client/client";
import { EVERYTHING } from "../client/rpc/host";
import * as pools from "../client/rpc/pools";
import { readPool, viewOf, type PoolReading } from "../storage/pool-view";
import { liveSource, poolSource } from "../storage/pool-xml";
import { volumeKey } from "../storage/reference";
import { describeVolume, type VolumeReading } from "../storage/volumes";

export interface Storage {
    resources: Listed[];
    /** By path, and by `pool/name`. */
    volumes: Map<string, Listed>;
}

export async function listStorage(libvirt: Libvirt, notes: string[]): Promise<Storage> {
    const storage: Storage = { resources: [], volumes: new Map() };
    const readings = new Map<Listed, VolumeReading>();
    for (const name of (await libvirt.call(pools.listAll, EVERYTHING)).map((pool) => pool.name).sort()) {
        const reading = await readPool(libvirt, name);
        if (!reading?.active) {
            notes.push(`The pool "${name}" is left out: it is stopped, so its volumes cannot be seen`);
            continue;
        }
        const pool = listPool(reading, (await libvirt.call(pools.autostart, reading.handle)) === 1);
        storage.resources.push(pool);
        for (const seen of await volumesIn(libvirt, reading)) {
            const volume = listVolume(seen, pool);
            storage.resources.push(volume);
            storage.volumes.set(seen.path, volume).set(volumeKey(seen.handle), volume);
            readings.set(volume, seen);
        }
    }
    for (const [volume, { backingPath }] of readings) {
        const base = backingPath === undefined ? undefined : storage.volumes.get(backingPath);
        if (base) volume.args.backingVolume = base;
        else if (backingPath) volume.notes.push(`Its base, ${backingPath}, is in no active pool`);
    }
    return storage;
}

function listPool({ handle: { name }, type, path, xml }: PoolReading, autostart: boolean): Listed {
    const everyField = Object.fromEntries(Object.keys(poolSource.shape).map((key) => [key, undefined]));
    const given = Object.entries(liveSource(everyField, xml)).filter(([, value]) => [value ?? []].flat().length > 0);
    const source = type === "dir" ? undefined : Object.fromEntries(given);
    return new Listed("libvirt:Pool", name, { name, type, path, source, autostart }).with({ handles: [name] });
}

async function volumesIn(libvirt: Libvirt, { handle: pool }: PoolReading): Promise<VolumeReading[]> {
    await viewOf(libvirt, pool.name).freshSince();
    const handles = await libvirt.call(pools.listVolumes, { pool, ...EVERYTHING });
    const readings = await mapFewAtOnce(handles, (handle) => describeVolume(libvirt, handle));
    return readings
        .flatMap((reading) => (reading && reading.format !== "dir" ? [reading] : []))
        .sort((one, other) => one.handle.name.localeCompare(other.handle.name, "en", { numeric: true }));
}

function listVolume({ handle, format, capacity, isBlockDevice }: VolumeReading, pool: Listed): Listed {
    const { name } = handle;
    // A size would only have a lost image made again as an empty one.
    const size = format === "iso" || capacity === 0 ? undefined : exactSize(capacity);
    const args = { pool, name, format: format === "qcow2" || isBlockDevice ? undefined : format, size };
    return new Listed("libvirt:Volume", posix.parse(name).name, args).with({
        handles: [volumeKey(handle)],
        plain: volumeKey(handle),
    });
}
