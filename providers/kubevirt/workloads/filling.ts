/** A DataVolume on its way to being filled, and the golden image that a clone waits for. */
import { act, failed, type Verdict } from "../../core/verdict";
import { valuesAt } from "../../util/values";
import type { Client } from "../client/client";
import type { Waiter } from "../client/waiter";
import { ignoring } from "../client/refusal";
import { latestWarning } from "../objects/events";
import type { ObjectShape } from "../objects/managed";
import { bagAt, CLAIM, DATA_VOLUME, FIELD_MANAGER, qualifiedName, refTo, type Ref } from "../objects/object";
import { AWAITING_CONSUMER, volumeProgress, type Volume } from "./volume-status";

export interface Filling {
    volume: Volume;
    /** What only an event says of it. */
    warning?: string;
    /** The volume that it clones, while that is not filled itself. */
    source?: Volume;
}

/** Has a volume filled though no pod uses it yet. */
export const BIND_NOW = "cdi.kubevirt.io/storage.bind.immediate.requested";

export const isFilled = (volume: Volume): boolean => volume.status?.phase === "Succeeded";

export async function readFilling(client: Client, volume: Volume, waiter?: Waiter): Promise<Filling> {
    if (isFilled(volume)) return { volume };
    const { name, uid } = volume.metadata;
    const ref = await sourceOf(client, volume, waiter);
    const source: Volume | undefined = ref && (await client.get(ref, waiter).catch(ignoring(403)));
    const warning = await latestWarning(
        client,
        volume,
        (subject) => subject.uid === uid || (subject.kind === CLAIM.kind && subject.name === name),
        waiter,
    );
    return { volume, warning, source: source && !isFilled(source) ? source : undefined };
}

async function sourceOf(client: Client, volume: Volume, waiter?: Waiter): Promise<Ref | undefined> {
    const refAt = (object: Volume | undefined, path: string): Ref | undefined => {
        const { name, namespace = object?.metadata.namespace } = bagAt(object, path) as Partial<Ref>;
        return name ? { ...DATA_VOLUME, name, namespace } : undefined;
    };
    const pointer = refAt(volume, "spec.sourceRef");
    const holder = pointer ? await client.get({ ...pointer, kind: "DataSource" }, waiter).catch(ignoring(403)) : volume;
    return refAt(holder, "spec.source.pvc");
}

export function fillingProgress({ volume, warning, source }: Filling): string {
    const awaited = source && `waiting for its source ${qualifiedName(source.metadata)} (${volumeProgress(source)})`;
    return [volumeProgress(volume), awaited ?? warning].filter(Boolean).join("; ");
}

/** On storage that binds late, nothing ever consumes a golden image, so its clones would wait for ever. */
export function judgeSource({ source }: Filling, grace: number): Verdict<ObjectShape> | undefined {
    if (!source || !AWAITING_CONSUMER.includes(source.status?.phase ?? "")) return undefined;
    const { annotations = {}, managedFields = [] } = source.metadata;
    if (BIND_NOW in annotations) return undefined;
    const subject = `the source ${qualifiedName(source.metadata)}`;
    const isOurs = managedFields.some(({ manager }) => manager === FIELD_MANAGER);
    // A VM's own volume is to be bound where that VM runs.
    if (isOurs && valuesAt(source, "metadata.ownerReferences.*").length === 0)
        return act(`have ${subject} filled`, (client) => bindNow(client, source), { noRepair: true });
    return failed(`${subject} is not filled until a pod uses it. Give it and its claim the annotation ${BIND_NOW}`, {
        grace,
    });
}

/** CDI goes by the claim. The volume comes last, as the record that it is done. */
async function bindNow(client: Client, source: Volume): Promise<void> {
    for (const kind of [CLAIM, DATA_VOLUME])
        await client.annotate({ ...refTo(source), ...kind }, { [BIND_NOW]: "true" });
}
