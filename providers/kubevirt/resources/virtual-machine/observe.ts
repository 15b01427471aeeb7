/** Reads a VM with what it waits for. */
import type { Attempt } from "../../../core/attempt";
import { valuesAt } from "../../../util/values";
import type { Client } from "../../client/client";
import type { Waiter } from "../../client/waiter";
import { ignoring } from "../../client/refusal";
import { latestWarning } from "../../objects/events";
import { isStatusCurrent } from "../../objects/expectations";
import { readObject } from "../../objects/managed";
import { DATA_VOLUME, INSTANCE, refTo } from "../../objects/object";
import { isFilled, readFilling } from "../../workloads/filling";
import { failedStarts, isFillingAny, isReady } from "../../workloads/guest";
import { lacksOf } from "../../workloads/hot-plug";
import { readOutgrown, recordGrown, sizesIn } from "../../workloads/own-volumes";
import type { Guest, Instance, Machine } from "../../workloads/shapes";
import { declaredOf, subresourceOf, type VirtualMachine } from "./inputs";

const AWAITING_VOLUMES = ["Provisioning", "WaitingForVolumeBinding", "DataVolumeError"];

function awaitedVolumes(guest: Guest): string[] {
    const { object } = guest;
    const namesAt = (path: string) => valuesAt(object, path) as string[];
    if (AWAITING_VOLUMES.includes(object.status?.printableStatus ?? ""))
        return namesAt("spec.template.spec.volumes.*.dataVolume.name");
    // Beside a running guest, the status does not tell of a new volume.
    return lacksOf(guest).length > 0 ? namesAt("spec.dataVolumeTemplates.*.metadata.name") : [];
}

export async function readGuest(client: Client, object: Machine, waiter?: Waiter): Promise<Guest> {
    const ref = refTo(object);
    const instance: Instance | undefined = await client.get({ ...ref, ...INSTANCE }, waiter);
    const names = awaitedVolumes({ object, instance });
    const volumes = await Promise.all(
        names.map(async (name) => {
            const volume = await client.get({ ...ref, ...DATA_VOLUME, name }, waiter).catch(ignoring(403));
            return volume && !isFilled(volume) ? [await readFilling(client, volume, waiter)] : [];
        }),
    );
    return { object, instance, volumes: volumes.flat() };
}

export async function observe(client: Client, want: VirtualMachine["want"], attempt: Attempt<VirtualMachine>) {
    const object: Machine | undefined = await readObject(client, refTo(declaredOf(want, attempt)), attempt);
    if (!object) return undefined;
    const guest = await readGuest(client, object, attempt);
    const { before, notes, memo } = attempt;
    if (before && notes.written && guest.instance && isStatusCurrent(object))
        guest.expanded = await readExpanded(client, object, attempt);
    const lacks = lacksOf(guest, before?.inputs.spec);
    if (!isReady(guest) || lacks.length > 0) guest.warning = await warningOf(client, guest, attempt);

    const isStalled = lacks.length > 0 && !lacks.some(({ isUnderWay }) => isUnderWay) && !isFillingAny(guest);
    notes.stalledSince = isStalled ? (notes.stalledSince ?? attempt.elapsed) : undefined;
    const made = { ...sizesIn(before?.inputs.spec), ...memo.sizes };
    return { ...guest, outgrown: await readOutgrown(client, object, want.spec, made, attempt) };
}

/** Unlike a refresh, a create or an update knows what the program wants, and has the time to wait. */
export async function observeToChange(client: Client, want: VirtualMachine["want"], attempt: Attempt<VirtualMachine>) {
    const guest = await observe(client, want, attempt);
    if (!guest) return undefined;
    recordGrown(attempt.memo, want.spec, guest.outgrown);
    noteEarlierFailures(guest.object, attempt);
    return guest;
}

/** A back-off that began earlier says nothing of the spec or the cluster as they are now. */
function noteEarlierFailures(object: Machine, { notes, before, resumed }: Attempt<VirtualMachine>): void {
    const { generation } = object.metadata;
    if (notes.earlierFailures && notes.earlierFailures.generation === generation) return;
    // One more start may be under way with the old spec. KubeVirt counts even a stuck instance that we replace.
    const underWay = before || resumed ? 1 : 0;
    notes.earlierFailures = { generation, count: failedStarts(object) + underWay };
}

/** It changes only with the VM's spec. */
async function readExpanded(client: Client, object: Machine, { notes }: Attempt<VirtualMachine>) {
    if (valuesAt(object, "spec.instancetype").length === 0) return undefined;
    if (notes.expanded?.metadata.generation !== object.metadata.generation) {
        notes.expanded = await client.session
            .call<Machine>("GET", subresourceOf(object, "expand-spec"))
            .catch(ignoring(400, 403, 404));
    }
    return notes.expanded;
}

function warningOf(client: Client, { object, instance }: Guest, waiter: Waiter) {
    const uids = [object.metadata.uid, instance?.metadata.uid, ...Object.keys(instance?.status?.activePods ?? {})];
    return latestWarning(client, object, ({ uid }) => !!uid && uids.includes(uid), waiter);
}
