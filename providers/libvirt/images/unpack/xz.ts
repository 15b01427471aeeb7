/** Cuts an xz file into its blocks, which stand alone. The layout is that of the .xz file format 1.2. */
import { gzipSync } from "node:zlib";
import type { Chunks } from "../chunks";
import type { Input } from "./input";
import { requireSmallWindow, type Piece } from "./piece";

const MAGIC = Buffer.from("fd377a585a00", "hex");
const STREAM_HEADER_LENGTH = 12;
/** In a block's flags: the number of its filters, less one, and whether it states its sizes. */
const Flag = { filters: 0x03, packedSize: 0x40, size: 0x80 };
/** The first byte of an LZMA2 chunk: none, stored up to 2, packed from 0x80, and with properties from 0xc0. */
const Control = { end: 0, lastStored: 2, packed: 0x80, withProperties: 0xc0 };

/** A block's length without its padding, and the length of its content. */
type Sizes = [packed: number, content: number];

/** gzip ends with the same CRC-32. Node has `zlib.crc32` only from 20.15. */
const crc32 = (bytes: Buffer) => gzipSync(bytes).subarray(-8, -4);

const paddingOf = (length: number) => -length & 3;

function varint(value: number): number[] {
    return value < 0x80 ? [value] : [(value % 0x80) | 0x80, ...varint(Math.floor(value / 0x80))];
}

/** The index and the footer that end a stream of these blocks. */
function closingOf(streamHeader: Buffer, blocks: Sizes[]): Buffer {
    const records = [0, ...varint(blocks.length), ...blocks.flat().flatMap(varint)];
    const index = Buffer.concat([Buffer.from(records), Buffer.alloc(paddingOf(records.length))]);
    const footer = Buffer.concat([Buffer.alloc(4), streamHeader.subarray(6, 8)]);
    footer.writeUInt32LE(index.length / 4);
    return Buffer.concat([index, crc32(index), crc32(footer), footer, Buffer.from("YZ")]);
}

/** The last filter is always LZMA2, whose one property is the size of its dictionary. */
function windowOf(header: Buffer): number {
    if (!crc32(header.subarray(0, -4)).equals(header.subarray(-4))) throw new Error("a block has a damaged header");
    const flags = header.readUInt8(1);
    let at = 2;
    const skipVarint = () => {
        while (header.readUInt8(at++) & 0x80);
    };
    for (const flag of [Flag.packedSize, Flag.size]) if (flags & flag) skipVarint();
    for (let others = flags & Flag.filters; others > 0; others--) {
        skipVarint();
        at += 1 + header.readUInt8(at);
    }
    const property = header.readUInt8(at + 2);
    return (2 + (property & 1)) * 2 ** ((property >> 1) + 11);
}

/** A block need not state its length, but each of its chunks does. */
async function* chunksOfBlock(input: Input, sizes: Sizes): Chunks {
    for (;;) {
        const head = await input.ahead(5);
        const control = head.length < 5 ? Control.end : head.readUInt8();
        if (control === Control.end) break;
        const isStored = control <= Control.lastStored;
        if (!isStored && control < Control.packed) throw new Error("a block cannot be decoded");
        const content = (isStored ? 0 : (control & 0x1f) << 16) + head.readUInt16BE(1) + 1;
        const length = isStored ? 3 + content : (control < Control.withProperties ? 6 : 7) + head.readUInt16BE(3);
        sizes[0] += length;
        sizes[1] += content;
        yield await input.take(length);
    }
    sizes[0]++;
    yield await input.take(1 + paddingOf(sizes[0]));
}

async function* streamOfBlock(input: Input, streamHeader: Buffer, header: Buffer, blocks: Sizes[]): Chunks {
    const check = streamHeader.readUInt8(7) & 0x0f;
    const checkLength = check === 0 ? 0 : 4 << Math.floor((check - 1) / 3);
    const sizes: Sizes = [header.length + checkLength, 0];
    yield Buffer.concat([streamHeader, header]);
    yield* chunksOfBlock(input, sizes);
    yield Buffer.concat([await input.take(checkLength), closingOf(streamHeader, [sizes])]);
    blocks.push(sizes);
}

/** Streams may follow one another, with zeros between them. Says whether another comes. */
async function skipPadding(input: Input): Promise<boolean> {
    for (;;) {
        const rest = await input.ahead(1);
        const next = rest.findIndex(Boolean);
        await input.take(next < 0 ? rest.length : next);
        if (next >= 0 || rest.length === 0) return next >= 0;
    }
}

export async function* xzPieces(input: Input): AsyncGenerator<Piece> {
    do {
        const streamHeader = Buffer.from(await input.take(STREAM_HEADER_LENGTH));
        if (!streamHeader.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error("other data follows its end");
        const blocks: Sizes[] = [];
        // The index begins with a zero, where a block has the length of its header.
        for (let words; (words = (await input.ahead(1))[0]);) {
            const header = Buffer.from(await input.take(4 * (words + 1)));
            const window = windowOf(header);
            requireSmallWindow(window, "xz --lzma2=dict=…", "xz -d");
            yield { window, bytes: streamOfBlock(input, streamHeader, header, blocks) };
        }
        const closing = closingOf(streamHeader, blocks);
        if (!closing.equals(await input.take(closing.length))) throw new Error("its index does not match its blocks");
    } while (await skipPadding(input));
}
