/** What a VM whose spec is in place is still waited for, and when it is restarted. */
import type { Attempt, View } from "../../../core/attempt";
import { interrupts } from "../../../core/harm";
import { act, failed, pending, settled, warning, type Verdict } from "../../../core/verdict";
import { PassingError } from "../../../util/errors";
import { parseDuration, SECOND } from "../../../util/time";
import { valuesAt } from "../../../util/values";
import type { Client } from "../../client/client";
import { isRefusal } from "../../client/refusal";
import { isStatusCurrent, NOT_SEEN_YET } from "../../objects/expectations";
import { conditionOf, quote } from "../../objects/object";
import {
    describeGuest,
    guestFault,
    guestProgress,
    isReady,
    isStuckOnOldSpec,
    needsRestart,
    runStrategyOf,
    type Guest,
} from "../../workloads/guest";
import type { VirtualMachine } from "./inputs";

type Want = VirtualMachine["want"];

const RESTART = "restart it";

export const RESTARTING = interrupts("restart the guest", { askedBy: ["spec", "restart"] });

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

    const why = quote(conditionOf(object, "RestartRequired"));
    const outdated =
        view.notes.written &&
        needsRestart(guest) &&
        `the guest runs with its old settings until it is restarted${why && `: ${why}`}`;
    return judgeRestart(want, guest, view) ?? warning(outdated, judgeReadiness(want, guest));
}

function judgeReadiness(want: Want, guest: Guest): Verdict<VirtualMachine> {
    const { object } = guest;
    const fault = isReady(guest) ? undefined : guestFault(guest);
    if (fault) return failed(`it does not start: ${fault}`, { grace: parseDuration(want.failAfter) });
    const startsPaused = valuesAt(object, "spec.template.spec.startStrategy")[0] === "Paused";
    if (startsPaused && object.status?.printableStatus === "Paused") return settled();
    if (!isReady(guest)) return pending(guestProgress(guest));
    if (want.waitForAddress && !describeGuest(guest, awaitedInterface(want)).address) {
        return pending("it is ready, but has no usable address. On a secondary network that takes the guest agent");
    }
    return settled();
}

function hasShutDown({ object, instance }: Guest, { before, resumed }: View<VirtualMachine>): boolean {
    const { printableStatus, startFailure, stateChangeRequests = [] } = object.status ?? {};
    const hasRun = before?.outputs.uid === object.metadata.uid && !resumed;
    const rerunsOnFailure = [before?.inputs.spec, object.spec].every(
        (spec) => runStrategyOf(spec) === "RerunOnFailure",
    );
    return (
        hasRun &&
        rerunsOnFailure &&
        !instance &&
        printableStatus === "Stopped" &&
        !startFailure &&
        stateChangeRequests.length === 0
    );
}

function judgeRestart(want: Want, guest: Guest, view: View<VirtualMachine>): Verdict<VirtualMachine> | undefined {
    const { object, instance } = guest;
    const { notes, before, resumed } = view;
    const isOld = instance?.metadata.uid === notes.restartedFrom;
    const underWay = pending(`it is restarting: ${guestProgress(guest)}`);
    if (!instance) return undefined;
    if (isOld && view.done.has(RESTART)) return underWay;
    const isOutdated = needsRestart(guest) || (!notes.restartedFrom && isStuckOnOldSpec(guest));
    if (!isOutdated) return undefined;

    // An adoption restarts nothing. Otherwise a guest that never came up has nothing to lose.
    const isAllowed = want.restart === "auto" || isStuckOnOldSpec(guest);
    const mayRestart = isAllowed && runStrategyOf(object.spec) !== "Once" && (before || resumed);
    const harm = isStuckOnOldSpec(guest) ? undefined : RESTARTING;
    if (!mayRestart || (harm && !view.allows(harm))) return undefined;
    const isLeaving = instance.metadata.deletionTimestamp ?? object.status?.stateChangeRequests?.length;
    if (isLeaving || (notes.restartedFrom && !isOld)) return underWay;
    const restart = async (client: Client, attempt: Attempt<VirtualMachine>) => {
        const { name, namespace } = object.metadata;
        attempt.notes.restartedFrom = instance.metadata.uid;
        const path = `/apis/subresources.kubevirt.io/v1/namespaces/${namespace}/virtualmachines/${name}/restart`;
        await client.session.call("PUT", path, { body: {}, accept: "*/*" }).catch((error: unknown) => {
            throw isRefusal(error, 409) ? new PassingError(error.message) : error;
        });
    };
    return act(RESTART, restart, { harm, noRepair: true });
}
