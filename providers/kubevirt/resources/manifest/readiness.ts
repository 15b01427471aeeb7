/** `waitFor: "ready"`: what that means for the common kinds. */
import { failed, pending, settled, type Failed, type Pending, type Settled } from "../../../core/verdict";
import { SECOND } from "../../../util/time";
import { valuesAt } from "../../../util/values";
import { isStatusCurrent, NOT_SEEN_YET } from "../../objects/expectations";
import { conditionOf, groupOf, holds, quote, type Kind, type Live } from "../../objects/object";
import { runStrategyOf } from "../../workloads/guest";
import { AWAITING_CONSUMER, volumeFault, volumeProgress } from "../../workloads/volume-status";

type Readiness = Settled | Pending | Failed;

/** For faults that a controller keeps retrying. */
const grace = 30 * SECOND;

const numberAt = (object: Live, path: string, otherwise = 0) => Number(valuesAt(object, path)[0] ?? otherwise);
const textAt = (object: Live, path: string) => valuesAt(object, path).find((value) => typeof value === "string") ?? "";

function byCondition(object: Live, type: string): Readiness {
    const condition = conditionOf(object, type);
    if ((condition?.observedGeneration ?? Infinity) < (object.metadata.generation ?? 0)) return NOT_SEEN_YET;
    if (condition?.status === "True") return settled();
    return pending(`the condition ${type} is ${condition?.status ?? "not set"} ${quote(condition)}`.trim());
}

/** Each count in the status must be the one that is wanted: more means that old pods are still there. */
function byCounts(object: Live, wanted: number, ...fields: string[]): Readiness {
    if (numberAt(object, "status.observedGeneration") === 0) return NOT_SEEN_YET;
    const field = fields.find((one) => numberAt(object, `status.${one}`) !== wanted);
    return field ? pending(`${field} is ${numberAt(object, `status.${field}`)}, not ${wanted}`) : settled();
}

const reasonsOf = (object: Live) =>
    [textAt(object, "status.error.message"), ...(object.status?.conditions ?? []).map(({ reason }) => reason)]
        .filter(Boolean)
        .join("; ") || "no reason is given";

function byFlag(object: Live, flag: string): Readiness {
    if (object.status?.[flag] === true) return settled();
    const isOver = object.status?.phase === "Failed" || holds(object, "Failure");
    if (isOver || object.status?.error) return failed(`it has failed: ${reasonsOf(object)}`, isOver ? {} : { grace });
    return pending(`status.${flag} is not true yet: ${reasonsOf(object)}`);
}

function byPhase(object: Live, ...finished: string[]): Readiness {
    const phase = textAt(object, "status.phase");
    if (phase === "Failed") return failed(`it has failed: ${reasonsOf(object)}`);
    return finished.includes(phase) ? settled() : pending(`its phase is ${phase || "not set"}: ${reasonsOf(object)}`);
}

const replicasOf = (object: Live) => numberAt(object, "spec.replicas", 1);
const rollsByHand = (object: Live) =>
    textAt(object, "spec.updateStrategy.type") === "OnDelete" ||
    numberAt(object, "spec.updateStrategy.rollingUpdate.partition") > 0;

/** By kind and group. */
const RULES: Record<string, (object: Live) => Readiness> = {
    "Deployment.apps"(object) {
        const progress = conditionOf(object, "Progressing");
        if (progress?.reason === "ProgressDeadlineExceeded") return failed(quote(progress), { grace });
        if (holds(object, "ReplicaFailure")) return failed(quote(conditionOf(object, "ReplicaFailure")), { grace });
        return byCounts(object, replicasOf(object), "updatedReplicas", "replicas", "availableReplicas");
    },
    "StatefulSet.apps": (object) =>
        byCounts(object, replicasOf(object), ...(rollsByHand(object) ? [] : ["updatedReplicas"]), "readyReplicas"),
    "DaemonSet.apps": (object) =>
        byCounts(
            object,
            numberAt(object, "status.desiredNumberScheduled"),
            ...(rollsByHand(object) ? [] : ["updatedNumberScheduled"]),
            "numberAvailable",
        ),
    "Job.batch": (object) =>
        holds(object, "Failed")
            ? failed(`it has failed: ${quote(conditionOf(object, "Failed"))}`)
            : byCondition(object, "Complete"),
    "Pod.": (object) => (holds(object, "Ready") ? settled() : byPhase(object, "Succeeded")),
    "CustomResourceDefinition.apiextensions.k8s.io": (object) => byCondition(object, "Established"),
    "VolumeSnapshot.snapshot.storage.k8s.io": (object) => byFlag(object, "readyToUse"),
    "DataSource.cdi.kubevirt.io": (object) => byCondition(object, "Ready"),
    "DataVolume.cdi.kubevirt.io"(object) {
        const fault = volumeFault(object);
        if (fault) return failed(`it cannot be filled: ${fault}`, { grace });
        const isAtRest = ["Succeeded", ...AWAITING_CONSUMER].includes(textAt(object, "status.phase"));
        return isAtRest ? settled() : pending(volumeProgress(object));
    },
    "VirtualMachine.kubevirt.io": (object) =>
        ["Always", "RerunOnFailure"].includes(runStrategyOf(object.spec)) ? byCondition(object, "Ready") : settled(),
    "VirtualMachineSnapshot.snapshot.kubevirt.io": (object) => byFlag(object, "readyToUse"),
    "VirtualMachineRestore.snapshot.kubevirt.io": (object) => byFlag(object, "complete"),
    "VirtualMachineClone.clone.kubevirt.io": (object) => byPhase(object, "Succeeded"),
};

const ruleOf = ({ kind, apiVersion }: Kind) => RULES[`${kind}.${groupOf(apiVersion)}`];

export const knowsReadinessOf = (kind: Kind): boolean => !!ruleOf(kind);

export function judgeReadiness(object: Live): Readiness {
    return isStatusCurrent(object) ? (ruleOf(object)?.(object) ?? settled()) : NOT_SEEN_YET;
}
