// A guest on a disk of its own, confirmed to have booted. Without an image, only the disks are made.
//
// pulumi config set image ./debian-12-genericcloud-amd64.qcow2
import * as pulumi from "@pulumi/pulumi";
import * as libvirt from "pulumi-confirmed/libvirt";

const config = new pulumi.Config();
const image = config.get("image");

const pool = new libvirt.Pool("quick-start", { path: config.get("poolPath") ?? "/var/tmp/quick-start" });

// The image beside this file is an empty file system, unpacked as it is uploaded.
const base = new libvirt.Volume("base", { pool, source: image ?? "disk.qcow2.xz" });

const disk = new libvirt.Volume("disk", { pool, backingVolume: base, size: "20GiB" });

function boot(): libvirt.Domain {
    const withAgent = { packages: ["qemu-guest-agent"], runcmd: ["systemctl start qemu-guest-agent"] };
    // Only root may make a network. User-mode networking needs none.
    const network = config.getBoolean("userNetworking")
        ? undefined
        : new libvirt.Network("quick-start", { subnets: ["192.168.149.0/24"] });

    const domain = new libvirt.Domain("vm", {
        type: config.get<"kvm" | "qemu">("domainType"),
        memory: config.get("memory") ?? "1GiB",
        disks: [{ volume: disk }],
        cloudInit: new libvirt.CloudInitDisk("seed", { pool, userData: config.get("userData") ?? withAgent }),
        interfaces: [network ? { network } : { user: true }],
        guestAgent: true,
        waitForAddress: true,
    });

    // An image without cloud-init can be asked something else.
    const command = config.get("readyCommand");
    new libvirt.Ready("vm", { domain, cloudInit: !command, command });
    return domain;
}

const guest = image ? boot() : undefined;

export const poolName = pool.name;
export const diskPath = disk.path;
export const guestName = guest?.name;
export const address = guest?.address;
