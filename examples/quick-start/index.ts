// A pool, a base image that is unpacked as it is uploaded, and a larger disk on top of it.
import * as pulumi from "@pulumi/pulumi";
import * as libvirt from "pulumi-confirmed/libvirt";

const config = new pulumi.Config();

const pool = new libvirt.Pool("quick-start", { path: config.get("poolPath") ?? "/var/tmp/quick-start" });

// Any cloud image will do, as a path or a URL. The one beside this file is a 64 MiB ext2 file system.
const base = new libvirt.Volume("base", { pool, source: config.get("image") ?? "disk.qcow2.xz" });

const disk = new libvirt.Volume("disk", { pool, backingVolume: base, size: "20GiB" });

export const poolName = pool.name;
export const diskPath = disk.path;
