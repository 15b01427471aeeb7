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

/** A map that makes each value on first use: one shared read per pool, one socket per model. */
export class Keyed<Value> extends Map<string, Value> {
    constructor(private readonly make: (key: string) => Value) {
        super();
    }

    for(key: string): Value {
        if (!this.has(key)) this.set(key, this.make(key));
        return this.get(key) as Value;
    }
}

/** Reads once, for all callers. A read that fails is tried again by the next caller. */
export function remembered<T>(read: () => Promise<T>): () => Promise<T> {
    let result: Promise<T> | undefined;
    return () =>
        (result ??= read().catch((error: unknown) => {
            result = undefined;
            throw error;
        }));
}
