/** XDR (RFC 4506), as far as libvirt uses it. */
import { ConfirmedError } from "../../../util/errors";

export class ProtocolError extends ConfirmedError {
    constructor(detail: string) {
        super(`the server does not speak libvirt's protocol: ${detail}`);
    }
}

export class Reader {
    private offset = 0;

    constructor(private readonly bytes: Buffer) {}

    get remaining(): number {
        return this.bytes.length - this.offset;
    }

    /** The next bytes, less their padding to a multiple of four. */
    take(length: number): Buffer {
        const padded = length + padding(length);
        if (padded > this.remaining) throw new ProtocolError("a message ends too soon");
        this.offset += padded;
        return this.bytes.subarray(this.offset - padded, this.offset - padded + length);
    }
}

export interface Codec<T> {
    write(value: T, parts: Buffer[]): void;
    read(reader: Reader): T;
}

export type ValueOf<C> = C extends Codec<infer T> ? T : never;

const padding = (length: number): number => (4 - (length % 4)) % 4;

function fixed<T>(length: number, write: (bytes: Buffer, value: T) => unknown, read: (bytes: Buffer) => T): Codec<T> {
    return {
        write(value, parts) {
            const bytes = Buffer.alloc(length);
            write(bytes, value);
            parts.push(bytes);
        },
        read: (reader) => read(reader.take(length)),
    };
}

export const nothing: Codec<void> = { write: () => undefined, read: () => undefined };

/** Also `char` and `short`, which take four bytes too. */
export const int = fixed<number>(
    4,
    (bytes, value) => bytes.writeInt32BE(value),
    (bytes) => bytes.readInt32BE(),
);

export const uint = fixed<number>(
    4,
    (bytes, value) => bytes.writeUInt32BE(value),
    (bytes) => bytes.readUInt32BE(),
);

/** Exact up to 2^53, which is 8 PiB. */
export const hyper = fixed<number>(
    8,
    (bytes, value) => bytes.writeBigInt64BE(BigInt(value)),
    (bytes) => Number(bytes.readBigInt64BE()),
);

export const uuid = fixed<string>(
    16,
    (bytes, value) => bytes.write(value.replaceAll("-", ""), "hex"),
    (bytes) => bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
);

export const string: Codec<string> = {
    write(value, parts) {
        const bytes = Buffer.from(value);
        uint.write(bytes.length, parts);
        parts.push(bytes, Buffer.alloc(padding(bytes.length)));
    },
    read: (reader) => reader.take(uint.read(reader)).toString(),
};

export function optional<T>(codec: Codec<T>): Codec<T | undefined> {
    return {
        write(value, parts) {
            uint.write(value === undefined ? 0 : 1, parts);
            if (value !== undefined) codec.write(value, parts);
        },
        read: (reader) => (uint.read(reader) ? codec.read(reader) : undefined),
    };
}

export function fixedList<T>(codec: Codec<T>, length: number): Codec<T[]> {
    return {
        write: (values, parts) => values.forEach((value) => codec.write(value, parts)),
        read(reader) {
            if (length * 4 > reader.remaining) throw new ProtocolError("a list is longer than its message");
            return Array.from({ length }, () => codec.read(reader));
        },
    };
}

export function list<T>(codec: Codec<T>): Codec<T[]> {
    return {
        write(values, parts) {
            uint.write(values.length, parts);
            fixedList(codec, values.length).write(values, parts);
        },
        read: (reader) => fixedList(codec, uint.read(reader)).read(reader),
    };
}

/** The fields travel in the order given. A reply's last fields may be left out if nobody needs them. */
export function struct<T extends object>(fields: { [Key in keyof T]: Codec<T[Key]> }): Codec<T> {
    const keys = Object.keys(fields) as (keyof T)[];
    return {
        write: (value, parts) => keys.forEach((key) => fields[key].write(value[key], parts)),
        read: (reader) => Object.fromEntries(keys.map((key) => [key, fields[key].read(reader)])) as T,
    };
}

export function encode<T>(codec: Codec<T>, value: T): Buffer {
    const parts: Buffer[] = [];
    codec.write(value, parts);
    return Buffer.concat(parts);
}

export function decode<T>(codec: Codec<T>, bytes: Buffer): T {
    return codec.read(new Reader(bytes));
}
