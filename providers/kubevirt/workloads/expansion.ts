/** A DataVolume's spec cannot change, so it grows by its claim. */
import { act, failed, pending, settled, warning, type Verdict } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { MiB } from "../../util/size";
import { valuesAt } from "../../util/values";
import type { Client } from "../client/client";
import { ignoring } from "../client/refusal";
import type { ObjectShape } from "../objects/managed";
import { conditionOf, holds, quote, refTo, VIRTUAL_MACHINE } from "../objects/object";
import { bytesOf } from "../objects/quantity";
import { refusalIn } from "../objects/rehearsal";
import { cdiSettings } from "./cdi-config";
import { sizeIn } from "./volume-spec";
import type { Claim, Volume } from "./volume-status";

/** A volume that is declared larger than it was made. */
export interface Growth {
    volume: Volume;
    claim: Claim;
    /** What the claim must ask for. */
    bytes: number;
}

/** From KubeVirt 1.9 on, disks follow their claims without it. */
const GATE = "ExpandDisks";
const NEEDS_GATE = /^v?(0|1\.[0-8])\./;

const requestOf = (claim: Claim): number => bytesOf(valuesAt(claim, "spec.resources.requests.storage")[0]);
const isBlock = (claim: Claim) => valuesAt(claim, "spec.volumeMode")[0] === "Block";

export const isRequested = ({ claim, bytes }: Growth): boolean => requestOf(claim) >= bytes;

/** Nothing if the volume was made at that size, or has no claim yet. */
export async function growthTo(
    client: Client,
    size: number,
    volume: Volume,
    claim: Claim | undefined,
): Promise<Growth | undefined> {
    if (!claim || size <= sizeIn(volume.spec)) return undefined;
    if (isBlock(claim) || valuesAt(volume, "spec.storage").length === 0) return { volume, claim, bytes: size };
    // Under `storage`, CDI adds room for the filesystem.
    const { filesystemOverhead } = await cdiSettings(client);
    const { storageClassName = "" } = claim.spec as { storageClassName?: string };
    const overhead = Number(filesystemOverhead?.storageClass?.[storageClassName] ?? filesystemOverhead?.global ?? 0);
    return { volume, claim, bytes: overhead > 0 ? Math.ceil((size * (1 + overhead)) / MiB) * MiB : size };
}

/** @param subject What messages call the claim. */
export function judgeExpansion(growth: Growth, grace: number, subject = "its claim"): Verdict<ObjectShape> {
    const { claim, bytes } = growth;
    if (!isRequested(growth)) {
        if (claim.status?.phase === "Bound") return act(`expand ${subject}`, (client) => expand(client, growth));
        return failed(`${subject} cannot grow before it is bound. Keep the old size until a VM has used it`);
    }
    const capacity = claim.status?.capacity?.storage;
    if (bytesOf(capacity) >= bytes) return settled();
    const error = ["ControllerResizeError", "NodeResizeError"].find((type) => holds(claim, type));
    if (error) return failed(`${subject} cannot grow: ${quote(conditionOf(claim, error))}`, { grace });
    if (!holds(claim, "FileSystemResizePending")) return pending(`${subject} still holds ${capacity}`);
    return warning(`${subject} has grown. Its filesystem follows when a VM next uses it`, settled());
}

export async function foreseeGrowths(client: Client, growths: Growth[] = []) {
    const due = growths.filter((growth) => !isRequested(growth) && growth.claim.status?.phase === "Bound");
    const refusals = due.map((growth) => expand(client, growth, true).then(() => [], refusalIn));
    return {
        effects: due.map(({ claim }) => `expand the claim "${claim.metadata.name}" in place`),
        warnings: (await Promise.all(refusals)).flat(),
    };
}

async function expand(client: Client, { volume, claim, bytes }: Growth, dryRun = false): Promise<void> {
    const holdsImage = !isBlock(claim) && valuesAt(volume, "spec.contentType")[0] !== "archive";
    if (holdsImage && (await leavesImagesAlone(client))) {
        throw new ConfirmedError(
            `the disk would stay as it is within the larger claim. Keep the old size, or turn on KubeVirt's feature gate ${GATE}`,
        );
    }
    const value = bytes % MiB ? String(bytes) : `${bytes / MiB}Mi`;
    const operations = [
        { op: "test", path: "/metadata/uid", value: claim.metadata.uid },
        { op: "add", path: "/spec/resources/requests/storage", value },
    ];
    await client.patch(refTo(claim), operations, { dryRun });
}

/** KubeVirt lets every user read its own settings. */
async function leavesImagesAlone(client: Client): Promise<boolean> {
    const [settings] = (await client.everywhere({ ...VIRTUAL_MACHINE, kind: "KubeVirt" }).catch(ignoring(403))) ?? [];
    const gates = valuesAt(settings, "spec.configuration.developerConfiguration.featureGates.*");
    return NEEDS_GATE.test(String(settings?.status?.observedKubeVirtVersion)) && !gates.includes(GATE);
}
