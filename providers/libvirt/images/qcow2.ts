/** A qcow2 file does not state its length, and QEMU reads what is missing as zeros. Its tables say how far it must reach. */
import { ConfirmedError } from "../../util/errors";
import { formatSize, MiB } from "../../util/size";
import type { Chunks } from "./chunks";

const OFFSET = 0x00fffffffffffe00n;
const COMPRESSED = 1n << 62n;
const READS_AS_ZEROS = 1n;
const EXTENDED_ENTRIES = 16;
/** QEMU's own limits. */
const LARGEST_TABLE = 32 * MiB;
const CLUSTER_BITS = { least: 9, most: 21 };

interface Table {
    at: number;
    length: number;
    isTop: boolean;
}

class Reach {
    /** The last offset that a table points at. */
    furthest: number;
    private readonly clusterBits: number;
    private readonly entryLength: number;
    /** Those still to come, the next one last. */
    private tables: Table[];
    private parts: Buffer[] = [];

    constructor(head: Buffer) {
        const top = { at: Number(head.readBigUInt64BE(40)), length: 8 * head.readUInt32BE(36), isTop: true };
        this.clusterBits = head.readUInt32BE(20);
        if (top.length > LARGEST_TABLE || this.clusterBits < CLUSTER_BITS.least || this.clusterBits > CLUSTER_BITS.most)
            throw new ConfirmedError("the source has a damaged qcow2 header");
        this.entryLength = head.readUInt32BE(4) === 3 && head.readUInt8(79) & EXTENDED_ENTRIES ? 16 : 8;
        this.tables = top.length > 0 ? [top] : [];
        this.furthest = top.length > 0 ? top.at : 0;
    }

    take(chunk: Buffer, position: number): void {
        for (let table = this.tables.at(-1); table && table.at < position + chunk.length; table = this.tables.at(-1)) {
            const end = table.at + table.length;
            this.parts.push(Buffer.from(chunk.subarray(Math.max(0, table.at - position), end - position)));
            if (end > position + chunk.length) return;
            this.tables.pop();
            this.read(table, Buffer.concat(this.parts.splice(0)));
        }
    }

    private read({ at, length, isTop }: Table, bytes: Buffer): void {
        const offsets = new Set<number>();
        for (let index = 0; index + 8 <= bytes.length; index += isTop ? 8 : this.entryLength) {
            const offset = this.offsetIn(bytes.readBigUInt64BE(index));
            this.furthest = Math.max(this.furthest, offset);
            // One that lies before its top table has gone by.
            if (isTop && offset >= at + length && offset % 2 ** this.clusterBits === 0) offsets.add(offset);
        }
        const below = (offset: number) => ({ at: offset, length: 2 ** this.clusterBits, isTop: false });
        if (isTop) this.tables = [...offsets].sort((a, b) => b - a).map(below);
    }

    private offsetIn(entry: bigint): number {
        if (entry & COMPRESSED) return Number(BigInt.asUintN(70 - this.clusterBits, entry));
        return entry & READS_AS_ZEROS ? 0 : Number(entry & OFFSET);
    }
}

/** The same bytes, which throw at their end if the image goes on beyond it. */
export async function* wholeQcow2(head: Buffer, chunks: Chunks): Chunks {
    const reach = new Reach(head);
    let length = 0;
    for await (const chunk of chunks) {
        reach.take(chunk, length);
        length += chunk.length;
        yield chunk;
    }
    if (reach.furthest < length) return;
    throw new ConfirmedError(
        `the source is a qcow2 image that is cut short: it has ${formatSize(length)}, and needs more than ` +
            `${formatSize(reach.furthest)}. Download it again`,
    );
}
