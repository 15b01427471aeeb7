/** Cuts a bzip2 file into its blocks, which stand alone. They state no length, so each ends where a marker follows. */
import { KiB, MiB } from "../../../util/size";
import { ENDS_TOO_SOON, type Input } from "./input";
import type { Piece } from "./piece";

const BLOCK = 0x314159265359n;
const END = 0x177245385090n;
const [MARKER_BITS, CHECKSUM_BITS] = [48, 32];
const STREAM_HEADER = Buffer.from("BZh9");
/** More than any block takes packed, and than its decoder needs. */
const [LARGEST_PACKED, WINDOW] = [2 * MiB, 8 * MiB];
const SEARCH_STEP = 32 * KiB;
const MOST_SYMBOLS = 900_000;
const SYMBOLS_PER_SELECTOR = 50;

/** Markers begin at any bit. Whichever it is, five whole bytes of them follow the byte in which they begin. */
const PATTERNS = [BLOCK, END].flatMap((marker) =>
    Array.from({ length: 8 }, (_, shift) => {
        const bytes = Buffer.from((marker << BigInt(8 - shift)).toString(16).padStart(14, "0"), "hex");
        return { marker, shift, middle: bytes.subarray(1, 6) };
    }),
);

function readBits(bytes: Buffer, at: number, count: number): bigint {
    let value = 0n;
    for (let bit = at; bit < at + count; bit++)
        value = (value << 1n) | BigInt(((bytes[bit >> 3] ?? 0) >> (7 - (bit & 7))) & 1);
    return value;
}

function writeBits(bytes: Buffer, at: number, count: number, value: bigint): void {
    for (let bit = at; bit < at + count; bit++) {
        const [mask, isSet] = [0x80 >> (bit & 7), (value >> BigInt(at + count - 1 - bit)) & 1n];
        bytes[bit >> 3] = isSet ? (bytes[bit >> 3] ?? 0) | mask : (bytes[bit >> 3] ?? 0) & ~mask;
    }
}

/** The bit at which the first marker from `from` on begins. Most patterns occur nowhere, so it looks step by step. */
function findMarker(bytes: Buffer, from: number): number | undefined {
    for (let at = from; at < bytes.length * 8; at += SEARCH_STEP * 8) {
        const found = firstMarkerIn(bytes.subarray(0, (at >> 3) + SEARCH_STEP + MARKER_BITS / 8 + 1), at);
        if (found !== undefined) return found;
    }
    return undefined;
}

function firstMarkerIn(bytes: Buffer, from: number): number | undefined {
    let first: number | undefined;
    for (const { marker, shift, middle } of PATTERNS) {
        const searched = first === undefined ? bytes : bytes.subarray(0, (first >> 3) + 6);
        for (let at = searched.indexOf(middle, from >> 3); at >= 0; at = searched.indexOf(middle, at + 1)) {
            const bit = (at - 1) * 8 + shift;
            if (bit >= from && bit < (first ?? Infinity) && readBits(bytes, bit, MARKER_BITS) === marker) first = bit;
        }
    }
    return first;
}

/** A whole stream with the one block between these bits. Its checksum is then that of the block. */
function streamOf(bytes: Buffer, start: number, end: number): Buffer {
    const endsAt = STREAM_HEADER.length * 8 + end - start;
    const stream = Buffer.alloc(Math.ceil((endsAt + MARKER_BITS + CHECKSUM_BITS) / 8));
    const [source, target] = [bytes.subarray(start >> 3), stream.subarray(STREAM_HEADER.copy(stream))];
    for (let at = 0; at * 8 < end - start; at++)
        target[at] = (((source[at] ?? 0) << 8) | (source[at + 1] ?? 0)) >> (8 - (start & 7));
    writeBits(stream, endsAt, MARKER_BITS, END);
    writeBits(stream, endsAt + MARKER_BITS, CHECKSUM_BITS, readBits(bytes, start + MARKER_BITS, CHECKSUM_BITS));
    return stream;
}

/** The bit at which a block's symbol map ends. Nothing if the fields around it are not those of a block. */
function endOfHeader(bytes: Buffer, start: number): number | undefined {
    let at = start + MARKER_BITS + CHECKSUM_BITS + 1;
    const field = (count: number) => Number(readBits(bytes, (at += count) - count, count));
    const origin = field(24);
    const rowsInUse = field(16).toString(2).replaceAll("0", "").length;
    at += 16 * rowsInUse;
    const [tables, selectors] = [field(3), field(15)];
    const isBlock = origin <= MOST_SYMBOLS && tables >= 2 && tables <= 6;
    return isBlock && selectors <= MOST_SYMBOLS / SYMBOLS_PER_SELECTOR + 2 ? at : undefined;
}

/** The data may hold what looks like a marker, so one counts only if what follows it is right too. */
function endOfBlock(bytes: Buffer, start: number, checksum: bigint): number {
    const from = endOfHeader(bytes, start);
    if (from === undefined) throw new Error("a block cannot be decoded");
    for (let at = findMarker(bytes, from); at !== undefined; at = findMarker(bytes, at + 1)) {
        const isBlock = readBits(bytes, at, MARKER_BITS) === BLOCK;
        if (isBlock ? endOfHeader(bytes, at) : isEndOfStream(bytes, at, checksum)) return at;
    }
    throw new Error(`${ENDS_TOO_SOON}, or with a wrong checksum`);
}

function isEndOfStream(bytes: Buffer, at: number, checksum: bigint): boolean {
    return readBits(bytes, at, MARKER_BITS + CHECKSUM_BITS) === ((END << 32n) | checksum);
}

export async function* bzip2Pieces(input: Input): AsyncGenerator<Piece> {
    // Parallel packers write several streams, one after the other.
    while ((await input.ahead(1)).length > 0) {
        if (!/^BZh[1-9]$/.test((await input.take(4)).toString("latin1"))) throw new Error("other data follows its end");
        let [at, checksum] = [0, 0n];
        let bytes = await input.ahead(LARGEST_PACKED);
        while (readBits(bytes, at, MARKER_BITS) === BLOCK) {
            const rotated = BigInt.asUintN(CHECKSUM_BITS, (checksum << 1n) | (checksum >> 31n));
            checksum = rotated ^ readBits(bytes, at + MARKER_BITS, CHECKSUM_BITS);
            const end = endOfBlock(bytes.subarray(0, LARGEST_PACKED), at, checksum);
            yield { bytes: [streamOf(bytes, at, end)], window: WINDOW };
            await input.take(end >> 3);
            [at, bytes] = [end & 7, await input.ahead(LARGEST_PACKED)];
        }
        if (!isEndOfStream(bytes, at, checksum)) throw new Error(ENDS_TOO_SOON);
        await input.take(Math.ceil((at + MARKER_BITS + CHECKSUM_BITS) / 8));
    }
}
