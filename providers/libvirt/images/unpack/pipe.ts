import { MiB } from "../../../util/size";

const SLOT = MiB;
/** The counters that precede the slots' lengths. */
const [CHANGES, FILLED, EMPTIED, COUNTERS] = [0, 1, 2, 3];

export interface PipeMemory {
    counters: Int32Array;
    slots: SharedArrayBuffer;
}

/**
 * Carries pieces from one thread to another through a ring of shared memory, so that the writer can get only so far
 * ahead and nothing is left to collect. No method waits, except `until` and `blockUntil`.
 */
export class Pipe {
    private readonly count: number;
    private readonly counters: Int32Array;
    /** Bytes in the slot that the writer is filling. */
    private written = 0;

    static ofSize(bytes: number): Pipe {
        const counters = new Int32Array(new SharedArrayBuffer(4 * (COUNTERS + bytes / SLOT)));
        return new Pipe({ counters, slots: new SharedArrayBuffer(bytes) });
    }

    constructor(readonly memory: PipeMemory) {
        this.counters = memory.counters;
        this.count = memory.slots.byteLength / SLOT;
    }

    /** Takes as much as the open slot has room for, and says how much. Nothing if the pipe is full. */
    put(bytes: Buffer): number | undefined {
        if (this.used === this.count) return undefined;
        const length = bytes.copy(this.slotAt(FILLED), this.written);
        this.written += length;
        if (this.written === SLOT) this.publish();
        return length;
    }

    /** A slot that is not full is the last of its piece. Nothing if the pipe is full. */
    endPiece(): true | undefined {
        if (this.used === this.count) return undefined;
        this.publish();
        return true;
    }

    /** The oldest slot, which stays as it is until `release`. Nothing if the pipe is empty. */
    oldest(): { bytes: Buffer; isLast: boolean } | undefined {
        if (this.used === 0) return undefined;
        const length = Atomics.load(this.counters, COUNTERS + this.indexAt(EMPTIED));
        return { bytes: this.slotAt(EMPTIED).subarray(0, length), isLast: length < SLOT };
    }

    release(): void {
        Atomics.add(this.counters, EMPTIED, 1);
        this.wake();
    }

    wake(): void {
        Atomics.add(this.counters, CHANGES, 1);
        Atomics.notify(this.counters, CHANGES);
    }

    async until<T>(attempt: () => T | undefined): Promise<T> {
        for (;;) {
            const [changes, result] = [Atomics.load(this.counters, CHANGES), attempt()];
            if (result !== undefined) return result;
            await Atomics.waitAsync(this.counters, CHANGES, changes).value;
        }
    }

    blockUntil<T>(attempt: () => T | undefined): T {
        for (;;) {
            const [changes, result] = [Atomics.load(this.counters, CHANGES), attempt()];
            if (result !== undefined) return result;
            Atomics.wait(this.counters, CHANGES, changes);
        }
    }

    private get used(): number {
        return Atomics.load(this.counters, FILLED) - Atomics.load(this.counters, EMPTIED);
    }

    private indexAt(counter: number): number {
        return Atomics.load(this.counters, counter) % this.count;
    }

    private slotAt(counter: number): Buffer {
        return Buffer.from(this.memory.slots, this.indexAt(counter) * SLOT, SLOT);
    }

    private publish(): void {
        Atomics.store(this.counters, COUNTERS + this.indexAt(FILLED), this.written);
        this.written = 0;
        Atomics.add(this.counters, FILLED, 1);
        this.wake();
    }
}
