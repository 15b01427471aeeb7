/** gRPC's framing: a flag, a length, and the message. */
import { ConfirmedError, PassingError } from "../../util/errors";
import { formatSize, MiB } from "../../util/size";

const HEADER = 5;
export const LARGEST_REPLY = 32 * MiB;

export const tooLarge = () => new ConfirmedError(`the reply is over ${formatSize(LARGEST_REPLY)}`);
export const unreadable = () => new PassingError("the reply is cut short or compressed");

export function frame(message: Uint8Array): Buffer {
    const header = Buffer.alloc(HEADER);
    header.writeUInt32BE(message.length, 1);
    return Buffer.concat([header, message]);
}

/** Finds the messages in a stream, wherever its chunks are cut. */
export class Frames {
    private chunks: Buffer[] = [];
    private held = 0;
    /** How many bytes it takes to learn anything more. */
    private needed = HEADER;

    get isPartial(): boolean {
        return this.held > 0;
    }

    /** The messages that this chunk completes. */
    add(chunk: Buffer): Buffer[] {
        this.chunks.push(chunk);
        if ((this.held += chunk.length) < this.needed) return [];
        const messages: Buffer[] = [];
        let rest = Buffer.concat(this.chunks);
        while (rest.length >= (this.needed = sizeOfFirst(rest))) {
            messages.push(rest.subarray(HEADER, this.needed));
            rest = rest.subarray(this.needed);
        }
        [this.chunks, this.held] = [[rest], rest.length];
        return messages;
    }
}

function sizeOfFirst(bytes: Buffer): number {
    if (bytes.length < HEADER) return HEADER;
    if (bytes[0] !== 0) throw unreadable();
    if (bytes.readUInt32BE(1) > LARGEST_REPLY) throw tooLarge();
    return HEADER + bytes.readUInt32BE(1);
}
