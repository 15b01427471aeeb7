/** Downloads kept between runs, each under its SHA-256. A file appears whole by a rename, so runs need no lock. */
import { createHash, randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm, stat, utimes, type FileHandle } from "node:fs/promises";
import path from "node:path";
import type { StackConfig } from "../../core/system";
import { ConfirmedError, messageOf } from "../../util/errors";
import { formatSize, GiB, parseSize } from "../../util/size";
import { expandHome } from "../../util/text";
import { HOUR } from "../../util/time";
import { peek, type Chunks } from "./chunks";
import { readChunks, sha256Of } from "./local-file";

const USUAL_LIMIT = 20 * GiB;
/** Nothing else in the folder is ours. */
const OURS = /^pulumi-confirmed-[0-9a-f]{64}(?<unfinished>\.[0-9a-f-]{36})?$/;
/** A run that is alive writes to its file far more often. */
const ABANDONED_AFTER = HOUR;

export class ImageCache {
    private constructor(
        private readonly folder: string,
        private readonly limit: number,
    ) {}

    static configured(config: StackConfig): ImageCache | undefined {
        const [folder, limit] = [config.get("libvirt:imageCache"), config.get("libvirt:imageCacheSize")];
        try {
            return folder ? new ImageCache(expandHome(folder), parseSize(limit || USUAL_LIMIT)) : undefined;
        } catch (error) {
            throw new ConfirmedError(`libvirt:imageCacheSize: ${messageOf(error)}`);
        }
    }

    /** The download with that checksum, if it is here and sound. */
    async find(sha256: string): Promise<{ chunks: Chunks; length: number } | undefined> {
        const file = this.fileOf(sha256);
        // Opened first, so that another run may evict it meanwhile.
        const opened = await peek(readChunks(file), 1).catch(() => undefined);
        const found = opened && (await Promise.all([stat(file), sha256Of(file)]).catch(() => undefined));
        if (!opened || found?.[1] !== sha256) return void (await opened?.close());
        await utimes(file, new Date(), new Date()).catch(() => undefined);
        return { chunks: opened.all, length: found[0].size };
    }

    /** The same chunks, which are kept if they have that checksum. A cache that cannot be written only warns. */
    async *filling(sha256: string, download: Chunks, warn: (text: string) => void): Chunks {
        const unfinished = `${this.fileOf(sha256)}.${randomUUID()}`;
        const hash = createHash("sha256");
        let [file, length]: [FileHandle | undefined, number] = [undefined, 0];
        const drop = async () => {
            await file?.close().catch(() => undefined);
            file = undefined;
            await rm(unfinished, { force: true }).catch(() => undefined);
        };
        const giveUp = (error: unknown) => {
            warn(`the image is not kept in ${this.folder}: ${messageOf(error)}`);
            return drop();
        };
        try {
            await mkdir(this.folder, { recursive: true })
                .then(async () => (file = await open(unfinished, "wx", 0o600)))
                .catch(giveUp);
            for await (const chunk of download) {
                hash.update(chunk);
                length += chunk.length;
                if (file && length > this.limit)
                    await giveUp(`it is larger than the ${formatSize(this.limit)} of libvirt:imageCacheSize`);
                await (file as FileHandle | undefined)?.writeFile(chunk).catch(giveUp);
                yield chunk;
            }
            if (file && hash.digest("hex") === sha256) await this.admit(file, unfinished, sha256).catch(giveUp);
        } finally {
            await drop();
        }
    }

    private fileOf(sha256: string): string {
        return path.join(this.folder, `pulumi-confirmed-${sha256}`);
    }

    /** Makes room by removing what was used longest ago. */
    private async admit(file: FileHandle, unfinished: string, sha256: string): Promise<void> {
        await file.close();
        await rename(unfinished, this.fileOf(sha256));
        const entries = [];
        for (const name of await readdir(this.folder)) {
            const [match, entry] = [OURS.exec(name), path.join(this.folder, name)];
            const found = match && (await stat(entry).catch(() => undefined));
            if (!found) continue;
            if (!match.groups?.unfinished) entries.push({ entry, size: found.size, usedAt: found.mtimeMs });
            else if (Date.now() - found.mtimeMs > ABANDONED_AFTER) await rm(entry, { force: true });
        }
        let total = 0;
        for (const { entry, size } of entries.sort((one, other) => other.usedAt - one.usedAt))
            if ((total += size) > this.limit) await rm(entry, { force: true });
    }
}
