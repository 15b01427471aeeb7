import { ConfirmedError } from "../../util/errors";
import type { Libvirt } from "../client/client";
import type { Sink } from "../client/rpc/connection";
import { Code, hasCode, unless } from "../client/rpc/errors";
import type { VolumeHandle } from "../client/rpc/handles";
import * as volumes from "../client/rpc/volumes";
import { peek, type Chunks } from "../images/chunks";
import { sendSparse } from "../images/holes";
import { describeVolume, type VolumeReading } from "./volumes";

/** Fills a new volume, and resolves to the number of bytes. A hole keeps old bytes, so never upload over any. */
export async function upload(libvirt: Libvirt, volume: VolumeHandle, chunks: Chunks): Promise<number> {
    let length = 0;
    const fill = async (sink: Sink) => void (length = await sendSparse(chunks, sink));
    await libvirt
        .upload(volumes.upload, { volume, offset: 0, length: 0, flags: volumes.SPARSE_STREAM }, fill)
        .catch((error: unknown) => {
            // When its writing thread fails, the daemon may lose the reason.
            throw hasCode(error, Code.internal)
                ? new ConfirmedError(`libvirt stopped writing: ${error.message}. Is the pool full?`)
                : error;
        });
    // libvirt reports success when it is one of the last writes that failed.
    const arrived = (await describeVolume(libvirt, volume))?.length ?? 0;
    if (arrived < length) throw new ConfirmedError(`only ${arrived} of ${length} bytes arrived. Is the pool full?`);
    return length;
}

/** What an image begins with until the rest of it is in place. Its form is permanent. */
const UNFINISHED = Buffer.from("pulumi-confirmed: this upload is not finished\n".padEnd(64, "\0"));

/** Writes the first bytes last, so that half an image is never taken for a whole one, by anyone. */
export async function uploadImage(
    libvirt: Libvirt,
    volume: VolumeHandle,
    chunks: Chunks,
    beforeFinishing: () => Promise<void>,
): Promise<void> {
    const { head, all } = await peek(chunks, UNFINISHED.length);
    const start = Buffer.from(head.subarray(0, UNFINISHED.length));
    UNFINISHED.copy(head);
    await upload(libvirt, volume, all);
    await beforeFinishing();
    await libvirt.upload(volumes.upload, { volume, offset: 0, length: start.length, flags: 0 }, (sink) =>
        sink.data(start),
    );
}

export async function isMarkedUnfinished(
    libvirt: Libvirt,
    { handle: volume, length }: VolumeReading,
): Promise<boolean> {
    const range = { volume, offset: 0, length: Math.min(length, UNFINISHED.length), flags: 0 };
    const start = length > 0 && (await unless(Code.noVolume, libvirt.download(volumes.download, range)));
    return !!start && start.equals(UNFINISHED.subarray(0, range.length));
}
