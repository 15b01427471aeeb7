import { readFileSync, statSync } from "node:fs";
import { isUtf8 } from "node:buffer";
import { codeOf, ConfirmedError, messageOf } from "../../../../util/errors";
import { formatSize } from "../../../../util/size";
import { decodeText, LARGEST_TEXT } from "../../../../util/text";

/** One of OpenSSH's files; nothing if there is none. Like OpenSSH, takes comments in any encoding. */
export function readSshFile(file: string): string | undefined {
    let bytes: Buffer;
    try {
        const stats = statSync(file);
        // /dev/null is the usual way to name no file.
        if (!stats.isFile()) return undefined;
        if (stats.size > LARGEST_TEXT) throw new Error(`it is over ${formatSize(LARGEST_TEXT)}`);
        bytes = readFileSync(file);
    } catch (error) {
        if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
        throw new ConfirmedError(`cannot read ${file}: ${messageOf(error)}`);
    }
    const isUnicode = isUtf8(bytes) || /^(fffe|feff)/.test(bytes.toString("hex", 0, 2));
    return decodeText(isUnicode ? bytes : Buffer.from(bytes.toString("latin1")), file);
}
