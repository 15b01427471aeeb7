import { KiB, MiB } from "../../util/size";
import type { Sink } from "../client/rpc/connection";
import type { Chunks } from "./chunks";

/** The block size of common file systems: a shorter hole would save nothing. */
const BLOCK = 4 * KiB;
const ZEROS = Buffer.alloc(MiB);

/** So many zeros, in chunks that take no memory. */
export function* zeros(length: number): Generator<Buffer> {
    for (let at = 0; at < length; at += ZEROS.length) yield ZEROS.subarray(0, length - at);
}

export const takesNoMemory = (chunk: Buffer): boolean => chunk.buffer === ZEROS.buffer;

export function isZero(bytes: Buffer, start = 0, end = bytes.length): boolean {
    if (takesNoMemory(bytes)) return true;
    if (bytes[start] !== 0 || bytes[end - 1] !== 0) return false;
    for (let at = start; at < end; at += ZEROS.length) {
        const length = Math.min(ZEROS.length, end - at);
        if (ZEROS.compare(bytes, at, at + length, 0, length) !== 0) return false;
    }
    return true;
}

/** A chunk as runs of data and lengths of zeros. `offset` is where it lies in the file. */
export function* runsOf(chunk: Buffer, offset: number): Generator<Buffer | number, void, void> {
    if (isZero(chunk)) return yield chunk.length;
    let start = 0;
    let inZeros = false;
    for (let at = 0; at < chunk.length;) {
        const end = Math.min(chunk.length, at + BLOCK - ((offset + at) % BLOCK));
        if (isZero(chunk, at, end) !== inZeros) {
            if (at > start) yield inZeros ? at - start : chunk.subarray(start, at);
            [start, inZeros] = [at, !inZeros];
        }
        at = end;
    }
    if (chunk.length > start) yield inZeros ? chunk.length - start : chunk.subarray(start);
}

/** Sends a stream with its runs of zeros as holes. Resolves to its length. */
export async function sendSparse(chunks: Chunks, sink: Sink): Promise<number> {
    let length = 0;
    let hole = 0;
    for await (const chunk of chunks) {
        const sends: Promise<void>[] = [];
        for (const run of runsOf(chunk, length)) {
            if (typeof run === "number") {
                hole += run;
                continue;
            }
            if (hole > 0) sends.push(sink.hole(hole));
            sends.push(sink.data(run));
            hole = 0;
        }
        length += chunk.length;
        await Promise.all(sends);
    }
    if (hole > 0) await sink.hole(hole);
    return length;
}
