import * as pulumi from "@pulumi/pulumi";
import * as talos from "pulumi-confirmed/talos";

const settings = new pulumi.Config();
// A machine that has booted Talos and waits in maintenance.
const node = settings.require("node");
const clusterEndpoint = settings.require("clusterEndpoint");
const talosVersion = settings.get("talosVersion") ?? "v1.6.6";

const schematic = new talos.Schematic("image", {
    factoryUrl: settings.get("factoryUrl"),
    customization: {
        extraKernelArgs: ["net.ifnames=0", "biosdevname=0"],
        systemExtensions: { officialExtensions: ["siderolabs/qemu-guest-agent"] },
    },
});

const secrets = new talos.Secrets("secrets", { talosVersion });

const config = talos.generateConfigOutput({
    clusterName: "home",
    clusterEndpoint,
    machineType: "controlplane",
    secrets,
    talosVersion,
    schematic,
});

// Each waits for what it needs, so none of the three has a `dependsOn`.
const machine = new talos.MachineConfig("cp", { node, secrets, config });
new talos.Bootstrap("etcd", { node, secrets });
const admin = new talos.Kubeconfig("admin", { node, secrets });

export const version = machine.version;
export const kubernetesVersion = machine.kubernetesVersion;
export const kubeconfig = admin.kubeconfig;
export const talosconfig = talos.generateTalosconfigOutput({
    clusterName: "home",
    secrets,
    endpoints: [node],
    nodes: [node],
});
