import { ConfirmedError } from "../../../util/errors";
import { formatSize, MiB } from "../../../util/size";
import type { Chunks } from "../chunks";

/** By 7-Zip's names. */
export type Format = "xz" | "bzip2" | "zstd";

/** A part of a packed file, as a whole file of its own. Read one to its end before asking for the next. */
export interface Piece {
    bytes: Chunks | Iterable<Buffer>;
    /** The memory that decoding it takes: how far it looks back. */
    window: number;
}

/** Twice that of `xz -9`, and the limit of `zstd -d`. */
const LARGEST_WINDOW = 128 * MiB;

export function requireSmallWindow(window: number, packedBy: string, unpackedBy: string): void {
    if (window <= LARGEST_WINDOW) return;
    throw new ConfirmedError(
        `the source was packed with a window of ${formatSize(window)}, as by \`${packedBy}\`, and at most ` +
            `${formatSize(LARGEST_WINDOW)} is supported. Unpack it with \`${unpackedBy}\``,
    );
}
