/** When a guest is restarted. */
import type { Attempt, View } from "../../../core/attempt";
import { interrupts, type Harm } from "../../../core/harm";
import { act, pending, type Verdict } from "../../../core/verdict";
import { PassingError } from "../../../util/errors";
import type { Client } from "../../client/client";
import { isRefusal } from "../../client/refusal";
import { guestProgress, isStuckOnOldSpec, runStrategyOf } from "../../workloads/guest";
import type { Guest } from "../../workloads/shapes";
import { RESTART_STAMP, stampOf, subresourceOf, type VirtualMachine } from "./inputs";

type Want = VirtualMachine["want"];

const RESTART = "restart it";

export const RESTARTING = interrupts("restart the guest", { askedBy: ["spec", "restart"] });
const RESTARTING_AS_TOLD = interrupts(RESTARTING.what, { askedBy: ["restartOn"] });

/** An adoption restarts nothing, and KubeVirt restarts no guest that is to run once. */
export const canRestart = (want: Want, { before, resumed }: View<VirtualMachine>): boolean =>
    runStrategyOf(want.spec) !== "Once" && (!!before || resumed);

export const restartsForEdits = (want: Want, view: View<VirtualMachine>): boolean =>
    canRestart(want, view) && want.restart === "auto" && view.allows(RESTARTING);

/** Whether `restartOn` has changed, and the guest was started before that. */
export function isToldToRestart(want: Want, { instance }: Guest, view: View<VirtualMachine>): boolean {
    const stamp = stampOf(want);
    const isOlder = !!instance && !!stamp && instance.metadata.annotations?.[RESTART_STAMP] !== stamp;
    return isOlder && canRestart(want, view) && view.asks("restartOn");
}

/** @param isOutdated The guest will not take up its spec while it runs. */
export function judgeRestart(
    want: Want,
    guest: Guest,
    isOutdated: boolean,
    view: View<VirtualMachine>,
): Verdict<VirtualMachine> | undefined {
    const { object, instance } = guest;
    const { restartedFrom } = view.notes;
    if (!instance) return undefined;
    const isOld = instance.metadata.uid === restartedFrom;
    const underWay = pending(`it is restarting: ${guestProgress(guest)}`);
    if (isOld && view.done.has(RESTART)) return underWay;

    let harm: Harm | undefined;
    // A guest that never came up has nothing to lose.
    if (canRestart(want, view) && (!restartedFrom || isOld) && isStuckOnOldSpec(guest)) harm = undefined;
    else if (isToldToRestart(want, guest, view)) harm = RESTARTING_AS_TOLD;
    else if (isOutdated && restartsForEdits(want, view)) harm = RESTARTING;
    else return undefined;

    const isLeaving = instance.metadata.deletionTimestamp ?? object.status?.stateChangeRequests?.length;
    if (isLeaving || (restartedFrom && !isOld)) return underWay;
    const restart = async (client: Client, attempt: Attempt<VirtualMachine>) => {
        attempt.notes.restartedFrom = instance.metadata.uid;
        await client.session
            .call("PUT", subresourceOf(object, "restart"), { body: {}, accept: "*/*" })
            .catch((error: unknown) => {
                throw isRefusal(error, 409) ? new PassingError(error.message) : error;
            });
    };
    return act(RESTART, restart, { harm, noRepair: true });
}
