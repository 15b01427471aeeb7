/** What all resources that are a volume have in common: how they are known, read, made and removed. */
import type { Attempt, Shape, View } from "../../core/attempt";
import { act, failed, type Act, type Failed } from "../../core/verdict";
import { ConfirmedError, NameTakenError, PassingError } from "../../util/errors";
import { SECOND } from "../../util/time";
import type { Libvirt } from "../client/client";
import { Code, LibvirtError, unless } from "../client/rpc/errors";
import type { VolumeHandle } from "../client/rpc/handles";
import * as volumes from "../client/rpc/volumes";
import { intents } from "../identity/intents";
import { naming } from "../identity/naming";
import { system } from "../system";
import { element, textElement, type Child } from "../xml";
import { viewOf, type PoolReading } from "./pool-view";
import { parseVolumeKey, volumeKey } from "./reference";
import { forgetBase, usersOf } from "./users";
import { activePool, BlindPoolError, readVolume, type VolumeReading } from "./volumes";

export interface StoredVolume extends Shape {
    want: { pool: string; name: string };
    seen: VolumeReading;
    atRemoval: { users: string[] };
    outputs: { name: string; path: string };
    client: Libvirt;
    memo: { poolUuid: string; poolPath: string };
    notes: {
        /** The moment after which the pool must have been refreshed for any reading to count. */
        freshSince: number;
        /** The same, for a reading to prove absence. */
        absentSince: number;
        /** Whether this operation has made the volume whole; false from the moment it began to. */
        whole: boolean;
    };
}

/** For a pool that the program names in a way that the engine could not order. */
const POOL_GRACE = 10 * SECOND;
/** For users whose own deletes the engine could not order before this one. */
const USERS_GRACE = 3 * SECOND;

async function poolOf(
    libvirt: Libvirt,
    want: StoredVolume["want"],
    { before, elapsed, memo }: Attempt<StoredVolume>,
): Promise<PoolReading> {
    const pool = await activePool(libvirt, want.pool).catch((error: unknown) => {
        const mayCome = error instanceof BlindPoolError && !before && elapsed < POOL_GRACE;
        throw mayCome ? new PassingError(error.message) : error;
    });
    if (memo.poolPath !== undefined && memo.poolPath !== pool.path) {
        throw new ConfirmedError(
            `it was made in ${memo.poolPath}, but pool "${want.pool}" is now at ${pool.path}, so it cannot be seen`,
        );
    }
    Object.assign(memo, { poolUuid: pool.handle.uuid, poolPath: pool.path });
    return pool;
}

export async function observeStored(
    libvirt: Libvirt,
    want: StoredVolume["want"],
    attempt: Attempt<StoredVolume>,
): Promise<StoredVolume["seen"] | undefined> {
    const { before, notes } = attempt;
    const { handle } = await poolOf(libvirt, want, attempt);
    // A create need not refresh: libvirt refuses to create over a file that it has not listed.
    notes.absentSince ??= before ? performance.now() : 0;
    return (
        (await readVolume(libvirt, handle, want.name, notes.freshSince)) ??
        (notes.absentSince ? await readVolume(libvirt, handle, want.name, notes.absentSince) : undefined)
    );
}

export async function removeVolume(
    libvirt: Libvirt,
    volume: VolumeHandle,
    { notes }: Attempt<StoredVolume>,
): Promise<void> {
    try {
        await unless(Code.noVolume, libvirt.call(volumes.remove, { volume, flags: 0 }));
    } finally {
        notes.absentSince = performance.now();
    }
}

/** The verdict on a volume that was begun and not finished. It would look like a good one, so it is never kept. */
export function judgeUnfinished(
    seen: VolumeReading,
    { notes, resumed }: View<StoredVolume>,
): Act<StoredVolume> | undefined {
    const isUnfinished = !(notes.whole ?? !resumed);
    const remove = (libvirt: Libvirt, attempt: Attempt<StoredVolume>) => removeVolume(libvirt, seen.handle, attempt);
    return isUnfinished ? act("remove the unfinished volume", remove, { repeatAfter: 0, maxRuns: 20 }) : undefined;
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
    notes.whole = false;
    const volume = await create(libvirt, pool, name, layout).catch((error: unknown) => {
        if (!(error instanceof LibvirtError) || !/exists already|already exists/.test(error.message)) throw error;
        // It is not ours to remove as unfinished, even if we go on to adopt it.
        Object.assign(notes, { whole: undefined, freshSince: performance.now() });
        throw new NameTakenError(error.message);
    });
    try {
        await layout.fill?.(volume);
    } catch (error) {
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
        ? libvirt.call(volumes.copy, { pool, xml, from: layout.copyOf, flags: 0 })
        : viewOf(libvirt, pool.name).whileCreating(() => libvirt.call(volumes.create, { pool, xml, flags: 0 }));
    return creating.finally(() => forgetBase(libvirt, volumeKey({ pool: pool.name, name })));
}

/** The parts of a definition that are the same for every kind of volume. */
export const stored = {
    system,
    identity: { naming, key: volumeKey, locate: parseVolumeKey },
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
                return act("delete it", (libvirt, attempt) => removeVolume(libvirt, handle, attempt));
            return failed(`it is still used by ${users.join(" and ")}. Remove or change that first`, {
                grace: USERS_GRACE,
            });
        },
    },
};
