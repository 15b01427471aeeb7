/** Talos creates the objects of its manifests once, and never updates them. This does, as `talosctl upgrade-k8s` would. */
import { PassingError } from "../../util/errors";
import { readYaml } from "../../util/yaml";
import type { NodeApi } from "../client/node-api";
import { ALL_MANIFESTS } from "../config/components";
import type { KubernetesApi } from "./kubernetes-api";

interface KubernetesObject {
    apiVersion: string;
    kind: string;
    metadata: { name: string; namespace?: string };
}

interface Discovery {
    resources: { name: string; kind: string; namespaced: boolean }[];
}

/** @param due The names of the manifests, without the number that orders them. */
export async function syncManifests(api: NodeApi, kubernetes: KubernetesApi, due: readonly string[]): Promise<void> {
    const manifests = await api.resources.list("controlplane", "Manifests.kubernetes");
    const isDue = (id: string) => due.includes(ALL_MANIFESTS) || due.some((name) => id.replace(/^\d+-/, "") === name);
    for (const { id, yaml } of manifests.filter(({ id }) => isDue(id))) {
        const objects = readYaml(yaml, `the manifest ${id}`, { schema: "core" }).flat() as (KubernetesObject | null)[];
        for (const object of objects) if (object) await apply(kubernetes, object);
    }
}

async function apply(kubernetes: KubernetesApi, object: KubernetesObject): Promise<void> {
    const { apiVersion, kind, metadata } = object;
    const group = `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
    const served = await kubernetes.send<Discovery>(group, { expected: [404] });
    const type = served?.resources.find((one) => one.kind === kind && !one.name.includes("/"));
    // Its definition may have been applied a moment ago.
    if (!type) throw new PassingError(`Kubernetes does not serve ${kind} in ${apiVersion}`);
    const scope = type.namespaced ? `/namespaces/${encodeURIComponent(metadata.namespace ?? "default")}` : "";
    const path = `${group}${scope}/${type.name}/${encodeURIComponent(metadata.name)}?fieldManager=talos&force=true`;
    await kubernetes.send(path, { method: "PATCH", type: "application/apply-patch+yaml", body: object });
}
