import { ConfirmedError } from "../../util/errors";
import type { Libvirt } from "../client/client";
import type { Chunks } from "../images/chunks";
import { sendSparse } from "../images/holes";
import type { Sink } from "../client/rpc/connection";
import { LibvirtError } from "../client/rpc/errors";
import type { VolumeHandle } from "../client/rpc/handles";
import * as volumes from "../client/rpc/volumes";
import { describeVolume } from "./volumes";

/** Fills a new volume, and resolves to the number of bytes. A hole keeps old bytes, so never upload over any. */
export async function upload(libvirt: Libvirt, volume: VolumeHandle, chunks: Chunks): Promise<number> {
    let length = 0;
    const fill = async (sink: Sink) => void (length = await sendSparse(chunks, sink));
    await libvirt
        .upload(volumes.upload, { volume, offset: 0, length: 0, flags: volumes.SPARSE_STREAM }, fill)
        .catch((error: unknown) => {
            // When its writing thread fails, the daemon may lose the reason.
            const hasNoReason =
                error instanceof LibvirtError && /did not set virError|cause is unknown/.test(error.message);
            throw hasNoReason
                ? new ConfirmedError("libvirt stopped writing and gave no reason. Is the pool full?")
                : error;
        });
    // libvirt reports success when it is one of the last writes that failed.
    const arrived = (await describeVolume(libvirt, volume))?.length ?? 0;
    if (arrived < length) throw new ConfirmedError(`only ${arrived} of ${length} bytes arrived. Is the pool full?`);
    return length;
}
