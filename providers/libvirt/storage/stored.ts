/** What all resources that are a volume have in common: how they are known, read, made and removed. */
import { posix } from "node:path";
import type { Attempt, Shape, View } from "../../core/attempt";
import type { Stored } from "../../core/fields";
import { discards } from "../../core/harm";
import { act, failed, type Act, type Failed } from "../../core/verdict";
import { ConfirmedError, PassingError } from "../../util/errors";
import { formatSize } from "../../util/size";
import { SECOND } from "../../util/time";
import type { Libvirt } from "../client/client";
import { Code, ConnectionLostError, unless } from "../client/rpc/errors";
import type { VolumeHandle } from "../client/rpc/handles";
import { EVERYTHING } from "../client/rpc/host";
import * as pools from "../client/rpc/pools";
import * as volumes from "../client/rpc/volumes";
import { intents } from "../identity/intents";
import { naming } from "../identity/naming";
import { system } from "../system";
import { element, textElement, type Child } from "../xml";
import { holdsFiles, unlessBusy, viewOf, type PoolReading } from "./pool-view";
import { parseVolumeKey, volumeKey } from "./reference";
import { forgetBase, usersOf } from "./users";
import { activePool, BlindPoolError, readVolume, type VolumeReading } from "./volumes";

export interface StoredVolume extends Shape {
    want: { pool: string; name: string };
    seen: VolumeReading;
    atRemoval: { users: string[] };
    outputs: { name: string; path: string };
    client: Libvirt;
    /** `poolType` only for a pool that holds no files. */
    memo: { poolUuid: string; poolPath: string; poolCapacity: number; poolType: string };
    notes: {
        /** The moment after which the pool must have been refreshed for any reading to count. */
        freshSince: number;
        /** The same, for a reading to prove absence. */
        absentSince: number;
        /** Whether this operation has made the volume whole; false from the moment that it was there. */
        whole: boolean;
        /** How many uploads have ended with the connection. */
        uploadsCut: number;
    };
}

/** For a pool that the program names in a way that the engine could not order. */
const POOL_GRACE = 10 * SECOND;
/** For users whose own deletes the engine could not order before this one. */
const USERS_GRACE = 3 * SECOND;
/** libvirt 11 crashes when an upload fills its pool, and would at every further try. */
const MOST_UPLOADS_CUT = 3;

async function poolOf(
    libvirt: Libvirt,
    want: StoredVolume["want"],
    { before, elapsed, memo }: Attempt<StoredVolume>,
): Promise<PoolReading> {
    const isAsKnown = ({ handle, path }: PoolReading) => handle.uuid === memo.poolUuid && path === memo.poolPath;
    const reading = activePool(libvirt, want.pool, memo.poolUuid === undefined ? undefined : isAsKnown);
    const pool = await reading.catch((error: unknown) => {
        const mayCome = error instanceof BlindPoolError && !before && elapsed < POOL_GRACE;
        throw mayCome ? new PassingError(error.message) : error;
    });
    if (memo.poolPath !== undefined && memo.poolPath !== pool.path) {
        throw new ConfirmedError(
            `it was made in ${memo.poolPath}, but pool "${want.pool}" is now at ${pool.path}, so it cannot be seen`,
        );
    }
    Object.assign(memo, { poolUuid: pool.handle.uuid, poolPath: pool.path });
    if (!holdsFiles(pool.type)) memo.poolType = pool.type;
    return pool;
}

/** A mount point without its disk is a pool like any other, but an empty one, and of another size. */
async function requireSameDisk(
    libvirt: Libvirt,
    want: StoredVolume["want"],
    attempt: Attempt<StoredVolume>,
): Promise<void> {
    const was = attempt.memo.poolCapacity;
    if (!was) return;
    const { xml, handle: pool, path } = await poolOf(libvirt, want, attempt);
    const is = xml.number("capacity") ?? 0;
    if (Math.abs(is - was) <= was / 10 || (await libvirt.call(pools.listVolumes, { pool, ...EVERYTHING })).length > 0)
        return;
    throw new ConfirmedError(
        `${path} is empty, and on a disk of ${formatSize(is)}, where the volume was on one of ${formatSize(was)}. Is ` +
            "its disk mounted? If the volume is lost for good, forget it with `pulumi state delete`",
    );
}

export async function observeStored(
    libvirt: Libvirt,
    want: StoredVolume["want"],
    attempt: Attempt<StoredVolume>,
): Promise<StoredVolume["seen"] | undefined> {
    const { before, notes } = attempt;
    const pool = await poolOf(libvirt, want, attempt);
    const { handle } = pool;
    // A create need not refresh: libvirt refuses to create over a file that it has not listed.
    notes.absentSince ??= before ? performance.now() : 0;
    const volume =
        (await readVolume(libvirt, handle, want.name, notes.freshSince)) ??
        (notes.absentSince ? await readVolume(libvirt, handle, want.name, notes.absentSince) : undefined);
    if (volume && posix.dirname(volume.path) !== pool.path) {
        // The pool's reading may be a moment old, and its name another pool's by now.
        viewOf(libvirt, want.pool).forget();
        await poolOf(libvirt, want, attempt);
    }
    if (volume) attempt.memo.poolCapacity = pool.xml.number("capacity");
    else await requireSameDisk(libvirt, want, attempt);
    return volume;
}

