/** Text files as people really save them. */
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { ConfirmedError, messageOf } from "./errors";
import { formatSize, MiB } from "./size";

export const LARGEST_TEXT = 16 * MiB;

/** Without a byte-order mark, and with every line ending a line feed. */
export function cleanText(text: string): string {
    return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}

/** From UTF-8, or from UTF-16 with a byte-order mark, as Windows tools write it. */
export function decodeText(bytes: Uint8Array, what: string): string {
    const mark = Buffer.from(bytes.subarray(0, 2)).toString("hex");
    const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
    try {
        return cleanText(new TextDecoder(encoding, { fatal: true }).decode(bytes));
    } catch {
        throw new ConfirmedError(`${what} is not valid ${encoding.toUpperCase()} text. Save it as UTF-8`);
    }
}

export function expandHome(path: string): string {
    return path.replace(/^~(?=$|[/\\])/, () => homedir());
}

export function readTextFile(path: string, what: string): string {
    let bytes: Buffer;
    try {
        if (statSync(expandHome(path)).size > LARGEST_TEXT) throw new Error(`it is over ${formatSize(LARGEST_TEXT)}`);
        bytes = readFileSync(expandHome(path));
    } catch (error) {
        throw new ConfirmedError(`cannot read ${what} ${path}: ${messageOf(error)}`, { cause: error });
    }
    return decodeText(bytes, `${what} ${path}`);
}
