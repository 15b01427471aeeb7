/** Whether a node works, as far as that can be asked of it: before bootstrap, and without a CNI, much cannot. */
import { versionOfImage } from "../../image/urls";
import type { MachineView, Reading } from "./shape";

/** Readiness needs a CNI, and the clock a time server. Neither is this resource's to provide. */
const NOT_OURS = ["nodeReady", "time"];

export const isUp = ({ stage }: Reading): boolean => stage === "booting" || stage === "running";

export function ailmentOf({ stage, unmet }: Reading): string | undefined {
    const reasons = unmet.filter(({ name }) => !NOT_OURS.includes(name)).map(({ reason }) => reason);
    return stage === "running" && reasons.length === 0 ? undefined : [`it is ${stage}`, ...reasons].join(": ");
}

export function runsKubernetes({ readyImages = [] }: Reading, version: string): boolean {
    return readyImages.some((image) => image.includes("kube-apiserver") && versionOfImage(image) === version);
}

/** What must pass before a change counts as done, and the next node may have its turn. */
export function awaitedOf(seen: Reading, { memo }: MachineView): string | undefined {
    if (seen.etcd === "starting" || seen.etcd === "unhealthy") return `its etcd is ${seen.etcd}`;
    if (memo.awaitedKubernetes) return `its API server is not yet ready on Kubernetes ${memo.awaitedKubernetes}`;
    return memo.healthy && seen.etcd !== "none" ? ailmentOf(seen) : undefined;
}
