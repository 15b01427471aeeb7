/** What a VM whose spec is in place is still waited for. */
import type { View } from "../../../core/attempt";
import { failed, pending, settled, warning, type Verdict } from "../../../core/verdict";
import { parseDuration, SECOND } from "../../../util/time";
import { valuesAt } from "../../../util/values";
import { isStatusCurrent, NOT_SEEN_YET } from "../../objects/expectations";
import { conditionOf, holds, quote } from "../../objects/object";
import { judgeSource } from "../../workloads/filling";
import {
    describeGuest,
    failedStarts,
    guestFault,
    guestProgress,
    isFillingAny,
    isReady,
    needsRestart,
    runStrategyOf,
    unfillable,
} from "../../workloads/guest";
import { lacksOf } from "../../workloads/hot-plug";
import type { Guest } from "../../workloads/shapes";
import type { VirtualMachine } from "./inputs";
import { judgeRestart, restartsForEdits } from "./restart";

type Want = VirtualMachine["want"];
type Next = Verdict<VirtualMachine> | undefined;

/** A restart cures it, and so does going back to what the guest has. */
const HOT_PLUG_FAILURE = /^HotPlug(CPU|Memory)Error$/;

export const awaitedInterface = ({ waitForAddress }: Want) =>
    typeof waitForAddress === "string" ? waitForAddress : undefined;

export function judgeGuest(want: Want, guest: Guest, view: View<VirtualMachine>): Verdict<VirtualMachine> {
    const { object, instance } = guest;
    const strategy = runStrategyOf(object.spec);
    const restarting = view.notes.restartedFrom !== undefined;
    if (strategy === "Halted") return instance ? pending(`it is still running: ${guestProgress(guest)}`) : settled();
    if (!instance && !restarting && (strategy === "Manual" || strategy === "WaitAsReceiver")) return settled();
    // Only time tells a guest that has shut itself down from one that is about to be started again.
    if (!restarting && hasShutDown(guest, view)) return settled({ holdFor: SECOND });
    if (!isStatusCurrent(object)) return NOT_SEEN_YET;

    const phase = instance?.status?.phase;
    if (strategy === "Once" && phase === "Failed") return failed(`its one run failed: ${guestProgress(guest)}`);
    if (strategy !== "Always" && !restarting && (phase === "Succeeded" || phase === "WaitingForSync")) return settled();

    const grace = parseDuration(want.failAfter);
    const lacks = lacksOf(guest, view.before?.inputs.spec).map(({ what }) => what);
    const hasGivenUp = view.elapsed - (view.notes.stalledSince ?? Infinity) >= grace;
    const isOutdated = needsRestart(guest) || hasGivenUp;
    const why = needsRestart(guest)
        ? quote(conditionOf(object, "RestartRequired"))
        : `KubeVirt did not apply ${lacks.join(", ")}`;
    const advice =
        view.notes.written &&
        (isOutdated || lacks.length > 0) &&
        `the guest runs with its old settings until it is restarted${why && `: ${why}`}`;
    return (
        guest.volumes?.map((volume) => judgeSource(volume, grace)).find(Boolean) ??
        judgeNewVolumes(guest, grace) ??
        judgeRestart(want, guest, isOutdated, view) ??
        judgeFailure(want, guest, lacks, view) ??
        (isOutdated ? undefined : judgeHotPlug(want, guest, lacks, view)) ??
        warning(advice, judgeReadiness(want, guest, view))
    );
}

/** KubeVirt attends to nothing else while a VM's own volume is being filled, so the guest is not restarted before. */
function judgeNewVolumes(guest: Guest, grace: number): Next {
    if (guest.instance?.status?.phase !== "Running") return undefined;
    const fault = unfillable(guest);
    if (fault) return failed(fault, { grace });
    return isFillingAny(guest) ? pending(guestProgress(guest)) : undefined;
}

/** A running guest stays ready when KubeVirt fails to change it. */
function judgeFailure(want: Want, guest: Guest, lacks: string[], view: View<VirtualMachine>): Next {
    const failure = conditionOf(guest.object, "Failure");
    if (failure?.status !== "True" || guest.instance?.status?.phase !== "Running") return undefined;
    const isCurable = HOT_PLUG_FAILURE.test(failure.reason ?? "");
    if (isCurable && (lacks.length === 0 || restartsForEdits(want, view))) return undefined;
    return failed(`KubeVirt cannot change the guest: ${quote(failure)}`, { grace: parseDuration(want.failAfter) });
}

/** A hot-plug that an earlier run gave up on is not waited for again, unless a restart may follow. */
function judgeHotPlug(want: Want, guest: Guest, lacks: string[], view: View<VirtualMachine>): Next {
    const isAwaited = view.notes.written ? view.before || view.resumed : view.notes.stalledSince === undefined;
    if (lacks.length === 0 || !(isAwaited || restartsForEdits(want, view))) return undefined;
    return pending(
        `the guest does not have these changes yet: ${lacks.join(", ")}${guest.warning ? ` (${guest.warning})` : ""}`,
    );
}

function judgeReadiness(want: Want, guest: Guest, view: View<VirtualMachine>): Verdict<VirtualMachine> {
    const { object, instance } = guest;
    const grace = parseDuration(want.failAfter);
    const fault = isReady(guest) || isEarlierBackOff(guest, view) ? undefined : guestFault(guest);
    if (fault) return failed(`it does not start: ${fault}`, { grace });
    if (object.status?.printableStatus === "Paused") return judgePaused(guest, grace);
    if (!isReady(guest)) return pending(guestProgress(guest));
    if (want.waitForAgent && !holds(instance, "AgentConnected"))
        return pending("it is ready, but its guest agent has not connected. Is qemu-guest-agent installed?");
    if (want.waitForAddress && !describeGuest(guest, awaitedInterface(want)).address) {
        return pending("it is ready, but has no usable address. On a secondary network that takes the guest agent");
    }
    // KubeVirt stores a new preference in one round, and decides on a restart in the next. Nothing marks the second.
    return settled({ holdFor: view.before && view.notes.written && hasNewMatcher(view) ? 2 * SECOND : 0 });
}

const hasNewMatcher = (view: View<VirtualMachine>) => view.asks("spec.instancetype") || view.asks("spec.preference");

/** Only a person ends a pause that a person asked for. */
function judgePaused({ object, instance }: Guest, grace: number): Verdict<VirtualMachine> {
    const pause = conditionOf(instance, "Paused");
    if (pause?.reason === "PausedIOError") return failed(`it is paused: ${quote(pause)}`, { grace });
    const startsPaused = valuesAt(object, "spec.template.spec.startStrategy")[0] === "Paused";
    return warning(!startsPaused && "the guest is paused, and is not unpaused", settled());
}

function isEarlierBackOff({ object }: Guest, { notes }: View<VirtualMachine>): boolean {
    const isBackingOff = object.status?.printableStatus === "CrashLoopBackOff";
    return isBackingOff && failedStarts(object) <= (notes.earlierFailures?.count ?? 0);
}

function hasShutDown({ object, instance }: Guest, { before, resumed }: View<VirtualMachine>): boolean {
    const { printableStatus, startFailure, runStrategy, stateChangeRequests = [] } = object.status ?? {};
    const ranUnder =
        runStrategy ?? (before?.outputs.uid === object.metadata.uid && !resumed && runStrategyOf(before.inputs.spec));
    return (
        [ranUnder, runStrategyOf(object.spec)].every((strategy) => strategy === "RerunOnFailure") &&
        !instance &&
        printableStatus === "Stopped" &&
        !startFailure &&
        stateChangeRequests.length === 0
    );
}
