import { createHash } from "node:crypto";
import { ConfirmedError } from "../../util/errors";
import { formatSize, MiB } from "../../util/size";
import { peek, type Chunks } from "./chunks";
import { Download } from "./download";
import { HEADER_LENGTH, readHeader, type ImageHeader } from "./header";
import { Fingerprint, readChunks, stampOf } from "./local-file";
import { wholeQcow2 } from "./qcow2";
import { locateSource, type Origin } from "./source";
import { unpacked } from "./unpack";

/** A source that has been opened and is ready to stream. */
export interface Image extends ImageHeader {
    /** Its length once unpacked, where that is known beforehand. */
    length: number | undefined;
    /** Unpacked. It throws at its end if the checksum is wrong. */
    chunks: Chunks;
    /** Complete once `chunks` has ended. */
    origin: Origin;
    close(): Promise<unknown>;
}

export interface ImageRequest {
    source: string;
    sha256?: string;
    format?: string;
    /** The volume's size. A larger image is refused. */
    size?: number;
    signal: AbortSignal;
    progress(text: string): void;
}

export async function openImage(request: ImageRequest): Promise<Image> {
    const location = locateSource(request.source);
    const file = typeof location === "string" ? await stampOf(location) : undefined;
    const published = typeof location === "string" ? readChunks(location) : new Download(location, request.signal);
    const publishedLength = () => (published instanceof Download ? published.length : file?.length);
    const origin: Origin = { stamp: file?.stamp };

    async function* checked(): Chunks {
        const sha256 = file && request.sha256 === undefined ? undefined : createHash("sha256");
        const fingerprint = file && new Fingerprint();
        let read = 0;
        for await (const chunk of published) {
            sha256?.update(chunk);
            fingerprint?.update(chunk);
            read += chunk.length;
            const total = publishedLength();
            request.progress(
                `uploading, ${formatSize(read)}${total ? ` of ${formatSize(total)} (${Math.floor((100 * read) / total)}%)` : ""}`,
            );
            yield chunk;
        }
        Object.assign(origin, { sha256: sha256?.digest("hex"), fingerprint: fingerprint?.digest("hex") });
        if (request.sha256 !== undefined && origin.sha256 !== request.sha256) {
            throw new ConfirmedError(`the source has the SHA-256 ${origin.sha256}, but sha256 says ${request.sha256}`);
        }
    }

    const { chunks, wasPacked } = await unpacked(checked());
    const peeked = await peek(chunks, HEADER_LENGTH);
    try {
        const header = readHeader(peeked.head, request.format === "raw");
        const length = wasPacked ? undefined : publishedLength();
        refuseLarger(header.capacity ?? length ?? 0, request.size);
        const whole = header.format === "qcow2" ? wholeQcow2(Buffer.from(peeked.head), peeked.all) : peeked.all;
        return { ...header, length, origin, chunks: limited(whole, header, request), close: peeked.close };
    } catch (error) {
        await peeked.close();
        throw error;
    }
}

function refuseLarger(capacity: number, size = Infinity): void {
    if (capacity <= size) return;
    throw new ConfirmedError(
        `the image takes at least ${formatSize(capacity)}, but size is ${formatSize(size)}. Raise size, or leave it out`,
    );
}

async function* limited(chunks: Chunks, { format }: ImageHeader, { size, signal }: ImageRequest): Chunks {
    // A full image in any other format is longer than its disk, by its tables and snapshots.
    const limit = size === undefined || format === "raw" || format === "iso" ? size : 2 * size + 16 * MiB;
    let length = 0;
    for await (const chunk of chunks) {
        signal.throwIfAborted();
        length += chunk.length;
        if (length > (limit ?? Infinity)) refuseLarger(length, size);
        yield chunk;
    }
}
