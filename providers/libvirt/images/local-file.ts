import { createCipheriv, createHash } from "node:crypto";
import { open, stat } from "node:fs/promises";
import { codeOf, ConfirmedError, messageOf } from "../../util/errors";
import { MiB } from "../../util/size";
import { isZero } from "./holes";

/** Part of the state format, through `Fingerprint`. */
const CHUNK = MiB;

/** Reads into two buffers in turn, one chunk ahead. */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
    const cannotRead = (error: unknown): never => {
        const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
        throw new ConfirmedError(`cannot read the source ${path}: ${cause}`);
    };
    const file = await open(path).catch(cannotRead);
    const readInto = async (buffer: Buffer) => {
        let length = 0;
        for (let got = 1; got > 0 && length < CHUNK; length += got)
            got = (await file.read(buffer, length, CHUNK - length)).bytesRead;
        return buffer.subarray(0, length);
    };
    let [filling, spare] = [Buffer.allocUnsafeSlow(CHUNK), Buffer.allocUnsafeSlow(CHUNK)];
    let next = readInto(filling);
    try {
        for (let chunk = await next; chunk.length > 0; chunk = await next) {
            [filling, spare] = [spare, filling];
            next = readInto(filling);
            next.catch(() => undefined);
            yield chunk;
        }
    } catch (error) {
        cannotRead(error);
    } finally {
        await next.catch(() => undefined);
        await file.close();
    }
}

/** What stays the same until the file is touched, and its length. Nothing if there is no such file. */
export async function stampOf(path: string): Promise<{ stamp: string; length: number } | undefined> {
    const found = await stat(path).catch(() => undefined);
    return found && { stamp: `${found.size} ${found.mtimeMs} ${found.ctimeMs}`, length: found.size };
}

/**
 * Tells a changed file from a touched one. It is GMAC under a fixed key over the chunks that are not all zeros,
 * because SHA-256 would take as long as the upload. It guards against accidents; `sha256` guards against people.
 */
export class Fingerprint {
    private readonly mac = createCipheriv("aes-128-gcm", Buffer.alloc(16), Buffer.alloc(12));

    update(chunk: Buffer): void {
        const allZeros = isZero(chunk);
        this.mac.setAAD(Buffer.from(`${chunk.length}${allZeros ? "0" : "1"}`));
        if (!allZeros) this.mac.setAAD(chunk);
    }

    digest(_encoding: "hex"): string {
        this.mac.final();
        return this.mac.getAuthTag().toString("hex");
    }
}

async function digestOf(path: string, hash: { update(chunk: Buffer): unknown; digest(encoding: "hex"): string }) {
    for await (const chunk of readChunks(path)) hash.update(chunk);
    return hash.digest("hex");
}

export const fingerprintOf = (path: string): Promise<string> => digestOf(path, new Fingerprint());

export const sha256Of = (path: string): Promise<string> => digestOf(path, createHash("sha256"));
