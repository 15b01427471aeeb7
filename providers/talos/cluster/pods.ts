/** The static pods of a control plane. Their status lags by up to a poll of the kubelet and one of Talos. */
import type { NodeApi } from "../client/node-api";
import { versionOfImage } from "../image/urls";

const COMPONENTS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

export interface Pod {
    name: string;
    /** `outdated` is a container from before the pod's last change. */
    state: "unreported" | "outdated" | "crashing" | "starting" | "ready";
    version?: string;
}

interface ContainerStatus {
    image?: string;
    ready?: string;
    state?: { running?: { startedAt?: string }; waiting?: { reason?: string }; terminated?: object };
}

function stateOf({ ready, state = {} }: ContainerStatus, changedAt: number): Pod["state"] {
    const { running, waiting, terminated } = state;
    if (terminated || /BackOff|Err/.test(waiting?.reason ?? "")) return "crashing";
    // Both times are by the node's clock, so this holds after a killed run too.
    if (Date.parse(running?.startedAt ?? "") / 1000 < changedAt) return "outdated";
    return ready === "true" ? "ready" : "starting";
}

export async function controlPlanePods({ resources }: NodeApi): Promise<Pod[]> {
    const declared = (await resources.list("k8s", "StaticPods.kubernetes")).filter(({ id }) => COMPONENTS.includes(id));
    const statuses = await resources.list("k8s", "StaticPodStatuses.kubernetes");
    return declared.map(({ id: name, updated }) => {
        const status = statuses.find(({ id }) => id.startsWith(`kube-system/${name}-`));
        if (!status) return { name, state: "unreported" };
        const [container = {}] = status.spec<{ containerStatuses?: ContainerStatus[] }>()?.containerStatuses ?? [];
        return { name, state: stateOf(container, updated), version: versionOfImage(container.image ?? "") };
    });
}

const IN_WORDS = {
    unreported: "has not come back",
    outdated: "has yet to restart with the new config",
    crashing: "keeps failing to start",
    starting: "is not ready",
};

/** Talos reports none where it does not trust the kubelet's certificate, so only the `expected` are missed. */
export function podProblem(pods: Pod[], expected: readonly string[] = []): string | undefined {
    for (const { name, state } of pods)
        if (state !== "ready" && (state !== "unreported" || expected.includes(name)))
            return `${name} ${IN_WORDS[state]}`;
    return undefined;
}
