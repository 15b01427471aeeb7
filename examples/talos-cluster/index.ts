import * as pulumi from "@pulumi/pulumi";
import * as talos from "pulumi-confirmed/talos";

const settings = new pulumi.Config();

/** From a setting like `{ "cp1": "10.0.0.11" }`. */
function nodes(setting: string): Record<string, talos.ClusterNodeArgs> {
    const addresses = Object.entries(settings.getObject<Record<string, string>>(setting) ?? {});
    return Object.fromEntries(addresses.map(([hostname, node]) => [hostname, { node, hostname }]));
}

const cluster = new talos.Cluster("home", {
    talosVersion: settings.get("talosVersion") ?? "v1.12.6",
    kubernetesVersion: settings.get("kubernetesVersion"),
    clusterEndpoint: settings.require("clusterEndpoint"),
    factoryUrl: settings.get("factoryUrl"),
    schematic: { customization: { systemExtensions: { officialExtensions: ["siderolabs/iscsi-tools"] } } },
    controlPlanes: nodes("controlPlanes"),
    workers: nodes("workers"),
    workerPatches: [{ machine: { sysctls: { "vm.nr_hugepages": "1024" } } }],
    // A node that is taken out of the program leaves etcd, and is wiped.
    onDelete: "reset",
});

export const { kubeconfig, talosconfig } = cluster;
