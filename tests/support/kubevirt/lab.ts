import { writeFileSync } from "node:fs";
import path from "node:path";
import { until } from "../processes";
import { kubernetesTools } from "./access";
import { Cluster } from "./cluster";
import { volumeSpec, route } from "./objects";
import { describeCluster, REAL_CLUSTER, startRealCluster } from "./real/cluster";
import type { Stage } from "./stage";

export const installTools = kubernetesTools;

/** Those under `integration` run on the stand-ins too. */
const REAL_SUITES = [
    ...["lifecycle", "updates", "storage"].map((name) => `tests/integration/kubevirt/${name}.test.ts`),
    "tests/real/kubevirt/*.real.ts",
];

/** What the example `kubevirt-vm` expects to find: a namespace, and an image to clone. */
export async function addGoldenImage(stage: Stage): Promise<void> {
    const [name, namespace] = ["ubuntu-cloud-noble", "engineering"];
    await stage.server.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    await stage.server.call("POST", route("dv", "", namespace), {
        apiVersion: "cdi.kubevirt.io/v1beta1",
        kind: "DataVolume",
        metadata: { name },
        spec: volumeSpec("4Gi"),
    });
    await until("the golden image", async () => (await stage.get("dv", name, namespace)).status?.phase === "Succeeded");
}

async function startStandIns(): Promise<Stage> {
    const cluster = await Cluster.start();
    cluster.server.startGarbageCollection();
    return cluster;
}

export async function startLab(folder: string, args: string[] = []): Promise<object> {
    const stage = await (args.includes("--real") ? startRealCluster() : startStandIns());
    await addGoldenImage(stage);
    const kubeconfig = path.join(folder, "kubeconfig");
    writeFileSync(kubeconfig, stage.connection.kubeconfig, { mode: 0o600 });
    return { connection: { kubeconfig } };
}

export async function runRealSuites(args: string[]): Promise<number> {
    const { mocha } = require("../commands/test");
    const stage = await startRealCluster();
    return mocha([...REAL_SUITES, "--timeout=300000", ...args], { [REAL_CLUSTER]: describeCluster(stage) });
}
