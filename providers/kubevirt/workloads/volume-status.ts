/** What CDI's status says of a DataVolume. */
import { conditionOf, holds, quote, type Live } from "../objects/object";

export type Volume = Live<{ phase?: string; progress?: string; restartCount?: number }>;
export type Claim = Live<{ phase?: string; capacity?: { storage?: string } }>;

/** These last until a pod uses the volume, so waiting them out would deadlock with its VM. */
export const AWAITING_CONSUMER = ["WaitForFirstConsumer", "PendingPopulation"];

const BAD_REASON = /Err|Fail|BackOff|Invalid|NotValid|WithoutSource|Unschedulable|OOMKilled/;

/** What keeps going wrong. CDI retries most faults for ever, in a phase that says "in progress". */
export function volumeFault(volume: Volume): string | undefined {
    const { phase, restartCount = 0 } = volume.status ?? {};
    if (phase === "Succeeded" || (phase !== "Failed" && holds(volume, "Running"))) return undefined;
    const conditions = ["Running", "Bound", "Ready"].map((type) => conditionOf(volume, type));
    const bad = conditions.find(
        (condition) => condition?.status !== "True" && BAD_REASON.test(condition?.reason ?? ""),
    );
    if (!bad && phase !== "Failed") return undefined;
    const restarts = restartCount > 0 ? `, after ${restartCount} restarts` : "";
    return `${quote(bad ?? conditions.find((one) => one?.message)) || "no reason is given"} (phase ${phase || "not set"}${restarts})`;
}

export function volumeProgress(volume: Volume): string {
    const { phase, progress } = volume.status ?? {};
    if (!phase) return "CDI has not processed it yet";
    const unbound = holds(volume, "Bound") ? "" : conditionOf(volume, "Bound")?.message;
    return [`phase ${phase}`, progress !== "N/A" && progress, unbound].filter(Boolean).join(", ");
}
