/** libvirt's framing, from its `virnetprotocol.x`: a length, six numbers, and a body. */
import { MiB } from "../../../util/size";
import { decode, encode, ProtocolError, struct, uint, type ValueOf } from "./xdr";

export const Program = { remote: 0x20008086, qemu: 0x20008087, keepalive: 0x6b656570 } as const;
export const Type = { call: 0, reply: 1, message: 2, stream: 3, hole: 6 } as const;
export const Status = { ok: 0, error: 1, more: 2 } as const;

const header = struct({
    length: uint,
    program: uint,
    version: uint,
    procedure: uint,
    type: uint,
    serial: uint,
    status: uint,
});

export const HEADER_LENGTH = 28;
/** libvirt's own limit. */
const LARGEST_FRAME = 32 * MiB + 4;

export type Header = Omit<ValueOf<typeof header>, "length" | "version">;
export type Frame = Header & { body: Buffer };

/** The body stays apart, so that a stream's data is never copied. */
export function encodeHeader(fields: Header, bodyLength: number): Buffer {
    return encode(header, { ...fields, version: 1, length: HEADER_LENGTH + bodyLength });
}

/** Cuts a byte stream into frames. */
export class FrameSplitter {
    private chunks: Buffer[] = [];
    private held = 0;
    private needed = 4;

    push(chunk: Buffer): Frame[] {
        this.chunks.push(chunk);
        this.held += chunk.length;
        if (this.held < this.needed) return [];

        const frames: Frame[] = [];
        let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
        while (rest.length >= (this.needed = rest.length < 4 ? 4 : lengthOf(rest))) {
            frames.push({ ...decode(header, rest), body: rest.subarray(HEADER_LENGTH, this.needed) });
            rest = rest.subarray(this.needed);
        }
        this.chunks = rest.length > 0 ? [rest] : [];
        this.held = rest.length;
        return frames;
    }
}

function lengthOf(bytes: Buffer): number {
    const length = bytes.readUInt32BE();
    if (length < HEADER_LENGTH || length > LARGEST_FRAME)
        throw new ProtocolError(`it announced a message of ${length} bytes`);
    return length;
}
