/** What KubeVirt's status says of a VM and its running instance. */
import { isIPv4, isIPv6 } from "node:net";
import type { Shape } from "../../core/attempt";
import type { Outlook } from "../../core/forecast";
import { interrupts, type Harm } from "../../core/harm";
import { UNKNOWN } from "../../util/unknown";
import { valuesAt } from "../../util/values";
import { conditionOf, holds, quote, type Live } from "../objects/object";
import { fillingProgress } from "./filling";
import { lacksOf } from "./hot-plug";
import type { Guest, Machine } from "./shapes";
import { AWAITING_CONSUMER, volumeFault } from "./volume-status";

export type { Guest, Instance, Machine } from "./shapes";

const FAULTS = [
    "ErrorPvcNotFound",
    "DataVolumeError",
    "ErrorUnschedulable",
    "ErrImagePull",
    "ImagePullBackOff",
    "CrashLoopBackOff",
];
/** Link-local, loopback, unspecified and multicast. */
const UNUSABLE = /^(169\.254\.|127\.|0\.|2(2[4-9]|3\d)\.|fe[89ab].:|ff..:|::1?$)/i;

export function runStrategyOf(spec: unknown): string {
    const { runStrategy, running } = (spec ?? {}) as { runStrategy?: string; running?: boolean };
    return runStrategy ?? (running ? "Always" : "Halted");
}

export function isReady({ object, instance }: Guest): boolean {
    return object.status?.ready === true && holds(instance, "Ready") && !instance?.metadata.deletionTimestamp;
}

export const needsRestart = ({ object, instance }: Guest): boolean => !!instance && holds(object, "RestartRequired");

export const failedStarts = ({ status }: Machine): number => status?.startFailure?.consecutiveFailCount ?? 0;

/** The most telling of the cluster's own messages. */
function explanation({ object, instance }: Guest): string {
    const contrary = ["PodScheduled", "Synchronized", "Ready"]
        .flatMap((type) => [conditionOf(instance, type), conditionOf(object, type)])
        .find((condition) => condition?.status === "False" && condition.message);
    return quote(holds(object, "Failure") ? conditionOf(object, "Failure") : contrary);
}

export function guestProgress(guest: Guest): string {
    const status = guest.object.status;
    if (!status?.conditions) return "KubeVirt has not processed it yet";
    const volumes =
        guest.volumes?.map((one) => `DataVolume ${one.volume.metadata.name}: ${fillingProgress(one)}`) ?? [];
    const failures = failedStarts(guest.object);
    const details = [failures && `${failures} failed starts`, ...volumes, explanation(guest), guest.warning].filter(
        Boolean,
    );
    return `${status.printableStatus}${details.length > 0 ? ` (${details.join("; ")})` : ""}`;
}

export function unfillable({ volumes = [] }: Guest): string | undefined {
    const faulty = volumes.find(({ volume }) => volumeFault(volume))?.volume;
    return faulty && `its DataVolume ${faulty.metadata.name} cannot be filled: ${volumeFault(faulty)}`;
}

/** One that waits for a consumer gets it with the next start, or by being plugged in. */
export const isFillingAny = ({ volumes = [] }: Guest): boolean =>
    volumes.some(({ volume }) => !AWAITING_CONSUMER.includes(volume.status?.phase ?? ""));

/** What keeps it from starting. KubeVirt retries all of these for ever. */
export function guestFault(guest: Guest): string | undefined {
    const isFaulty = FAULTS.includes(guest.object.status?.printableStatus ?? "") || holds(guest.object, "Failure");
    return unfillable(guest) ?? (isFaulty ? guestProgress(guest) : undefined);
}

/** Whether there is an instance that has never started, and cannot. */
export function isStuck(guest: Guest): boolean {
    return ["Pending", "Scheduling"].includes(guest.instance?.status?.phase ?? "") && guestFault(guest) !== undefined;
}

/** An instance that cannot start keeps the spec that it was made from, so a correction never reaches it. */
export function isStuckOnOldSpec(guest: Guest): boolean {
    const { object } = guest;
    const isOld =
        needsRestart(guest) || (object.status?.observedGeneration ?? Infinity) < (object.metadata.generation ?? 0);
    return isOld && isStuck(guest);
}

/** Usable addresses, IPv4 first. Without a name, of all the VM's interfaces but none of the guest's own making. */
export function addressesOf({ instance }: Guest, name?: string): string[] {
    const interfaces = instance?.status?.interfaces?.filter((one) => (name ? one.name === name : one.name)) ?? [];
    const reported = interfaces.flatMap(({ ipAddress = "", ipAddresses = [] }) => [ipAddress, ...ipAddresses]);
    const usable = [...new Set(reported.map((address) => address.replace(/\/\d+$/, "")))].filter(
        (one) => !UNUSABLE.test(one),
    );
    return [...usable.filter((one) => isIPv4(one)), ...usable.filter((one) => isIPv6(one))];
}

export const interfaceNames = (spec: unknown) =>
    valuesAt(spec, "template.spec.domain.devices.interfaces.*.name") as string[];

/** What users are told of a VM. The address is that of the named interface, else of the first. */
export function describeGuest(guest: Guest, name = interfaceNames(guest.object.spec)[0], previous?: unknown) {
    return {
        ready: isReady(guest),
        printableStatus: guest.object.status?.printableStatus ?? "Stopped",
        address: addressesOf(guest, name)[0],
        addresses: addressesOf(guest),
        node: guest.instance?.status?.nodeName,
        restartRequired: needsRestart(guest) || lacksOf(guest, previous).length > 0,
    };
}

export const STOPPING = interrupts("stop the guest");

/** The harm of applying a spec, where that stops a guest which may be running. */
export function halting(spec: unknown, live: Live<unknown> | undefined, askedBy: string[]): Harm | undefined {
    const halts = live && runStrategyOf(spec) === "Halted" && runStrategyOf(live.spec) !== "Halted";
    return halts ? interrupts(STOPPING.what, { askedBy }) : undefined;
}

/** The same, where the run strategy or the VM to adopt is not known yet. `path` leads to the spec among the inputs. */
export function possibleHalting(
    outlook: Outlook<Shape>,
    token: string,
    path: string,
    live: Live<unknown> | undefined,
): Harm[] {
    const own = outlook.stack().find((one) => one.token === token && one.logicalName === outlook.logicalName);
    const declaredAt = (place: string) => valuesAt(own?.declared, place)[0];
    const deciding = [path.split(".")[0] ?? "", path, `${path}.runStrategy`, `${path}.running`];
    const isUnknown = deciding.map(declaredAt).includes(UNKNOWN);
    const mayHalt = outlook.adoptsBlindly
        ? isUnknown || runStrategyOf(declaredAt(path)) === "Halted"
        : isUnknown && !!live && runStrategyOf(live.spec) !== "Halted";
    return mayHalt ? [STOPPING] : [];
}