export async function removeVolume(
    libvirt: Libvirt,
    volume: VolumeHandle,
    { notes }: Attempt<StoredVolume>,
): Promise<void> {
    let needsRefresh = true;
    try {
        const removing = libvirt.call(volumes.remove, { volume, flags: 0 }).then(() => true);
        const isUnlinked = await unlessBusy(libvirt, volume.pool, unless(Code.noVolume, removing));
        // The daemon answers with the result of its `unlink`. Reading all volumes again after each would be quadratic.
        if (isUnlinked)
            needsRefresh = await viewOf(libvirt, volume.pool)
                .isSmall()
                .catch(() => true);
    } finally {
        notes.absentSince = needsRefresh ? performance.now() : 0;
    }
}

/** Removes a volume that we began and did not finish. It would look like a good one, so it is never kept. */
export function clearAway({ handle }: VolumeReading): Act<StoredVolume> {
    const harm = discards("remove an unfinished volume", { isLeftover: true });
    return act("remove the unfinished volume", (libvirt, attempt) => removeVolume(libvirt, handle, attempt), {
        harm,
        repeatAfter: 0,
        maxRuns: 20,
    });
}

export interface NewVolume {
    capacity: number;
    /** Left out in pools of block devices. */
    format?: string;
    /** Further children of `<target>` and of `<volume>`. */
    target?: Child;
    more?: Child;
    copyOf?: VolumeHandle;
    /** Writes its content. If that fails, the volume is removed. */
    fill?: (volume: VolumeHandle) => Promise<void>;
}

/** Makes a volume whole, or leaves `notes.whole` false. */
export async function makeVolume(
    libvirt: Libvirt,
    pool: PoolReading,
    name: string,
    layout: NewVolume,
    attempt: Attempt<StoredVolume>,
): Promise<void> {
    const { notes } = attempt;
    const { uploadsCut = 0 } = notes;
    if (uploadsCut >= MOST_UPLOADS_CUT)
        throw new ConfirmedError(
            `the connection to libvirt was lost in each of ${uploadsCut} uploads. Is the pool full? The daemon may crash then`,
        );
    const volume = await attempt.create(() =>
        create(libvirt, pool, name, layout).then(
            (made) => ((notes.whole = false), made),
            // It may have been refused for a file that the daemon has not listed.
            (error: Error) => ((notes.freshSince = performance.now()), Promise.reject(error)),
        ),
    );
    try {
        await layout.fill?.(volume);
    } catch (error) {
        if (error instanceof ConnectionLostError) notes.uploadsCut = uploadsCut + 1;
        await removeVolume(libvirt, volume, attempt).catch(() => undefined);
        throw error;
    }
    // Only a refresh makes libvirt look at what was uploaded.
    if (layout.fill) notes.freshSince = performance.now();
    notes.whole = true;
}

function create(
    libvirt: Libvirt,
    { handle: pool, type }: PoolReading,
    name: string,
    layout: NewVolume,
): Promise<VolumeHandle> {
    const { xml } = element(
        "volume",
        {},
        textElement("name", name),
        textElement("capacity", layout.capacity),
        // Files stay sparse. For LVM the same would mean a snapshot that breaks when it fills.
        type !== "logical" && textElement("allocation", 0),
        element("target", {}, layout.format !== undefined && element("format", { type: layout.format }), layout.target),
        layout.more,
    );
    const creating = layout.copyOf
        ? unlessBusy(libvirt, pool.name, libvirt.call(volumes.copy, { pool, xml, from: layout.copyOf, flags: 0 }))
        : viewOf(libvirt, pool.name).whileCreating(() => libvirt.call(volumes.create, { pool, xml, flags: 0 }));
    return creating.finally(() => forgetBase(libvirt, volumeKey({ pool: pool.name, name })));
}

/** The parts of a definition that are the same for every kind of volume. */
export const stored = {
    system,
    identity: {
        naming,
        key: volumeKey,
        locate: parseVolumeKey,
        place: (_: unknown, { outputs }: Stored<{ path: string }>) => outputs.path,
    },
    recovery: {
        intents,
        stillNeeded: async (libvirt: Libvirt, want: StoredVolume["want"], { before }: View<StoredVolume>) =>
            (await usersOf(libvirt, before?.outputs.path ?? "", volumeKey(want))).length > 0,
        disposableUntilConfirmed: true,
    },
    removal: {
        async observe(libvirt: Libvirt, want: StoredVolume["want"], attempt: Attempt<StoredVolume>) {
            const volume = await observeStored(libvirt, want, attempt);
            return volume && { ...volume, users: await usersOf(libvirt, volume.path, volumeKey(want)) };
        },
        judge(
            _want: unknown,
            { handle, users }: VolumeReading & StoredVolume["atRemoval"],
        ): Act<StoredVolume> | Failed {
            if (users.length === 0)
                return act("delete it", (libvirt, attempt) => removeVolume(libvirt, handle, attempt), {
                    harm: discards("delete its file"),
                });
            return failed(`it is still used by ${users.join(" and ")}. Remove or change that first`, {
                grace: USERS_GRACE,
            });
        },
    },
};
