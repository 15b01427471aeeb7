import { Mutex } from "async-mutex";
import { Keyed } from "./shared-read";

const turns = new Keyed(() => new Mutex());

/** Runs a part of one step, one at a time per key. A verdict's `lock` lasts until the whole operation ends instead. */
export function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    return turns.for(key).runExclusive(work);
}
