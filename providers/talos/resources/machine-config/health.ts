/** Whether a node works, as far as that can be asked of it: before bootstrap, and without a CNI, much cannot. */
import { failed, pending, type Verdict } from "../../../core/verdict";
import { MINUTE, SECOND } from "../../../util/time";
import { podProblem, type Pod } from "../../cluster/pods";
import { configChanges } from "../../config/changes";
import type { MachineShape, MachineView, Reading } from "./shape";

/** Readiness needs a CNI, and the clock a time server. Neither is this resource's to provide. */
const NOT_OURS = ["nodeReady", "time"];

export function ailmentOf({ stage, unmet }: Reading): string | undefined {
    const reasons = unmet.filter(({ name }) => !NOT_OURS.includes(name)).map(({ reason }) => reason);
    return stage === "running" && reasons.length === 0 ? undefined : [`it is ${stage}`, ...reasons].join(": ");
}

export const isReady = (seen: Reading): boolean =>
    !ailmentOf(seen) && !seen.unmet.some(({ name }) => name === "nodeReady");

/** Why it may not reboot yet: only the boot that adds a member to etcd promotes it. */
export function joiningOf({ joining, membership }: Reading): string | undefined {
    if (joining) return "it has yet to join the cluster's etcd";
    return membership?.self?.isLearner ? "it does not yet vote in etcd" : undefined;
}

/** What must pass before a change counts as done, and the next node may have its turn. */
export function awaitedOf(seen: Reading, { memo, notes }: MachineView): string | undefined {
    if (seen.etcd === "starting" || seen.etcd === "unhealthy") return `its etcd is ${seen.etcd}`;
    return (
        joiningOf(seen) ??
        podProblem(seen.pods ?? [], memo.readyPods) ??
        (memo.healthy && seen.etcd !== "none" ? ailmentOf(seen) : undefined) ??
        (notes.awaitsReady && !isReady(seen) ? "it was Ready before the change, and is not yet again" : undefined)
    );
}

/** Longer than the kubelet waits between its first tries. */
const CRASHING = { grace: 2 * MINUTE };

/** The others fail while the API server does, and then back off for minutes. So only that one ends the wait early. */
export function awaiting(reason: string, pods: Pod[] = []): Verdict<MachineShape> {
    if (!pods.some(({ name, state }) => name === "kube-apiserver" && state === "crashing")) return pending(reason);
    return failed(
        `${reason}. \`talosctl logs --kubernetes\` says why. Correct the config, or undo the change`,
        CRASHING,
    );
}

/** Talos asks the kubelet for its health every 5 s and for its pods every 15 s, and etcd every 20 s. */
const ONE_POLL = { worker: 10 * SECOND, controlPlane: 25 * SECOND };
/** For Talos's controllers to turn a config into pods and manifests. */
export const RENDERING = 2 * SECOND;

const POLLED_SECTIONS = /^(machine\.(kubelet|network)|cluster\.(etcd|network|controlPlane))\./;
const POLLED_KINDS =
    /^(Kubelet|KubeNetwork|KubeCluster|KubeSpan|Hostname|Resolver|Network|Link|Bond|Bridge|VLAN|VRF|DHCP|Ethernet|Routing|Layer2|Wireguard)/;

/** Milliseconds for which a node may still call itself healthy after a change that broke it. */
export function timeToShow(before: string, after: string, { etcd }: Reading): number {
    const paths = before === after ? [] : configChanges(before, after).map(({ path }) => `${path.slice(1).join(".")}.`);
    if (paths.some((path) => POLLED_SECTIONS.test(path) || POLLED_KINDS.test(path)))
        return etcd ? ONE_POLL.controlPlane : ONE_POLL.worker;
    return etcd && paths.some((path) => /^(cluster\.|Kube|machine\.(pods|controlPlane))/.test(path)) ? RENDERING : 0;
}
