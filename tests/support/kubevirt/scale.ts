import type { StackOptions } from "../engine";
import { ApiServer } from "./api-server";

export const configMapsProgram = (count: number) => `for (let at = 0; at < ${count}; at++) {
    const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "ours-" + at, namespace: "default" }, data: { at: String(at) } };
    new kubevirt.Manifest("r" + at, { manifest });
}`;

export async function scaleProgram(count: number): Promise<StackOptions & { neededCalls: object }> {
    const server = await ApiServer.start();
    const route = "/api/v1/namespaces/default/configmaps";
    const forEach = (call: (name: string) => Promise<unknown>) => async () => {
        for (let at = 0; at < count; at++) await call(`theirs-${at}`);
    };
    return {
        program: configMapsProgram(count),
        config: { "kubernetes:kubeconfig": server.kubeconfigFile },
        neededCalls: {
            up: forEach((name) => server.call("POST", route, { metadata: { name }, data: { name } })),
            refresh: forEach((name) => server.call("GET", `${route}/${name}`)),
            destroy: forEach((name) => server.call("DELETE", `${route}/${name}`)),
        },
    };
}
