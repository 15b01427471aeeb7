// npm install @pulumi/command
// pulumi config set libvirt:uri qemu:///system
// pulumi config set image ./debian-12-genericcloud-amd64.qcow2
// pulumi config set sshKey "$(cat ~/.ssh/id_ed25519.pub)"
// pulumi config set --secret privateKey < ~/.ssh/id_ed25519
import { remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import * as libvirt from "pulumi-confirmed/libvirt";

const config = new pulumi.Config();

const pool = new libvirt.Pool("web", { path: config.get("poolPath") ?? "/var/lib/libvirt/web" });
const network = new libvirt.Network("web", { subnets: ["192.168.152.0/24"] });
const base = new libvirt.Volume("base", { pool, source: config.require("image") });

const userData = {
    users: [{ name: "admin", sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: [config.require("sshKey")] }],
    packages: ["nginx", "qemu-guest-agent"],
    runcmd: ["systemctl start qemu-guest-agent"],
};

// A guest that has booted ignores new cloud-init data. The trigger gives it a new disk whenever the data changes.
const disk = new libvirt.Volume("root", { pool, backingVolume: base, size: "10GiB" }, { replacementTrigger: userData });

const guest = new libvirt.Domain("web", {
    memory: "1GiB",
    disks: [{ volume: disk }],
    cloudInit: new libvirt.CloudInitDisk("seed", { pool, userData }),
    interfaces: [{ network }],
    restart: "auto",
    waitForAddress: true,
});

// An address shows that the guest has booted, but not yet that cloud-init has finished.
const ready = new libvirt.Ready("web", { domain: guest, cloudInit: true });

const nginx = new remote.Command(
    "nginx",
    {
        connection: { host: guest.address, user: "admin", privateKey: config.requireSecret("privateKey") },
        create: "systemctl is-active nginx",
        triggers: [disk.id],
    },
    { dependsOn: ready },
);

export const address = guest.address;
export const status = nginx.stdout;
