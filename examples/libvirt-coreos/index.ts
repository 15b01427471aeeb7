// pulumi config set libvirt:uri qemu:///system
// pulumi config set image ./fedora-coreos-qemu.x86_64.qcow2.xz
// pulumi config set sharePath /srv/images
// pulumi config set sshKey "$(cat ~/.ssh/id_ed25519.pub)"
import * as pulumi from "@pulumi/pulumi";
import { readFileSync } from "node:fs";
import * as ignition from "pulumi-confirmed/ignition";
import * as libvirt from "pulumi-confirmed/libvirt";

const config = new pulumi.Config();
const sshKey = config.get("sshKey");

const login = { passwd: { users: [{ name: "core", ssh_authorized_keys: [sshKey] }] } };
const content = ignition.fromButane(readFileSync("config.bu", "utf8"), {
    strict: true,
    snippets: sshKey ? [JSON.stringify(login)] : [],
});

const pool = new libvirt.Pool("coreos", { path: config.get("poolPath") ?? "/var/lib/libvirt/coreos" });
const network = new libvirt.Network("coreos", { subnets: ["192.168.151.0/24"] });
const base = new libvirt.Volume("base", { pool, source: config.require("image") });

// Ignition runs only at the first boot. The trigger gives the guest a new disk, and so a new first boot, whenever the
// config changes. All that the guest wrote to the old disk is lost.
const disk = new libvirt.Volume("root", { pool, backingVolume: base, size: "20GiB" }, { replacementTrigger: content });

const guest = new libvirt.Domain("coreos-1", {
    type: config.get<"kvm" | "qemu">("domainType") ?? "kvm",
    memory: config.get("memory") ?? "2GiB",
    vcpus: config.getNumber("vcpus") ?? 2,
    disks: [{ volume: disk }],
    ignition: new libvirt.Ignition("config", { pool, content }),
    interfaces: [{ network }],
    shares: [{ source: config.require("sharePath"), tag: "images", readOnly: true }],
    restart: "auto",
    waitForAddress: true,
});

export const address = guest.address;
