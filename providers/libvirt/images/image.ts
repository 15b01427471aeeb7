import { ConfirmedError } from "../../util/errors";
import { formatSize, MiB } from "../../util/size";
import { peek, type Chunks } from "./chunks";
import { HEADER_LENGTH, readHeader, type ImageHeader } from "./header";
import { wholeQcow2 } from "./qcow2";
import type { Origin } from "./source";
import type { SourceRequest, Sources } from "./sources";

/** A source that has been opened and is ready to stream. */
export interface Image extends ImageHeader {
    /** Its length once unpacked, where that is known beforehand. */
    length: number | undefined;
    /** Unpacked. It throws at its end if the checksum is wrong. */
    chunks: Chunks;
    /** Complete once `chunks` has ended. */
    origin(): Origin;
    close(): void;
}

export interface ImageRequest extends SourceRequest {
    format?: string;
    /** The volume's size. A larger image is refused. */
    size?: number;
    signal: AbortSignal;
    progress(text: string): void;
}

export async function openImage(sources: Sources, request: ImageRequest): Promise<Image> {
    request.signal.throwIfAborted();
    const done = new AbortController();
    request.signal.addEventListener("abort", () => done.abort(request.signal.reason), { signal: done.signal });
    const close = () => done.abort();
    try {
        const source = sources.open(request, done.signal);
        const { head, all, close: closeOwn } = await peek(source.chunks, HEADER_LENGTH);
        // A reader that fell behind has threads of its own.
        done.signal.addEventListener("abort", () => void closeOwn().catch(() => undefined));
        const header = readHeader(head, request.format === "raw");
        const length = source.reading().wasPacked ? undefined : source.reading().total();
        refuseLarger(header.capacity ?? length ?? 0, request.size);
        const whole = header.format === "qcow2" ? wholeQcow2(Buffer.from(head), all) : all;
        const chunks = limited(whole, header, request, () => request.progress(source.reading().progress));
        return { ...header, length, chunks, origin: () => source.reading().origin, close };
    } catch (error) {
        close();
        throw error;
    }
}

function refuseLarger(capacity: number, size = Infinity): void {
    if (capacity <= size) return;
    throw new ConfirmedError(
        `the image takes at least ${formatSize(capacity)}, but size is ${formatSize(size)}. Raise size, or leave it out`,
    );
}

async function* limited(
    chunks: Chunks,
    { format }: ImageHeader,
    { size, signal }: ImageRequest,
    report: () => void,
): Chunks {
    // A full image in any other format is longer than its disk, by its tables and snapshots.
    const limit = size === undefined || format === "raw" || format === "iso" ? size : 2 * size + 16 * MiB;
    let length = 0;
    for await (const chunk of chunks) {
        signal.throwIfAborted();
        length += chunk.length;
        if (length > (limit ?? Infinity)) refuseLarger(length, size);
        report();
        yield chunk;
    }
    signal.throwIfAborted();
}
