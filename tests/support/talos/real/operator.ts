/** What talosctl and kubectl say of real nodes. */
import { generateKeyPairSync } from "node:crypto";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { generateTalosconfig } from "../../../../providers/talos/config/talosconfig";
import { kubernetesTools } from "../../kubevirt/api-server";
import { run } from "../../processes";
import { bundle } from "../fixtures";
import { fileOf, talosctl } from "../talosctl";
import type { RealNode } from "./node";

const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });

/** For control planes. The key for service accounts in the tests' secrets is of a kind that the API server refuses. */
export const USABLE_KEY = {
    cluster: { serviceAccount: { key: btoa(privateKey.export({ type: "sec1", format: "pem" }) as string) } },
};

export async function askTalos({ host }: RealNode, ...args: string[]): Promise<string> {
    const talosconfig = await fileOf(generateTalosconfig({ clusterName: "test", secrets: bundle }));
    return talosctl("--talosconfig", talosconfig, "--endpoints", host, "--nodes", host, ...args);
}

export async function askKubernetes(node: RealNode, ...args: string[]): Promise<string> {
    const kubeconfig = await fileOf(await askTalos(node, "kubeconfig", "-"));
    const flags = ["--kubeconfig", kubeconfig, "--cache-dir", `${kubeconfig}.cache`];
    return run(path.join(await kubernetesTools(), "bin/kubectl"), [...flags, ...args]);
}

export const versionOn = async (node: RealNode) => /Server:[^]*Tag:\s+(\S+)/.exec(await askTalos(node, "version"))[1];

/** The host names of the members that vote. etcd lists them only while it has a quorum. */
export async function votersSeenBy(node: RealNode): Promise<string[]> {
    const rows = (await askTalos(node, "etcd", "members")).trim().split("\n").slice(1);
    return rows
        .filter((row) => row.endsWith("false"))
        .map((row) => row.split(/\s+/)[2])
        .sort();
}

/** The work's result. Throws if, at any look meanwhile, no control plane could list the members of etcd. */
export async function keepingQuorum<T>(controlPlanes: RealNode[], work: () => Promise<T>): Promise<T> {
    let isWorking = true;
    async function watch(): Promise<void> {
        for (; isWorking; await sleep(3000)) await Promise.any(controlPlanes.map(votersSeenBy));
    }
    const [result, watching] = await Promise.allSettled([work().finally(() => (isWorking = false)), watch()]);
    if (result.status === "rejected") throw result.reason;
    if (watching.status === "rejected") throw new Error(`etcd lost its quorum: ${watching.reason.errors.join("\n")}`);
    return result.value;
}
