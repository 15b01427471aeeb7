/** Reading volumes. Only an active pool that was refreshed in this run can show that one is absent. */
import { posix } from "node:path";
import type { Earlier } from "../../core/definition";
import { ConfirmedError, PassingError } from "../../util/errors";
import { Keyed } from "../../util/shared-read";
import type { Libvirt } from "../client/client";
import { Code, hasCode, unless } from "../client/rpc/errors";
import type { PoolHandle, VolumeHandle } from "../client/rpc/handles";
import * as volumes from "../client/rpc/volumes";
import { Xml } from "../xml";
import { viewOf, type PoolReading } from "./pool-view";
import { volumeKey, type VolumeName } from "./reference";

export interface VolumeReading {
    handle: VolumeHandle;
    path: string;
    /** What libvirt guesses from the first bytes. A guest can write any header into a raw disk. */
    format: string;
    capacity: number;
    allocation: number;
    /** The length of the file. */
    length: number;
    backingPath: string | undefined;
    isBlockDevice: boolean;
    /** When it was last written, as libvirt gives it. */
    modified?: string;
}

/** The pool is missing or stopped. Either way its files may well be there. */
export class BlindPoolError extends ConfirmedError {}

/** @param isAsKnown Lets a reading of a moment ago serve, if that holds no surprise. */
export async function activePool(
    libvirt: Libvirt,
    name: string,
    isAsKnown?: (pool: PoolReading) => boolean,
): Promise<PoolReading> {
    const view = Object.assign(viewOf(libvirt, name), { isInUse: true });
    const lately = isAsKnown && (await view.readLately());
    const pool = lately?.active && isAsKnown?.(lately) ? lately : await view.read();
    if (pool?.active) return pool;
    throw new BlindPoolError(
        pool
            ? `pool "${name}" is stopped, so its volumes cannot be seen. Is its disk mounted? Start it with \`virsh pool-start\``
            : `there is no pool "${name}", so its volumes cannot be seen. Check the name, or define the pool again`,
    );
}

const MOST_REMEMBERED = 10_000;

/** By document. Parsing is most of the cost of a reading, and the next reading seldom differs. */
const descriptions = new Keyed(describe, MOST_REMEMBERED);

/** As the daemon has it listed. Describing a volume opens its file, so one that was removed is not found. */
export async function describeVolume(
    libvirt: Libvirt,
    { pool, name }: Required<VolumeName>,
): Promise<VolumeReading | undefined> {
    // The daemon goes by the two names, so no look-up need come first.
    const volume = { pool, name, key: "" };
    const text = await unless(Code.noVolume, libvirt.call(volumes.xml, { volume, flags: 0 }));
    if (text === undefined) return undefined;
    const { key, ...description } = descriptions.for(text);
    return { handle: { pool, name, key }, ...description };
}

function describe(text: string): Omit<VolumeReading, "handle"> & { key: string } {
    const xml = Xml.parse(text);
    const key = xml.text("key") ?? "";
    const backing = xml.text("backingStore/path");
    const capacity = xml.number("capacity") ?? 0;
    return {
        key,
        path: xml.text("target/path") ?? key,
        format: xml.text("target/format/@type") ?? "raw",
        capacity,
        allocation: xml.number("allocation") ?? 0,
        length: xml.number("physical") ?? capacity,
        backingPath: backing?.startsWith("/") ? posix.normalize(backing) : backing,
        modified: xml.text("target/timestamps/mtime"),
        isBlockDevice: xml.text("@type") === "block",
    };
}

/** @param freshSince The moment of `performance.now()` after which the pool must have been refreshed. */
export async function readVolume(
    libvirt: Libvirt,
    pool: PoolHandle,
    name: string,
    freshSince = 0,
): Promise<VolumeReading | undefined> {
    try {
        await viewOf(libvirt, pool.name).freshSince(freshSince);
        return await describeVolume(libvirt, { pool: pool.name, name });
    } catch (error) {
        // The pool has stopped or gone since it was read. The next reading will say which.
        viewOf(libvirt, pool.name).forget();
        throw hasCode(error, Code.invalidOperation, Code.noPool) ? new PassingError(error.message) : error;
    }
}

/** A volume that must exist, such as one that another refers to. */
export async function requireVolume(libvirt: Libvirt, { pool, name }: Required<VolumeName>): Promise<VolumeReading> {
    const { handle } = await activePool(libvirt, pool);
    const volume =
        (await readVolume(libvirt, handle, name)) ?? (await readVolume(libvirt, handle, name, performance.now()));
    if (volume) return volume;
    throw new ConfirmedError(
        `pool "${pool}" has no volume "${name}". Check the name, and that the pool's disk is mounted. ` +
            "If it was deleted outside Pulumi, run `pulumi up --refresh`",
    );
}

/** `pool/name` of the volume at a path; the path itself if no active pool has it. */
export async function keyOfPath(libvirt: Libvirt, path: string): Promise<string> {
    const handle = await unless(Code.noVolume, libvirt.call(volumes.lookUpByPath, path));
    return handle ? volumeKey(handle) : path;
}

/** The format under which QEMU opens a volume. */
export function driverFormat(format: string): string {
    return ["iso", "none", "unknown"].includes(format) ? "raw" : format;
}

/** A reading for mocks. */
export function sampleVolume(
    { pool, name }: Required<VolumeName>,
    format: string,
    capacity: number,
    earlier?: Earlier,
): VolumeReading {
    const directory = earlier?.("libvirt:Pool", pool)?.path as string | undefined;
    const path = `${directory || `/var/lib/libvirt/images/${pool}`}/${name}`;
    const handle = { pool, name, key: path };
    return {
        handle,
        path,
        format,
        capacity,
        allocation: 0,
        length: capacity,
        backingPath: undefined,
        isBlockDevice: false,
    };
}
