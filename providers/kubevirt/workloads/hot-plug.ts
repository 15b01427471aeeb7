/**
 * What a VM's spec has and its running guest lacks. KubeVirt reports a change as seen before it has decided on a restart,
 * and some it neither plugs in nor marks, so only the instance's own status can tell.
 */
import { MiB } from "../../util/size";
import { isBag, valuesAt, type Bag } from "../../util/values";
import { holds } from "../objects/object";
import { bytesOf } from "../objects/quantity";
import type { Guest, Instance } from "./shapes";

export interface Lack {
    /** Completes "the guest has yet to get …". */
    what: string;
    /** KubeVirt is at work on it. */
    isUnderWay?: boolean;
}

/** Memory is plugged in blocks of this size. */
const MEMORY_BLOCK = 2 * MiB;

const at = (root: unknown, path: string) => valuesAt(root, path)[0];
const itemsAt = (root: unknown, path: string) => valuesAt(root, `${path}.*`).filter(isBag);
const named = (items: Bag[], name: unknown) => items.find((item) => item.name === name);
const claimOf = (volume: unknown) => at(volume, "dataVolume.name") ?? at(volume, "persistentVolumeClaim.claimName");

/** @param previous The spec that was declared before. A volume that only the instance has may be someone else's. */
export function lacksOf({ object, instance, expanded }: Guest, previous?: unknown): Lack[] {
    if (instance?.status?.phase !== "Running" || instance.metadata.deletionTimestamp) return [];
    const wanted = at(expanded ?? object, "spec.template.spec");
    const isEdited = (object.status?.observedGeneration ?? Infinity) < (object.metadata.generation ?? 0);
    const lacks = [
        ...processorsLacking(wanted, instance),
        ...memoryLacking(wanted, instance),
        ...(isEdited ? [...volumesLacking(wanted, instance), ...interfacesLacking(wanted, instance)] : []),
        ...volumesLingering(wanted, instance, previous),
        ...(holds(instance, "VolumesChange") ? [{ what: "its data onto the new volumes", isUnderWay: true }] : []),
    ];
    // Processors, memory and interfaces are plugged in by way of a migration.
    const migration = instance.status.migrationState;
    const isMigrating = !!migration && !migration.completed && !migration.failed;
    return lacks.map((lack) => ({ isUnderWay: isMigrating, ...lack }));
}

function processorsLacking(wanted: unknown, instance: Instance): Lack[] {
    const sockets = at(wanted, "domain.cpu.sockets") || at(instance, "spec.domain.cpu.sockets");
    const current = at(instance, "status.currentCPUTopology.sockets") ?? at(instance, "spec.domain.cpu.sockets");
    return sockets && current && sockets !== current ? [{ what: `${Number(sockets)} CPU sockets` }] : [];
}

function memoryLacking(wanted: unknown, instance: Instance): Lack[] {
    const given = at(instance, "spec.domain.memory.guest");
    const guest = (at(wanted, "domain.memory.guest") ?? given) as string | number | undefined;
    const { guestRequested = given, guestAtBoot = guestRequested, guestCurrent } = instance.status?.memory ?? {};
    if (!guest || !guestRequested) return [];
    const isShort = !!guestCurrent && bytesOf(guestCurrent) + MEMORY_BLOCK < bytesOf(guest);
    const isPlugged = bytesOf(guestRequested) !== bytesOf(guestAtBoot);
    return bytesOf(guestRequested) !== bytesOf(guest) || (isPlugged && isShort) ? [{ what: `${guest} of memory` }] : [];
}

function volumesLacking(wanted: unknown, instance: Instance): Lack[] {
    return itemsAt(wanted, "volumes").flatMap((volume) => {
        const what = `the volume ${JSON.stringify(volume.name)}`;
        const given = named(itemsAt(instance, "spec.volumes"), volume.name);
        if (!given || claimOf(given) !== claimOf(volume)) return [{ what }];
        const { phase, message } = named(itemsAt(instance, "status.volumeStatus"), volume.name) ?? {};
        if (!valuesAt(given, "*.hotpluggable").includes(true) || phase === "Ready") return [];
        return [{ what: typeof message === "string" ? `${what} (${message})` : what, isUnderWay: true }];
    });
}

function volumesLingering(wanted: unknown, instance: Instance, previous: unknown): Lack[] {
    const isAt = (path: string, name: unknown) => !!named(itemsAt(instance, path), name);
    return itemsAt(previous, "template.spec.volumes")
        .filter(({ name }) => !named(itemsAt(wanted, "volumes"), name))
        .filter(({ name }) => isAt("spec.volumes", name) || isAt("status.volumeStatus", name))
        .map(({ name }) => ({
            what: `the removal of the volume ${JSON.stringify(name)}`,
            isUnderWay: !isAt("spec.volumes", name),
        }));
}

function interfacesLacking(wanted: unknown, instance: Instance): Lack[] {
    return itemsAt(wanted, "domain.devices.interfaces").flatMap(({ name, state = "up" }) => {
        const what = `the interface ${JSON.stringify(name)}`;
        const reported = named(itemsAt(instance, "status.interfaces"), name);
        if (state === "absent") return reported ? [{ what: `the removal of ${what}` }] : [];
        const { infoSource = "domain", linkState = state } = reported ?? {};
        if (!reported || !String(infoSource).includes("domain")) return [{ what }];
        return linkState === state ? [] : [{ what: `${what} ${String(state)}` }];
    });
}
