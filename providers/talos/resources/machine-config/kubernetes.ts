/** An upgrade of Kubernetes, in the order of `talosctl upgrade-k8s`: images, API servers, the kubelet, manifests. */
import { interrupts, type Harm } from "../../../core/harm";
import { act, pending, warning, type Verdict } from "../../../core/verdict";
import { PassingError } from "../../../util/errors";
import { listSome } from "../../../util/values";
import type { NodeApi } from "../../client/node-api";
import { etcdStateOf } from "../../cluster/etcd";
import { KubernetesApi } from "../../cluster/kubernetes-api";
import { syncManifests } from "../../cluster/manifests";
import { controlPlanePods, podProblem } from "../../cluster/pods";
import { peersOf } from "../../cluster/roll-call";
import { ALL_MANIFESTS, withControlPlaneOn } from "../../config/components";
import { compareVersions, kubernetesConflict } from "../../config/versions";
import type { TalosClient } from "../../system";
import { controlPlaneLock, factsOf, goalOf, takesEffect } from "./goal";
import { awaiting, RENDERING } from "./health";
import type { ApiServer, MachineAttempt, MachineShape, MachineView, Reading, Want } from "./shape";
import { ADDRESSES, snapshotFirst } from "./writes";

const ASKED_BY = { askedBy: ["config", ...ADDRESSES] };

const isOlder = (version: string | undefined, than: string | undefined) =>
    !!version && !!than && compareVersions(version, than) < 0;

/** Whether the config raises the kubelet's version at once. */
export function upgradesKubernetes(want: Want, seen: Reading): boolean {
    const isNewer = isOlder(factsOf(seen, want).kubernetesVersion, goalOf(want).kubernetesVersion);
    return isNewer && takesEffect(want) && !want.force && (seen.etcd ?? "healthy") === "healthy";
}

/** No kubelet may be newer than any API server, so the first control plane to be upgraded sees to all of those. */
export function harmOfLeading(want: Want, seen: Reading): Harm | undefined {
    const { apiServerVersion } = goalOf(want);
    if (!seen.etcd || peersOf(want).length === 0 || !apiServerVersion || !upgradesKubernetes(want, seen))
        return undefined;
    return interrupts(`restart each API server on Kubernetes ${apiServerVersion}, before any kubelet`, ASKED_BY);
}

export async function readApiServers(client: TalosClient, want: Want): Promise<ApiServer[]> {
    const read = async (node: string, api: NodeApi): Promise<ApiServer[]> => {
        if ((await etcdStateOf(api)) === "none") return [];
        const [talosVersion, active = "", pods] = await Promise.all([
            api.version(),
            api.config("active"),
            controlPlanePods(api),
        ]);
        return [{ node, talosVersion, version: factsOf({ active }, want).apiServerVersion, pods }];
    };
    const found = await Promise.all(
        [want.node, ...peersOf(want)].map((node) => client.probe({ ...want, node }, (api) => read(node, api))),
    );
    return found.flatMap((one) => ("inMaintenanceAt" in one ? [] : one));
}

/** What comes before the node's own config. Nothing once that may be applied. */
export function prepareKubernetes(
    want: Want,
    seen: Reading,
    { notes }: MachineView,
): Verdict<MachineShape> | undefined {
    if (!upgradesKubernetes(want, seen)) return undefined;
    const { apiServerVersion: version = "" } = goalOf(want);
    const servers = (seen.apiServers ?? []).filter(({ talosVersion }) => !kubernetesConflict(talosVersion, version));
    if (!notes.hasPulledImages) {
        const isPartial = servers.length < (seen.apiServers?.length ?? 0);
        const text = `the Talos of another control plane cannot run Kubernetes ${version}, so its API server comes later`;
        return warning(isPartial && text, pullImages(want, seen, servers));
    }
    for (const { node, version: declared, pods } of servers) {
        if (isOlder(declared, version)) return moveControlPlane(want, seen, node, version);
        const stillOld = pods.find((pod) => pod.name === "kube-apiserver" && isOlder(pod.version, version));
        const problem = podProblem(pods) ?? (stillOld && `kube-apiserver still runs ${stillOld.version}`);
        if (problem) return awaiting(`on ${node}, ${problem}`, pods);
    }
    return undefined;
}

function pullImages(want: Want, seen: Reading, servers: ApiServer[]): Verdict<MachineShape> {
    const { kubeletImage = "", controlPlaneImages } = goalOf(want);
    return act("pull the images of Kubernetes", async (client, attempt) => {
        for (const node of new Set([want.node, ...servers.map((server) => server.node)])) {
            await client.visit({ ...want, node }, async (api) => {
                for (const image of seen.etcd ? controlPlaneImages : []) await api.pullImage("cri", image);
                await api.pullImage("system", kubeletImage);
            });
        }
        if (seen.etcd) await client.visit(want, (api) => snapshotFirst(api, want, attempt));
        attempt.notes.hasPulledImages = true;
    });
}

function moveControlPlane(want: Want, seen: Reading, node: string, version: string): Verdict<MachineShape> {
    const run = (client: TalosClient) =>
        client.visit({ ...want, node }, async (api) => {
            const active = await api.config("active");
            if (active === undefined) throw new PassingError(`${node} has not yet loaded its config`);
            await api.apply(withControlPlaneOn(active, version), "no-reboot");
        });
    const options = { harm: harmOfLeading(want, seen), lock: controlPlaneLock(want) };
    return act(`bring the API server on ${node} to ${version}`, run, options);
}

export function harmOfSyncing({ memo: { staleManifests = [] } }: MachineView): Harm | undefined {
    if (staleManifests.length === 0) return undefined;
    const which = staleManifests.includes(ALL_MANIFESTS)
        ? "of kube-proxy, CoreDNS and all else that Talos installs"
        : listSome([...staleManifests]);
    return interrupts(`update the manifests ${which}`, ASKED_BY);
}

/** Nothing if no manifest is out of date. */
export function updateManifests(want: Want, view: MachineView): Verdict<MachineShape> | undefined {
    const harm = harmOfSyncing(view);
    if (!harm) return undefined;
    if (view.elapsed - (view.notes.appliedAt ?? -Infinity) < RENDERING) return pending("it is rendering its manifests");
    const run = (client: TalosClient, { memo }: MachineAttempt) =>
        client.visit(want, async (api) => {
            await syncManifests(api, await KubernetesApi.near(client, want, api, true), memo.staleManifests ?? []);
            delete memo.staleManifests;
        });
    return act("update its manifests in Kubernetes", run, { harm, lock: controlPlaneLock(want) });
}
