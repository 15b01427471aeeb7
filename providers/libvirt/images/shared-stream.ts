import { unlessAborted } from "../../util/time";
import { skipping, type Chunks } from "./chunks";

/** Where a shared stream keeps what has gone by, for readers that are behind. It may forget any of it. */
export interface Backlog {
    /** Whether it still has the first byte. */
    readonly isWhole: boolean;
    /** Gives the chunk in a form that stays as it is for as long as another reader may hold it. */
    keep(chunk: Buffer, readers: ReadonlySet<{ position: number }>): Promise<Buffer>;
    /** Some bytes from that position on, unless they are forgotten. */
    at(position: number): Promise<Buffer | undefined> | Buffer | undefined;
    close(): void;
}

/** One stream for several readers. The fastest sets the pace, and none depends on another. */
export class SharedStream {
    private readonly readers = new Set<{ position: number }>();
    private readonly stop = new AbortController();
    private readonly source: AsyncIterator<Buffer>;
    private latest: Buffer = Buffer.alloc(0);
    private length = 0;
    private hasEnded = false;
    private hasFailed = false;
    private pulling: Promise<void> | undefined;

    /** @param outlasts Whether, once whole, it is kept for readers yet to come. */
    constructor(
        open: (signal: AbortSignal) => Chunks,
        private readonly backlog: Backlog,
        private readonly outlasts = false,
    ) {
        this.source = open(this.stop.signal)[Symbol.asyncIterator]();
    }

    get isJoinable(): boolean {
        return this.backlog.isWhole && !this.hasFailed && !this.stop.signal.aborted;
    }

    /**
     * @param signal Must be aborted when the reader is done.
     * @param alone The same bytes once more, for a reader that has fallen behind the backlog.
     */
    read(signal: AbortSignal, alone: () => Chunks): Chunks {
        signal.throwIfAborted();
        const reader = { position: 0 };
        this.readers.add(reader);
        signal.addEventListener("abort", () => this.leave(reader));
        return this.chunksFor(reader, signal, alone);
    }

    close(): void {
        if (this.stop.signal.aborted) return;
        this.stop.abort();
        this.source.return?.().catch(() => undefined);
        this.backlog.close();
    }

    private async *chunksFor(reader: { position: number }, signal: AbortSignal, alone: () => Chunks): Chunks {
        for (;;) {
            // Once it has left, the backlog may overwrite what it holds.
            signal.throwIfAborted();
            while (reader.position === this.length && !this.hasEnded)
                await unlessAborted(signal, (this.pulling ??= this.pull()));
            if (reader.position === this.length) return;
            const isAtFront = reader.position === this.length - this.latest.length;
            const chunk = isAtFront ? this.latest : await this.backlog.at(reader.position);
            if (!chunk) break;
            reader.position += chunk.length;
            yield chunk;
        }
        this.leave(reader);
        yield* skipping(reader.position, alone());
    }

    /** After a failure `pulling` stays, so each reader meets it where it happened. */
    private async pull(): Promise<void> {
        try {
            const next = await this.source.next();
            if (next.done) this.hasEnded = true;
            else if (next.value.length > 0) {
                this.latest = await this.backlog.keep(next.value, this.readers);
                this.length += this.latest.length;
            }
            this.pulling = undefined;
        } catch (error) {
            this.hasFailed = true;
            throw error;
        }
    }

    private leave(reader: { position: number }): void {
        this.readers.delete(reader);
        if (this.readers.size === 0 && !(this.outlasts && this.hasEnded && this.isJoinable)) this.close();
    }
}
