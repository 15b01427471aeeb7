import { gzipSync } from "fflate";
import type { Resource } from "./fields";

/** Below this size, gzip's header costs more than it can save. */
const WORTH_COMPRESSING = 32;

const isUnreserved = Array.from({ length: 256 }, (_, byte) => /[\w.~-]/.test(String.fromCharCode(byte)));

/** The shortest of three encodings. `compression` is what the user says the bytes already have. */
export function asDataUrl(bytes: Buffer, compression = ""): Pick<Resource, "source" | "compression"> {
    // An empty `compression` is stated, or a config that merges this one would lend it its own.
    const plain = { source: shorterUrl(bytes), compression };
    if (compression || bytes.length < WORTH_COMPRESSING) return plain;
    // Node's zlib gives other bytes on other processors and releases, which would show as a changed config.
    const packed = base64Url(Buffer.from(gzipSync(bytes, { level: 9, mtime: 0 })));
    return packed.length + "gzip".length < plain.source.length ? { source: packed, compression: "gzip" } : plain;
}

function base64Url(bytes: Buffer): string {
    return `data:;base64,${bytes.toString("base64")}`;
}

function shorterUrl(bytes: Buffer): string {
    const base64 = base64Url(bytes);
    const escapedLength = bytes.reduce((length, byte) => length + (isUnreserved[byte] ? 1 : 3), "data:,".length);
    if (base64.length < escapedLength) return base64;
    const escape = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
    return `data:,${bytes.toString("latin1").replace(/[^\w.~-]/g, escape)}`;
}
