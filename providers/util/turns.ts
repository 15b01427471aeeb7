import { Mutex, Semaphore } from "async-mutex";
import { Keyed } from "./shared-read";

const turns = new Keyed(() => new Mutex());

/** Runs a part of one step, one at a time per key. A verdict's `lock` lasts until the whole operation ends instead. */
export function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    return turns.for(key).runExclusive(work);
}

const AT_ONCE = 8;

/** Maps with at most a few at work at once, so that a long list does not flood a server. */
export function mapFewAtOnce<Item, Result>(items: Item[], map: (item: Item) => Promise<Result>): Promise<Result[]> {
    const turns = new Semaphore(AT_ONCE);
    return Promise.all(items.map((item) => turns.runExclusive(() => map(item))));
}
