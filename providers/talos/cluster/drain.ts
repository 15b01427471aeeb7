/** Takes a node's pods off it before a reboot, as `kubectl drain` does, and lets pods back afterwards. */
import { PassingError } from "../../util/errors";
import { listSome } from "../../util/values";
import type { NodeApi } from "../client/node-api";
import type { KubernetesApi } from "./kubernetes-api";

/** So that only our own cordon is ever lifted. Talos would lift one that bears its mark at once. */
const OUR_CORDON = "pulumi-confirmed/cordoned";

/** A node as Kubernetes knows it. */
export interface Registration {
    name: string;
    isCordonedByUs: boolean;
}

/** Nothing for a node that has not registered, or cannot reach the API server. */
export async function registrationOf({ resources }: NodeApi): Promise<Registration | undefined> {
    type Spec = { nodename: string; annotations?: Record<string, string> };
    const [spec] = await resources.specs<Spec>("k8s", "NodeStatuses.kubernetes");
    return spec && { name: spec.nodename, isCordonedByUs: spec.annotations?.[OUR_CORDON] === "true" };
}

interface Pod {
    metadata: {
        name: string;
        namespace: string;
        deletionTimestamp?: string;
        annotations?: Record<string, string>;
        ownerReferences?: { kind: string }[];
    };
    status?: { phase?: string };
}

const pathOf = (name: string) => `/api/v1/nodes/${encodeURIComponent(name)}`;

function setCordon(kubernetes: KubernetesApi, name: string, isCordoned: true | null): Promise<unknown> {
    const body = {
        metadata: { annotations: { [OUR_CORDON]: isCordoned && "true" } },
        spec: { unschedulable: isCordoned },
    };
    return kubernetes.send(pathOf(name), {
        method: "PATCH",
        type: "application/merge-patch+json",
        body,
        expected: [404],
    });
}

/** Whether it did. A node that is cordoned already is left as it is. */
export async function cordon(kubernetes: KubernetesApi, name: string): Promise<boolean> {
    const node = await kubernetes.send<{ spec?: { unschedulable?: boolean } }>(pathOf(name), { expected: [404] });
    if (!node || node.spec?.unschedulable) return false;
    await setCordon(kubernetes, name, true);
    return true;
}

export const uncordon = (kubernetes: KubernetesApi, name: string) => setCordon(kubernetes, name, null);

const mustGo = ({ metadata, status }: Pod) =>
    !metadata.annotations?.["kubernetes.io/config.mirror"] &&
    !metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet") &&
    !["Succeeded", "Failed"].includes(status?.phase ?? "");

/** Asks each pod to go, and throws for as long as one is there. A disruption budget answers 429 meanwhile. */
export async function evictPods(kubernetes: KubernetesApi, node: string): Promise<void> {
    const query = new URLSearchParams({ fieldSelector: `spec.nodeName=${node}` });
    const pods =
        (await kubernetes.send<{ items: Pod[] }>(`/api/v1/pods?${query.toString()}`))?.items.filter(mustGo) ?? [];
    for (const { name, namespace, deletionTimestamp } of pods.map(({ metadata }) => metadata)) {
        if (deletionTimestamp) continue;
        const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
        const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
        await kubernetes.send(path, { method: "POST", body, expected: [404, 429] });
    }
    const names = pods.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
    if (names.length > 0) throw new PassingError(`these pods have yet to leave it: ${listSome(names)}`);
}
