/** Text files as people really save them. */
import { isUtf8 } from "node:buffer";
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
    const text = (require("./decoder") as typeof import("./decoder")).decode(bytes);
    // The decoder marks what it cannot read, and a password or a file with such a mark in it would be wrong.
    if (text.includes("\uFFFD") && !isUtf8(bytes))
        throw new ConfirmedError(`${what} is not valid UTF-8 text. Save it as UTF-8`);
    return cleanText(text);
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
