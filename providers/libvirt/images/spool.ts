import { randomUUID } from "node:crypto";
import { open, statfs, unlink, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { MiB } from "../../util/size";
import type { Backlog } from "./shared-stream";

/**
 * A download so far, in a temporary file that has no name, so that not even a crash leaves it behind. It only saves
 * time: where there is no room for it, it gives up, and later readers download for themselves.
 */
export class Spool implements Backlog {
    isWhole = true;
    private readonly file = this.create().catch(() => undefined);
    private length = 0;
    private room = 0;

    async keep(chunk: Buffer): Promise<Buffer> {
        const file = await this.file;
        const fits = this.isWhole && this.length + chunk.length <= this.room;
        const written = fits
            ? await file?.write(chunk, 0, chunk.length, this.length).catch(() => undefined)
            : undefined;
        if (written?.bytesWritten === chunk.length) this.length += chunk.length;
        else this.close();
        return chunk;
    }

    async at(position: number): Promise<Buffer | undefined> {
        const file = await this.file;
        if (!this.isWhole) return undefined;
        const buffer = Buffer.allocUnsafeSlow(Math.min(MiB, this.length - position));
        const read = await file?.read(buffer, 0, buffer.length, position).catch(() => undefined);
        return read?.bytesRead ? buffer.subarray(0, read.bytesRead) : undefined;
    }

    close(): void {
        this.isWhole = false;
        this.file.then((file) => file?.close()).catch(() => undefined);
    }

    private async create(): Promise<FileHandle> {
        // The pool may be on the same disk, and an image takes at least as much there.
        const { bavail, bsize } = await statfs(tmpdir());
        this.room = (bavail * bsize) / 4;
        const name = path.join(tmpdir(), `pulumi-confirmed-${randomUUID()}`);
        const file = await open(name, "wx+", 0o600);
        await unlink(name);
        return file;
    }
}
