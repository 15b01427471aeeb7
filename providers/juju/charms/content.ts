/** Local files and texts as uploads. */
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { ConfirmedError, messageOf } from "../../util/errors";
import { expandHome } from "../../util/text";
import type { Content } from "../client/upload";

/** Neither the name of a charm nor an image begins as these do. */
export const isPath = (value: unknown): boolean =>
    typeof value === "string" && /^(\.{1,2}|~|[a-z]:)?[/\\]|^[^:]+\.charm$/i.test(value);

export function textContent(text: string): Content {
    const digest = (kind: string) => createHash(kind).update(text).digest();
    return { size: Buffer.byteLength(text), sha256: digest("sha256"), sha384: digest("sha384"), body: () => text };
}

async function digested(file: string): Promise<Content> {
    const [sha256, sha384] = [createHash("sha256"), createHash("sha384")];
    let size = 0;
    for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
        sha256.update(chunk);
        sha384.update(chunk);
        size += chunk.length;
    }
    return { size, sha256: sha256.digest(), sha384: sha384.digest(), body: () => createReadStream(file) };
}

/** Every reading of an application asks, so a file is read again only once it has been written. */
const known = new Map<string, { stamp: string; content: Content }>();

export async function fileContent(path: string): Promise<Content> {
    const file = expandHome(path);
    try {
        const status = await stat(file, { bigint: true });
        if (!status.isFile()) throw new Error("it is not a file");
        const stamp = [status.ino, status.size, status.ctimeNs].join();
        const last = known.get(file);
        if (last?.stamp === stamp) return last.content;
        const content = await digested(file);
        known.set(file, { stamp, content });
        return content;
    } catch (error) {
        throw new ConfirmedError(`cannot read ${path}: ${messageOf(error)}`, { cause: error });
    }
}
