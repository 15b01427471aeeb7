import { setMaxListeners } from "node:events";
import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { KiB } from "../../../util/size";
import { unlessAborted } from "../../../util/time";
import { peek, type Chunks } from "../chunks";
import { isZero, zeros } from "../holes";
import { Lane } from "./lane";
import type { Format, Piece } from "./piece";

/** A block of zeros packs to less, however long it is. */
const LARGEST_BLANK = 32 * KiB;
const MOST_REMEMBERED = 64;
const MOST_WAITING = 256;

/** Gives the content of a piece, once all before it are read. */
type Turn = () => Chunks | Iterable<Buffer>;

/** Deals pieces to the lanes in a round. Most of a raw disk is the same block of zeros, which is decoded only once. */
async function* deal(format: Format, pieces: AsyncIterable<Piece>, stop: AbortController): AsyncGenerator<Turn> {
    const lanes: Lane[] = [];
    /** For each small piece, the length of its content if that is all zeros. */
    const blanks = new Map<string, Promise<number | undefined>>();
    for await (const { bytes, window } of pieces) {
        // Cutting is work too, and blank pieces wait for nothing.
        await nextTurn();
        const { head, all } = await peek(bytes, LARGEST_BLANK);
        const key = head.length < LARGEST_BLANK ? head.toString("latin1") : undefined;
        const blank = key === undefined ? undefined : await blanks.get(key);
        if (blank !== undefined) {
            yield () => zeros(blank);
            continue;
        }
        const lane = Lane.hasRoom(lanes.length, format, window) ? new Lane(format, stop) : (lanes.shift() as Lane);
        lanes.push(lane);
        let tell: (blank: number | undefined) => void = () => undefined;
        if (blanks.size === MOST_REMEMBERED) blanks.clear();
        if (key !== undefined && !blanks.has(key)) blanks.set(key, new Promise((resolve) => (tell = resolve)));
        yield async function* () {
            let length: number | undefined = 0;
            for await (const chunk of lane.drain()) {
                length = length !== undefined && isZero(chunk) ? length + chunk.length : undefined;
                yield chunk;
            }
            tell(length);
        };
        await lane.feed(all);
    }
}

/** The content of the pieces, decoded side by side on other threads. */
export async function* decodeInOrder(format: Format, pieces: AsyncIterable<Piece>): Chunks {
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    // As a stream it reads ahead, which keeps the lanes fed.
    const dealt = Readable.from(deal(format, pieces, stop), { highWaterMark: MOST_WAITING });
    const turns = dealt.on("error", (error) => stop.abort(error))[Symbol.asyncIterator]() as AsyncIterator<Turn>;
    try {
        for (;;) {
            const turn = await unlessAborted(stop.signal, turns.next());
            if (turn.done) return;
            yield* turn.value();
            await nextTurn();
        }
    } finally {
        stop.abort();
        dealt.destroy();
    }
}
