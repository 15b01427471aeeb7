/** A copy of etcd's database in a local file, as `talosctl etcd snapshot` makes it. */
import { createHash, randomBytes } from "node:crypto";
import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { expandHome } from "../../util/text";
import type { NodeApi } from "../client/node-api";

/** etcd ends a snapshot with the SHA-256 of all that came before. */
const DIGEST = 32;

/** The new file in the folder. It holds all of the cluster's objects, so only its owner may read it. */
export async function saveSnapshot(api: NodeApi, folder: string): Promise<string> {
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
    const file = path.resolve(expandHome(folder), `etcd-${time}-${randomBytes(2).toString("hex")}.db`);
    const partial = `${file}.part`;
    try {
        mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
        const descriptor = openSync(partial, "wx", 0o600);
        try {
            await download(api, descriptor);
            renameSync(partial, file);
        } finally {
            closeSync(descriptor);
            rmSync(partial, { force: true });
        }
    } catch (error) {
        if (error instanceof ConfirmedError) throw error;
        throw new ConfirmedError(`cannot save a snapshot of etcd: ${messageOf(error)}. Check etcdSnapshots`);
    }
    return file;
}

async function download(api: NodeApi, descriptor: number): Promise<void> {
    const hash = createHash("sha256");
    let tail = Buffer.alloc(0);
    await api.snapshotEtcd((bytes) => {
        writeFileSync(descriptor, bytes);
        const joined = Buffer.concat([tail, bytes]);
        hash.update(joined.subarray(0, -DIGEST));
        tail = joined.subarray(-DIGEST);
    });
    if (!hash.digest().equals(tail)) throw new PassingError("the snapshot of etcd does not match its checksum");
    fsyncSync(descriptor);
}
