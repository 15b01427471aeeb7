import { gunzipSync } from "node:zlib";
import { ConfirmedError } from "../../util/errors";
import { MiB } from "../../util/size";

const BLOCK = 512;

/** The first file of a gzipped tar. Talos leaves out the padding and the end blocks, which tar libraries refuse. */
export function firstFileOf(archive: Buffer): string {
    let tar = Buffer.alloc(0);
    try {
        tar = gunzipSync(archive, { maxOutputLength: MiB });
    } catch {
        // Refused below, as an archive without a file.
    }
    const size = parseInt(tar.toString("latin1", 124, 136), 8);
    if (!(size > 0 && BLOCK + size <= tar.length)) throw new ConfirmedError("the node sent a damaged archive");
    return tar.toString("utf8", BLOCK, BLOCK + size);
}
