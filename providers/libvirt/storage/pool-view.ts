import { Semaphore } from "async-mutex";
import { BusyError } from "../../util/errors";
import { Keyed, recentRead } from "../../util/shared-read";
import type { Libvirt } from "../client/client";
import { Code, hasCode, unless } from "../client/rpc/errors";
import type { PoolHandle } from "../client/rpc/handles";
import * as pools from "../client/rpc/pools";
import { Xml } from "../xml";

export interface PoolReading {
    handle: PoolHandle;
    xml: Xml;
    type: string;
    path: string | undefined;
    active: boolean;
}

export async function readPool(libvirt: Libvirt, name: string): Promise<PoolReading | undefined> {
    const read = async () => {
        const handle = await libvirt.call(pools.lookUp, name);
        const [text, active] = await Promise.all([
            libvirt.call(pools.xml, { pool: handle, flags: 0 }),
            libvirt.call(pools.isActive, handle),
        ]);
        const xml = Xml.parse(text);
        return { handle, xml, type: xml.text("@type") ?? "", path: xml.text("target/path"), active: active === 1 };
    };
    return unless(Code.noPool, read());
}

/** Whether the pool's volumes are files, which have a format and can grow as they are written. */
export function holdsFiles(type: string): boolean {
    return ["dir", "fs", "netfs"].includes(type);
}

/** libvirt says "not now" under the same codes as "the pool is stopped". That the pool still runs tells them apart. */
export async function unlessBusy<T>(
    libvirt: Libvirt,
    pool: string,
    call: Promise<T>,
    codes: number[] = [Code.invalidOperation],
): Promise<T> {
    try {
        return await call;
    } catch (error) {
        throw hasCode(error, ...codes) && (await readPool(libvirt, pool))?.active
            ? new BusyError(error.message)
            : error;
    }
}

const CREATES_AT_ONCE = 4;
/** Volumes that a refresh reads in a few milliseconds. */
const SMALL_POOL = 32;
/** Milliseconds for which one reading of the pool itself serves all its volumes. */
const READING_SERVES = 250;

/**
 * The daemon's list of a pool's volumes is a cache that only a refresh renews. A refresh reads every volume, and
 * fails while one is being created, so all resources of a pool share them and take turns.
 */
export class PoolView {
    private readonly turns = new Semaphore(CREATES_AT_ONCE);
    private readonly refresh: (since: number) => Promise<void>;
    /** Whether a resource of this run lives in the pool, as opposed to its being someone else's. */
    isInUse = false;
    private readonly reading: (since: number) => Promise<PoolReading | undefined>;
    private readonly count: (since: number) => Promise<number>;
    private changedAt = 0;

    constructor(libvirt: Libvirt, name: string) {
        this.reading = recentRead(() => readPool(libvirt, name));
        this.count = recentRead(async () => libvirt.call(pools.countVolumes, await libvirt.call(pools.lookUp, name)));
        const refresh = async () =>
            // A refresh that really fails stops the pool.
            unlessBusy(
                libvirt,
                name,
                libvirt.call(pools.refresh, { pool: await libvirt.call(pools.lookUp, name), flags: 0 }),
                [Code.internal],
            );
        this.refresh = recentRead(() => this.turns.runExclusive(refresh, CREATES_AT_ONCE).finally(() => this.forget()));
    }

    read(): Promise<PoolReading | undefined> {
        return this.reading(performance.now());
    }

    /** A reading that may be a moment old, but is from after the last refresh. */
    readLately(): Promise<PoolReading | undefined> {
        return this.reading(this.lately);
    }

    /** To be called on any sign that the pool has changed. */
    forget(): void {
        this.changedAt = performance.now();
    }

    private get lately(): number {
        return Math.max(this.changedAt, performance.now() - READING_SERVES);
    }

    /** Makes sure that the list is from after this moment of `performance.now()`; by default, from this run. */
    freshSince(moment = 0): Promise<void> {
        return this.refresh(moment);
    }

    /** Whether a refresh is cheap enough to follow every delete. */
    isSmall(): Promise<boolean> {
        return this.count(this.lately).then((count) => count <= SMALL_POOL);
    }

    whileCreating<T>(create: () => Promise<T>): Promise<T> {
        return this.turns.runExclusive(create);
    }
}

const views = (libvirt: Libvirt) => new Keyed((name) => new PoolView(libvirt, name));

export function viewOf(libvirt: Libvirt, pool: string): PoolView {
    return libvirt.shared(views).for(pool);
}
