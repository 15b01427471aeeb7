/** bzip2's blocks stand alone. Each is cut out and unpacked as a stream of its own, so that memory stays bounded. */
import type Bzip2 from "@foxglove/wasm-bz2";
import { MiB } from "../../util/size";
import { lazy } from "../../util/values";
import type { Chunks } from "./chunks";

const BLOCK = 0x314159265359n;
const END = 0x177245385090n;
const [MARKER_BITS, CHECKSUM_BITS] = [48, 32];
const STREAM_HEADER = Buffer.from("BZh9");
/** More than any block takes, packed and unpacked. */
const [LARGEST_PACKED, LARGEST_UNPACKED] = [2 * MiB, 45 * MiB];

const ENDS_TRIED = 3;

const decoder = lazy(() => (require("@foxglove/wasm-bz2") as typeof Bzip2).init());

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

/** The bit at which the first marker from `from` on begins. */
function findMarker(bytes: Buffer, from: number): number | undefined {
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

/** A block's data may hold what looks like a marker, so the next few are each tried as its end. */
function unpackBlock(bzip2: Bzip2, bytes: Buffer, start: number): { data: Uint8Array; end: number } {
    let end = findMarker(bytes, start + MARKER_BITS);
    if (end === undefined) throw new Error("it ends too soon");
    for (let tries = 0; tries < ENDS_TRIED && end !== undefined; tries++, end = findMarker(bytes, end + 1)) {
        try {
            return { data: bzip2.decompress(streamOf(bytes, start, end), LARGEST_UNPACKED), end };
        } catch {
            continue;
        }
    }
    throw new Error("a block cannot be decoded");
}

export async function* unpackBzip2(packed: AsyncIterator<Buffer>): Chunks {
    const bzip2 = await decoder();
    let [bytes, at] = [Buffer.alloc(0), 0];

    /** Drops what is done with, and holds at least a block. Says whether any input is left. */
    async function readAhead(): Promise<boolean> {
        if (bytes.length - (at >> 3) >= LARGEST_PACKED) return true;
        const parts: Buffer[] = [bytes.subarray(at >> 3)];
        for (let length = 0; length < LARGEST_PACKED;) {
            const next = await packed.next();
            if (next.done) break;
            parts.push(next.value);
            length += next.value.length;
        }
        [bytes, at] = [Buffer.concat(parts), at & 7];
        return bytes.length > 0;
    }

    // Parallel packers write several streams, one after the other.
    while (await readAhead()) {
        if (!/^BZh[1-9]$/.test(bytes.toString("latin1", at >> 3, (at >> 3) + 4)))
            throw new Error("a stream has no header");
        at += STREAM_HEADER.length * 8;
        let checksum = 0n;
        while ((await readAhead()) && readBits(bytes, at, MARKER_BITS) === BLOCK) {
            checksum =
                BigInt.asUintN(CHECKSUM_BITS, (checksum << 1n) | (checksum >> 31n)) ^
                readBits(bytes, at + MARKER_BITS, CHECKSUM_BITS);
            const { data, end } = unpackBlock(bzip2, bytes, at);
            at = end;
            for (let from = 0; from < data.length; from += MiB)
                yield Buffer.from(data.buffer, from, Math.min(MiB, data.length - from));
        }
        if (readBits(bytes, at, MARKER_BITS + CHECKSUM_BITS) !== ((END << 32n) | checksum))
            throw new Error("it ends too soon, or with a wrong checksum");
        at = Math.ceil((at + MARKER_BITS + CHECKSUM_BITS) / 8) * 8;
    }
}
