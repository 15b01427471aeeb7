/**
 * Drives unbzip2-stream's decoder block by block. Its own stream has no back-pressure, and collects a block in an
 * array of numbers: a few kilobytes of packed zeros would take gigabytes.
 */
import { MiB } from "../../util/size";
import type { Chunks } from "./chunks";
import { isZero } from "./holes";

type Bits = ((count: number | null) => number) & { bytesRead: number };

interface Decoder {
    /** The block size, in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Decodes one block. Gives the running checksum, or null at the end of a stream. */
    decompress(
        bits: Bits,
        emit: (byte: number) => void,
        work: Int32Array,
        size: number,
        checksum: number,
    ): number | null;
}

/** More than any packed block takes. */
const READ_AHEAD = 2 * MiB;
const PIECE = MiB / 4;
const ZERO_PIECE = Buffer.alloc(PIECE);

export async function* unpackBzip2(packed: AsyncIterator<Buffer>): Chunks {
    const decoder = require("unbzip2-stream/lib/bzip2") as Decoder;
    const bitsOf = require("unbzip2-stream/lib/bit_iterator") as (next: () => Buffer) => Bits;
    const queue: Buffer[] = [];
    let received = 0;

    /** Whether any input is left. */
    async function readAhead(consumed: number): Promise<boolean> {
        while (received - consumed < READ_AHEAD) {
            const next = await packed.next();
            if (next.done) break;
            if (next.value.length > 0) queue.push(next.value);
            received += next.value.length;
        }
        return received > consumed;
    }

    await readAhead(0);
    const bits = bitsOf(() => {
        const chunk = queue.shift();
        if (!chunk) throw new Error("it ends too soon");
        return chunk;
    });
    // Parallel packers write several streams, one after the other.
    while (await readAhead(bits.bytesRead)) {
        const work = new Int32Array(decoder.header(bits) * 100_000);
        for (let checksum: number | null = 0; checksum !== null; await readAhead(bits.bytesRead)) {
            const output = new Pieces();
            checksum = decoder.decompress(bits, output.add, work, work.length, checksum);
            yield* output.finish();
        }
    }
}

/** Collects one block, which can unpack to 45 MB. Pieces of zeros share one buffer. */
class Pieces {
    private readonly full: Buffer[] = [];
    private current = Buffer.allocUnsafe(PIECE);
    private length = 0;

    add = (byte: number): void => {
        this.current[this.length++] = byte;
        if (this.length < PIECE) return;
        this.full.push(isZero(this.current) ? ZERO_PIECE : Buffer.from(this.current));
        this.length = 0;
    };

    finish(): Buffer[] {
        return [...this.full, this.current.subarray(0, this.length)];
    }
}
