// The host comes from `libvirt:uri`. Run this on the host, or where the guests' subnet is routed.
import * as k8s from "@pulumi/kubernetes";
import * as libvirt from "pulumi-confirmed/libvirt";
import * as talos from "pulumi-confirmed/talos";

const talosVersion = "v1.12.6";

const schematic = new talos.Schematic("image", {
    customization: { systemExtensions: { officialExtensions: ["siderolabs/qemu-guest-agent"] } },
});

const pool = new libvirt.Pool("talos", { path: "/var/lib/libvirt/images/talos" });
const network = new libvirt.Network("talos", { mode: "nat", subnets: ["192.168.150.0/24"] });

// Only the first boot comes from this image. A later version or schematic reaches the nodes as an upgrade.
const source = talos.imageUrlsOutput({ talosVersion, schematic }).disk;
const base = new libvirt.Volume("base", { pool, source }, { ignoreChanges: ["source"] });

function guest(hostname: string, address: string): talos.ClusterNodeArgs {
    const disk = new libvirt.Volume(hostname, { pool, backingVolume: base, size: "20GiB", format: "qcow2" });
    const domain = new libvirt.Domain(hostname, {
        memory: "4GiB",
        vcpus: 2,
        cpu: { mode: "host-passthrough" },
        guestAgent: true,
        disks: [{ volume: disk }],
        interfaces: [{ network, addresses: [address], hostname }],
        waitForAddress: true,
    });
    return { node: domain.address, hostname, replaceWith: [disk] };
}

const cluster = new talos.Cluster("lab", {
    talosVersion,
    schematic,
    clusterEndpoint: "https://192.168.150.11:6443",
    installDisk: "/dev/vda",
    controlPlanes: { cp1: guest("cp1", "192.168.150.11") },
    workers: { w1: guest("w1", "192.168.150.21"), w2: guest("w2", "192.168.150.22") },
    onDelete: "reset",
});

const provider = new k8s.Provider("lab", { kubeconfig: cluster.kubeconfig });
new k8s.core.v1.Namespace("apps", { metadata: { name: "apps" } }, { provider });

export const { kubeconfig, talosconfig } = cluster;
