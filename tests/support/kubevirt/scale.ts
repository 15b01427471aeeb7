import type { StackOptions } from "../engine";
import { ApiServer } from "./api-server";

export const configMapsProgram = (count: number) => `for (let at = 0; at < ${count}; at++) {
    const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "ours-" + at, namespace: "default" }, data: { at: String(at) } };
    new kubevirt.Manifest("r" + at, { manifest });
}`;

export async function scaleProgram(count: number): Promise<StackOptions> {
    const server = await ApiServer.start();
    return { program: configMapsProgram(count), config: { "kubernetes:kubeconfig": server.kubeconfigFile } };
}
