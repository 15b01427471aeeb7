/** gzip, xz, bzip2 and zstd, unpacked as they stream and in bounded memory. They are told by content, not by name. */
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ConfirmedError, messageOf } from "../../util/errors";
import { formatSize, MiB } from "../../util/size";
import { unpackBzip2 } from "./bzip2";
import { copied, peek, type Chunks } from "./chunks";

type Unpacker = (packed: AsyncGenerator<Buffer>) => Chunks;

const FORMATS: { name: string; magic: RegExp; unpack: Unpacker }[] = [
    { name: "gzip", magic: /^1f8b08/, unpack: unpackGzip },
    { name: "xz", magic: /^fd377a585a00/, unpack: unpackXz },
    { name: "bzip2", magic: /^425a683[1-9](314159265359|177245385090)/, unpack: unpackBzip2 },
    // pzstd begins with a frame that is to be skipped.
    { name: "zstd", magic: /^(28b52ffd|5.2a4d18)/, unpack: unpackZstd },
];

/** The content of a stream, and whether it was packed. */
export async function unpacked(published: Chunks): Promise<{ chunks: Chunks; wasPacked: boolean }> {
    const { head, all } = await peek(published, 10);
    const format = FORMATS.find(({ magic }) => magic.test(head.toString("hex", 0, 10)));
    if (!format) return { chunks: all, wasPacked: false };

    async function* chunks({ name, unpack }: (typeof FORMATS)[number]) {
        const packed = copied(all);
        try {
            yield* unpack(withoutClosing(packed));
            // An unpacker may stop at the end of its format, but the checksum is of the whole file.
            while (!(await packed.next()).done);
        } catch (error) {
            if (error instanceof ConfirmedError) throw error;
            throw new ConfirmedError(`the source is damaged or cut short: as ${name}, ${messageOf(error)}`);
        } finally {
            // Not awaited: it would wait for a read that the unpacker has begun.
            packed.return(undefined).catch(() => undefined);
        }
    }
    return { chunks: chunks(format), wasPacked: true };
}

async function* withoutClosing(chunks: AsyncIterator<Buffer>): AsyncGenerator<Buffer> {
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
}

function unpackGzip(packed: Chunks): Chunks {
    // A failure on either side surfaces when the result is read.
    return pipeline(
        Readable.from(packed, { objectMode: false }),
        createGunzip({ chunkSize: MiB / 4 }),
        () => undefined,
    );
}

const XZ_UNSUPPORTED_OPTIONS = /error code 6$/;

async function* unpackXz(packed: AsyncIterator<Buffer>): Chunks {
    const { XzReadableStream } = require("xz-decompress") as typeof import("xz-decompress");
    const source = new ReadableStream<Uint8Array>({
        async pull(controller) {
            const next = await packed.next();
            if (next.done) controller.close();
            else controller.enqueue(next.value);
        },
    });
    try {
        for await (const chunk of new XzReadableStream(source) as AsyncIterable<Uint8Array>) yield asBuffer(chunk);
    } catch (error) {
        if (!XZ_UNSUPPORTED_OPTIONS.test(messageOf(error))) throw error;
        throw new ConfirmedError(
            "the source uses an xz filter or SHA-256 check, which is not supported. Pack it with plain `xz`",
        );
    }
}

/** The decoder's own limit, which `zstd -d` has too. */
const LARGEST_ZSTD_WINDOW = 128 * MiB;

/** How much a frame looks back, from its header. A frame of one segment looks back over all of its content. */
function zstdWindow(head: Buffer): number {
    if (head.length < 18 || head.toString("hex", 0, 4) !== "28b52ffd") return 0;
    const [flags, window] = [head.readUInt8(4), head.readUInt8(5)];
    if (!(flags & 0x20)) return 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
    return head.readUIntLE(5 + ((1 << (flags & 3)) >> 1), Math.min(6, 1 << (flags >> 6)));
}

async function* unpackZstd(chunks: Chunks): Chunks {
    const { head, all } = await peek(chunks, 18);
    if (zstdWindow(head) > LARGEST_ZSTD_WINDOW) {
        throw new ConfirmedError(
            `the source was packed with a window of ${formatSize(zstdWindow(head))}, as by \`zstd --long\`, and at most ` +
                `${formatSize(LARGEST_ZSTD_WINDOW)} is supported. Unpack it with \`zstd -d --long=31\``,
        );
    }
    const packed = all[Symbol.asyncIterator]();
    const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
    await decoder.init();
    // The decoder asks for input without waiting, at most once per output, so one chunk is always held ready.
    let ready: Buffer | undefined;
    let fruitless = 0;
    function* input() {
        for (let chunk = ready; chunk; chunk = ready) {
            [ready, fruitless] = [undefined, 0];
            yield chunk;
        }
    }
    const outputs = decoder.decodeStreaming(input());
    for (;;) {
        ready ??= (await packed.next()).value as Buffer | undefined;
        const output = outputs.next();
        if (output.done) return;
        // On damaged input it reports nothing, and gives empty output for ever.
        fruitless = output.value.length > 0 ? 0 : fruitless + 1;
        if (fruitless > 1000) throw new Error("it cannot be decoded");
        yield asBuffer(output.value);
    }
}

function asBuffer(bytes: Uint8Array): Buffer {
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
