// pulumi config set libvirt:uri qemu:///system
// pulumi config set image ./AlmaLinux-9-GenericCloud-latest.x86_64.qcow2
// pulumi config set sshKey "$(cat ~/.ssh/id_ed25519.pub)"
import * as pulumi from "@pulumi/pulumi";
import * as libvirt from "pulumi-confirmed/libvirt";

const config = new pulumi.Config();
const sshKey = config.get("sshKey");

const network = new libvirt.Network("kubelab", { name: "kubelab", mode: "nat", subnets: ["192.168.150.0/24"] });

// The volumes name their pool as plain text. That orders them after it, and on destroy before it.
new libvirt.Pool("kubelab", { name: "kubelab", path: config.get("poolPath") ?? "/var/lib/libvirt/kubelab" });

const base = new libvirt.Volume("base", { pool: "kubelab", source: config.require("image") });

const disk = new libvirt.Volume("kubernetes-1", { pool: "kubelab", backingVolume: base, size: "20GiB" });

const seed = new libvirt.CloudInitDisk("commoninit", {
    pool: "kubelab",
    name: "commoninit.iso",
    userData: { hostname: "kubernetes-1", ssh_authorized_keys: sshKey ? [sshKey] : undefined },
});

const guest = new libvirt.Domain("kubernetes-1", {
    name: "kubernetes-1",
    // "qemu" runs on a host without hardware virtualisation.
    type: config.get<"kvm" | "qemu">("domainType") ?? "kvm",
    memory: config.get("memory") ?? "4GiB",
    vcpus: config.getNumber("vcpus") ?? 4,
    disks: [{ volume: disk }],
    cloudInit: seed,
    interfaces: [{ network, addresses: ["192.168.150.31"], hostname: "kubernetes-1" }],
    consoles: [{ type: "serial", logFile: config.get("consoleLog") }, { type: "virtio" }],
    graphics: { type: "spice" },
    waitForAddress: true,
});

export const address = guest.address;
