/**
 * Lets many waiting resources share one costly read. Each caller gets the result of a read that began after it
 * asked, so sharing never serves a state from before the caller's own write.
 *
 * @param pause Milliseconds from the start of one read to the start of the next, at the least.
 */
export function sharedRead<T>(read: () => Promise<T>, pause = 0): () => Promise<T> {
    let running: Promise<unknown> = Promise.resolve();
    let next: Promise<T> | undefined;
    let startedAt = -Infinity;

    async function afterRunning(): Promise<T> {
        await running;
        const wait = startedAt + pause - performance.now();
        if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
        next = undefined;
        startedAt = performance.now();
        const result = read();
        running = result.catch(() => undefined);
        return result;
    }

    return () => (next ??= afterRunning());
}

/**
 * A shared read whose result serves again. The caller gives the moment of `performance.now()` after which the read
 * must have begun.
 */
export function recentRead<T>(read: () => Promise<T>): (since: number) => Promise<T> {
    let last: { startedAt: number; result: T } | undefined;
    const readAnew = sharedRead(async () => {
        const startedAt = performance.now();
        last = { startedAt, result: await read() };
        return last.result;
    });
    return (since) => (last && last.startedAt >= since ? Promise.resolve(last.result) : readAnew());
}

/** Milliseconds for which a listing may say that something is not in it. */
const LISTING_SERVES = 1000;

/** Looks through a costly listing for what it seldom has. One of a moment ago may say no, but a yes is listed anew. */
export class Search<Item> {
    private readonly list: (since: number) => Promise<Item[]>;
    private changedAt = 0;

    constructor(list: () => Promise<Item[]>) {
        this.list = recentRead(list);
    }

    async for(matches: (item: Item) => boolean): Promise<Item[]> {
        const now = performance.now();
        const lately = await this.list(Math.max(this.changedAt, now - LISTING_SERVES));
        return lately.some(matches) ? (await this.list(now)).filter(matches) : [];
    }

    /** To be called after a write that may have added something. */
    forget(): void {
        this.changedAt = performance.now();
    }
}

/** A map that makes each value on first use: one shared read per pool, one socket per model. */
export class Keyed<Value> extends Map<string, Value> {
    /** @param most For a cache: with so many, it starts afresh. */
    constructor(
        private readonly make: (key: string) => Value,
        private readonly most = Infinity,
    ) {
        super();
    }

    for(key: string): Value {
        if (this.has(key)) return this.get(key) as Value;
        if (this.size >= this.most) this.clear();
        this.set(key, this.make(key));
        return this.get(key) as Value;
    }
}

/**
 * Reads or opens something once, for all callers. The next caller does it again if that failed, or if the result
 * no longer serves, like a dropped connection or an expired token.
 */
export function remembered<T>(make: () => Promise<T>, serves: (made: T) => boolean = () => true): () => Promise<T> {
    let last: { made: T } | undefined;
    let making: Promise<T> | undefined;
    const makeAnew = async () => (last = { made: await make() }).made;
    return () => {
        if (last && serves(last.made)) return Promise.resolve(last.made);
        return (making ??= makeAnew().finally(() => (making = undefined)));
    };
}
