/** The local file that a DataVolume is filled from. */
import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { ConfirmedError, messageOf } from "../../../util/errors";
import { MiB } from "../../../util/size";
import { expandHome } from "../../../util/text";

export interface ImageRecord {
    size: number;
    modified: number;
    sha256: string;
}

export function statImage(path: string): Omit<ImageRecord, "sha256"> {
    try {
        const stats = statSync(expandHome(path));
        if (!stats.isFile() || stats.size === 0) throw new Error("it is empty, or not a file");
        return { size: stats.size, modified: stats.mtimeMs };
    } catch (error) {
        throw new ConfirmedError(`cannot read the image ${path}: ${messageOf(error)}`);
    }
}

export async function* readImage(path: string): AsyncGenerator<Buffer> {
    try {
        yield* createReadStream(expandHome(path), { highWaterMark: MiB }) as AsyncIterable<Buffer>;
    } catch (error) {
        throw new ConfirmedError(`cannot read the image ${path}: ${messageOf(error)}`);
    }
}

/** Whether the file is other than the one uploaded. One that is gone, as on another machine, is not. */
export async function hasChanged(path: string, uploaded: ImageRecord): Promise<boolean> {
    const stats = statSync(expandHome(path), { throwIfNoEntry: false });
    if (!stats || (stats.size === uploaded.size && stats.mtimeMs === uploaded.modified)) return false;
    if (stats.size !== uploaded.size) return true;
    const hash = createHash("sha256");
    for await (const chunk of readImage(path)) hash.update(chunk);
    return hash.digest("hex") !== uploaded.sha256;
}
