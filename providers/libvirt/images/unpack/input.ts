import { MiB } from "../../../util/size";
import type { Chunks } from "../chunks";

export const ENDS_TOO_SOON = "it ends too soon";

/** A packed file, read by length. What a call gives is valid until the next one. */
export class Input {
    private readonly chunks: AsyncIterator<Buffer>;
    private store = Buffer.allocUnsafeSlow(MiB);
    private start = 0;
    private end = 0;

    constructor(chunks: Chunks) {
        this.chunks = chunks[Symbol.asyncIterator]();
    }

    /** What comes next, without moving on: at least `length` bytes, unless the file ends before. */
    async ahead(length: number): Promise<Buffer> {
        while (this.end - this.start < length) {
            const next = await this.chunks.next();
            if (next.done) break;
            this.append(next.value);
        }
        return this.store.subarray(this.start, this.end);
    }

    async take(length: number): Promise<Buffer> {
        const bytes = await this.ahead(length);
        if (bytes.length < length) throw new Error(ENDS_TOO_SOON);
        this.start += length;
        return bytes.subarray(0, length);
    }

    private append(chunk: Buffer): void {
        if (this.end + chunk.length > this.store.length) {
            const unread = this.store.subarray(this.start, this.end);
            const needed = 2 * (unread.length + chunk.length);
            if (needed > this.store.length) this.store = Buffer.allocUnsafeSlow(needed);
            [this.start, this.end] = [0, unread.copy(this.store)];
        }
        this.end += chunk.copy(this.store, this.end);
    }
}
