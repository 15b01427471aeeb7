/** A DataVolume's spec cannot change, so it grows by its claim. */
import { act, failed, pending, settled, warning, type Verdict } from "../../../core/verdict";
import { MiB } from "../../../util/size";
import { valuesAt } from "../../../util/values";
import type { Client } from "../../client/client";
import type { ObjectShape } from "../../objects/managed";
import { conditionOf, holds, quote, refTo } from "../../objects/object";
import { bytesOf } from "../../objects/quantity";
import type { Claim, Volume } from "../../workloads/volume-status";
import { cdiSettings } from "./cdi-config";

export const SIZE_PATHS = ["storage.resources.requests.storage", "pvc.resources.requests.storage"];

/** The bytes that a DataVolume's spec asks for; 0 if it leaves that to its source. */
export const sizeIn = (spec: unknown): number => bytesOf(SIZE_PATHS.flatMap((path) => valuesAt(spec, path))[0]);

export const requestOf = (claim: Claim): number => bytesOf(valuesAt(claim, "spec.resources.requests.storage")[0]);

/** What the claim must ask for to hold a disk of this size. Under `storage`, CDI adds room for the filesystem. */
export async function claimSizeFor(client: Client, size: number, volume: Volume, claim: Claim): Promise<number> {
    const { volumeMode, storageClassName = "" } = claim.spec as { volumeMode?: string; storageClassName?: string };
    if (volumeMode === "Block" || valuesAt(volume, "spec.storage").length === 0) return size;
    const { filesystemOverhead } = await cdiSettings(client);
    const overhead = Number(filesystemOverhead?.storageClass?.[storageClassName] ?? filesystemOverhead?.global ?? 0);
    return overhead > 0 ? Math.ceil((size * (1 + overhead)) / MiB) * MiB : size;
}

export function judgeExpansion(claim: Claim, bytes: number, grace: number): Verdict<ObjectShape> {
    if (requestOf(claim) < bytes) {
        if (claim.status?.phase !== "Bound") {
            return failed("its claim cannot grow before it is bound. Keep the old size until a VM has used it");
        }
        const grow = {
            op: "add",
            path: "/spec/resources/requests/storage",
            value: bytes % MiB ? String(bytes) : `${bytes / MiB}Mi`,
        };
        const ifSame = { op: "test", path: "/metadata/uid", value: claim.metadata.uid };
        return act("expand its claim", (client) => client.patch(refTo(claim), [ifSame, grow]));
    }
    const capacity = claim.status?.capacity?.storage;
    if (bytesOf(capacity) >= bytes) return settled();
    const error = ["ControllerResizeError", "NodeResizeError"].find((type) => holds(claim, type));
    if (error) return failed(`its claim cannot grow: ${quote(conditionOf(claim, error))}`, { grace });
    if (!holds(claim, "FileSystemResizePending")) return pending(`its claim still holds ${capacity}`);
    return warning("the volume has grown. Its filesystem follows when a VM next uses it", settled());
}
