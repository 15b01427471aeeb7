/** As much of Kubernetes's API as a drain and an update of manifests use. */
import type { IncomingMessage } from "node:http";

const KINDS = {
    "/api/v1": [{ name: "configmaps", kind: "ConfigMap", namespaced: true }],
    "/apis/apps/v1": [{ name: "daemonsets", kind: "DaemonSet", namespaced: true }],
};

export interface SimulatedPod {
    name: string;
    node: string;
    owner?: string;
    /** A disruption budget refuses so many evictions. */
    refusals?: number;
}

export class SimulatedKubernetes {
    pods: SimulatedPod[] = [];
    /** By path. */
    readonly objects = new Map<string, object>();
    private readonly nodes = new Map<string, { unschedulable?: boolean; annotations: object }>();

    constructor(private readonly events: string[]) {}

    node(name: string) {
        if (!this.nodes.has(name)) this.nodes.set(name, { annotations: {} });
        return this.nodes.get(name);
    }

    answer({ method, url }: IncomingMessage, body: string): [number, object] {
        const { pathname: path, searchParams } = new URL(url, "https://kubernetes");
        const [, nodeName] = /^\/api\/v1\/nodes\/(.+)/.exec(path) ?? [];
        const [, evicted] = /\/pods\/(.+)\/eviction$/.exec(path) ?? [];
        if (KINDS[path]) return [200, { resources: KINDS[path] }];
        if (nodeName)
            return [
                200,
                { spec: method === "PATCH" ? this.patchNode(nodeName, JSON.parse(body)) : this.node(nodeName) },
            ];
        if (evicted) return this.evict(evicted);
        if (path === "/api/v1/pods")
            return [200, { items: this.podsOn(searchParams.get("fieldSelector").split("=")[1]) }];
        if (method !== "PATCH") return [404, { message: "not found" }];
        this.objects.set(path, JSON.parse(body));
        this.events.push(`applied ${path.split("/").at(-1)}`);
        return [200, JSON.parse(body)];
    }

    private patchNode(name: string, { metadata, spec }) {
        this.events.push(`${spec.unschedulable ? "cordoned" : "uncordoned"} ${name}`);
        return Object.assign(this.node(name), spec, { annotations: metadata.annotations });
    }

    private podsOn(node: string) {
        const pods = this.pods.filter((pod) => pod.node === node);
        return pods.map(({ name, owner }) => ({
            metadata: { name, namespace: "default", ownerReferences: [{ kind: owner }] },
        }));
    }

    private evict(name: string): [number, object] {
        const pod = this.pods.find((one) => one.name === name);
        if (pod.refusals-- > 0) return [429, { message: "it would violate the pod's disruption budget" }];
        this.pods = this.pods.filter((one) => one !== pod);
        this.events.push(`evicted ${name}`);
        return [201, {}];
    }
}
