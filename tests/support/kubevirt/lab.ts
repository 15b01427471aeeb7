import { writeFileSync } from "node:fs";
import path from "node:path";
import { kubernetesTools } from "./api-server";
import { Cluster } from "./cluster";
import { volumeSpec, route } from "./objects";

export const installTools = kubernetesTools;

/** What the example `kubevirt-vm` expects to find: a namespace, and an image to clone. */
export async function addGoldenImage({ server }: Cluster): Promise<void> {
    await server.call("POST", "/api/v1/namespaces", { metadata: { name: "engineering" } });
    await server.call("POST", route("dv", "", "engineering"), {
        apiVersion: "cdi.kubevirt.io/v1beta1",
        kind: "DataVolume",
        metadata: { name: "ubuntu-cloud-noble" },
        spec: volumeSpec("4Gi"),
    });
}

export async function startLab(folder: string): Promise<object> {
    const cluster = await Cluster.start();
    cluster.server.startGarbageCollection();
    await addGoldenImage(cluster);
    const kubeconfig = path.join(folder, "kubeconfig");
    writeFileSync(kubeconfig, cluster.connection.kubeconfig, { mode: 0o600 });
    return { connection: { kubeconfig } };
}
