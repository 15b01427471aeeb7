/** gzip, xz, bzip2 and zstd, unpacked as they stream and in bounded memory. They are told by content, not by name. */
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ConfirmedError, messageOf } from "../../../util/errors";
import { MiB } from "../../../util/size";
import { copied, peek, type Chunks } from "../chunks";
import { bzip2Pieces } from "./bzip2";
import { Input } from "./input";
import { decodeInOrder } from "./parallel";
import { xzPieces } from "./xz";
import { zstdPieces } from "./zstd";

const FORMATS: { name: string; magic: RegExp; unpack: (packed: Chunks) => Chunks }[] = [
    { name: "gzip", magic: /^1f8b08/, unpack: unpackGzip },
    { name: "xz", magic: /^fd377a585a00/, unpack: (packed) => decodeInOrder("xz", xzPieces(new Input(packed))) },
    {
        name: "bzip2",
        magic: /^425a683[1-9](314159265359|177245385090)/,
        unpack: (packed) => decodeInOrder("bzip2", bzip2Pieces(new Input(packed))),
    },
    // pzstd begins with a frame that is to be skipped.
    { name: "zstd", magic: /^(28b52ffd|5.2a4d18)/, unpack: (packed) => decodeInOrder("zstd", zstdPieces(packed)) },
];

/** The content of a stream, and whether it was packed. */
export async function unpacked(published: Chunks): Promise<{ chunks: Chunks; wasPacked: boolean }> {
    const { head, all, close } = await peek(published, 10);
    const format = FORMATS.find(({ magic }) => magic.test(head.toString("hex", 0, 10)));
    if (!format) return { chunks: all, wasPacked: false };

    async function* chunks({ name, unpack }: (typeof FORMATS)[number]) {
        const packed = all[Symbol.asyncIterator]();
        try {
            yield* unpack({ [Symbol.asyncIterator]: () => ({ next: () => packed.next() }) });
            // gzip may stop at the end of its format, but the checksum is of the whole file.
            while (!(await packed.next()).done);
        } catch (error) {
            if (error instanceof ConfirmedError) throw error;
            throw new ConfirmedError(`the source is damaged or cut short: as ${name}, ${messageOf(error)}`);
        } finally {
            // Not awaited: it would wait for a read that the unpacker has begun.
            close().catch(() => undefined);
        }
    }
    return { chunks: chunks(format), wasPacked: true };
}

/** zlib has threads of its own. A failure on either side surfaces when the result is read. */
function unpackGzip(packed: Chunks): Chunks {
    const input = Readable.from(copied(packed), { objectMode: false });
    return pipeline(input, createGunzip({ chunkSize: MiB / 4 }), () => undefined);
}
