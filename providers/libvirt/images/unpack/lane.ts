import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { codeOf, ConfirmedError } from "../../../util/errors";
import { MiB } from "../../../util/size";
import type { Chunks } from "../chunks";
import type { Format } from "./piece";
import { Pipe } from "./pipe";
import type { Assignment } from "./thread";

/** A lane works ahead only as far as its pipes reach, so they hold a usual block: 24 MiB for `xz -T0`. */
const PIPES: Record<Format, { packed: number; content: number }> = {
    xz: { packed: 12 * MiB, content: 26 * MiB },
    bzip2: { packed: 4 * MiB, content: 6 * MiB },
    zstd: { packed: 4 * MiB, content: 8 * MiB },
};
const THREAD_MEMORY = 24 * MiB;
const MEMORY_PER_IMAGE = 180 * MiB;

/** One thread that decodes pieces in the order in which it gets them. */
export class Lane {
    private static running = 0;
    private readonly packed: Pipe;
    private readonly content: Pipe;

    /** Whether an image with so many lanes may have another. Each has one, however many are unpacked at once. */
    static hasRoom(lanes: number, format: Format, window: number): boolean {
        const memory = THREAD_MEMORY + window + PIPES[format].packed + PIPES[format].content;
        return lanes === 0 || (Lane.running < availableParallelism() && (lanes + 1) * memory <= MEMORY_PER_IMAGE);
    }

    /** @param stop Ends the thread. The thread aborts it with its own failure. */
    constructor(
        format: Format,
        private readonly stop: AbortController,
    ) {
        stop.signal.throwIfAborted();
        this.packed = Pipe.ofSize(PIPES[format].packed);
        this.content = Pipe.ofSize(PIPES[format].content);
        const workerData: Assignment = { format, packed: this.packed.memory, content: this.content.memory };
        const thread = new Worker(require.resolve("./thread"), { workerData });
        // An error with a code is Node's, such as a lack of memory, and says nothing about the image.
        thread.on("error", (error) =>
            stop.abort(codeOf(error) ? new ConfirmedError(`the ${format} decoder failed: ${error.message}`) : error),
        );
        Lane.running++;
        stop.signal.addEventListener("abort", () => {
            Lane.running--;
            void thread.terminate();
            for (const pipe of [this.packed, this.content]) pipe.wake();
        });
    }

    async feed(piece: Chunks): Promise<void> {
        const { packed } = this;
        for await (const chunk of piece)
            for (let at = 0; at < chunk.length;) at += await this.until(packed, () => packed.put(chunk.subarray(at)));
        await this.until(packed, () => packed.endPiece());
    }

    /** The content of the oldest piece. */
    async *drain(): Chunks {
        for (;;) {
            const { bytes, isLast } = await this.until(this.content, () => this.content.oldest());
            if (bytes.length > 0) yield bytes;
            this.content.release();
            if (isLast) return;
        }
    }

    private until<T>(pipe: Pipe, attempt: () => T | undefined): Promise<T> {
        return pipe.until(() => (this.stop.signal.throwIfAborted(), attempt()));
    }
}
