import { createHash } from "node:crypto";
import type { StackConfig } from "../../core/system";
import { ConfirmedError } from "../../util/errors";
import { formatSize } from "../../util/size";
import { ImageCache } from "./cache";
import type { Chunks } from "./chunks";
import { Download } from "./download";
import { Fingerprint, readChunks, stampOf } from "./local-file";
import { SharedStream } from "./shared-stream";
import { locateSource, type Origin } from "./source";
import { Spool } from "./spool";
import { unpacked } from "./unpack";
import { Window } from "./window";

export interface SourceRequest {
    source: string;
    sha256?: string;
    warn(text: string): void;
}

/** What one pass over a source has learnt so far. */
export class Reading {
    /** Complete once the content has ended. */
    readonly origin: Origin = {};
    wasPacked = false;
    /** Bytes as published, and how many there are, once that is known. */
    read = 0;
    total = (): number | undefined => undefined;

    get progress(): string {
        const total = this.total();
        const share = total ? ` of ${formatSize(total)} (${Math.floor((100 * this.read) / total)}%)` : "";
        return `uploading, ${formatSize(this.read)}${share}`;
    }
}

/** The sources of one run. Each URL is downloaded once, and volumes that start together share one unpacking. */
export class Sources {
    private readonly downloads = new Map<string, { stream: SharedStream; download: Download }>();
    private readonly contents = new Map<string, { stream: SharedStream; reading: Reading }>();
    private readonly cache: ImageCache | undefined;

    constructor(config: StackConfig) {
        this.cache = ImageCache.configured(config);
    }

    /**
     * The unpacked content. It throws at its end if the checksum is wrong.
     *
     * @param signal Must be aborted when the reader is done.
     */
    open(request: SourceRequest, signal: AbortSignal): { chunks: Chunks; reading(): Reading } {
        const key = JSON.stringify([request.source, request.sha256]);
        let shared = this.contents.get(key);
        if (!shared?.stream.isJoinable) {
            const first = new Reading();
            const stream = new SharedStream((all) => this.content(request, first, all), new Window());
            this.contents.set(key, (shared = { stream, reading: first }));
        }
        let { reading } = shared;
        const alone = () => this.content(request, (reading = new Reading()), signal);
        return { chunks: shared.stream.read(signal, alone), reading: () => reading };
    }

    close(): void {
        for (const { stream } of this.downloads.values()) stream.close();
    }

    private async *content(request: SourceRequest, reading: Reading, signal: AbortSignal): Chunks {
        const location = locateSource(request.source);
        const isLocal = typeof location === "string";
        const published = isLocal ? localFile(location, reading) : this.fetched(location, request, reading, signal);
        const { chunks, wasPacked } = await unpacked(checked(published, request.sha256, isLocal, reading));
        reading.wasPacked = wasPacked;
        yield* chunks;
    }

    private async *fetched(url: URL, request: SourceRequest, reading: Reading, signal: AbortSignal): Chunks {
        const [cache, sha256] = [request.sha256 === undefined ? undefined : this.cache, request.sha256 ?? ""];
        const kept = await cache?.find(sha256);
        if (kept) {
            reading.total = () => kept.length;
            yield* kept.chunks;
            return;
        }
        let shared = this.downloads.get(url.href);
        if (!shared?.stream.isJoinable) {
            const first = new Download(url);
            const open = (all: AbortSignal) =>
                cache ? cache.filling(sha256, first.read(all), (text) => request.warn(text)) : first.read(all);
            this.downloads.set(
                url.href,
                (shared = { stream: new SharedStream(open, new Spool(), true), download: first }),
            );
        }
        const { stream, download } = shared;
        reading.total = () => download.length;
        yield* stream.read(signal, () => download.again().read(signal));
    }
}

async function* localFile(path: string, reading: Reading): Chunks {
    const file = await stampOf(path);
    reading.origin.stamp = file?.stamp;
    reading.total = () => file?.length;
    yield* readChunks(path);
}

async function* checked(published: Chunks, expected: string | undefined, isLocal: boolean, reading: Reading): Chunks {
    const sha256 = isLocal && expected === undefined ? undefined : createHash("sha256");
    const fingerprint = isLocal ? new Fingerprint() : undefined;
    for await (const chunk of published) {
        sha256?.update(chunk);
        fingerprint?.update(chunk);
        reading.read += chunk.length;
        yield chunk;
    }
    const { origin } = reading;
    Object.assign(origin, { sha256: sha256?.digest("hex"), fingerprint: fingerprint?.digest("hex") });
    if (expected !== undefined && origin.sha256 !== expected)
        throw new ConfirmedError(`the source has the SHA-256 ${origin.sha256}, but sha256 says ${expected}`);
}
