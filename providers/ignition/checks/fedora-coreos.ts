/** What is valid, but does not do what was meant on Fedora CoreOS's image. */
import type { Dialect } from "../dialect";
import type { Config, Disk, Unit } from "../fields";
import { at } from "../places";
import type { Report } from "../report";
import { escapePath } from "../systemd";
import { mountPoint } from "./units";

/** Folders that are links. systemd does not mount on a path that goes through one. */
const LINKS = {
    "/mnt": "/var/mnt",
    "/home": "/var/home",
    "/opt": "/var/opt",
    "/srv": "/var/srv",
    "/root": "/var/roothome",
    "/usr/local": "/var/usrlocal",
};

const BOOT_DISK = "/dev/disk/by-id/coreos-boot-disk";
const IMAGE_PARTITIONS = new Map(
    Object.entries({ "BIOS-BOOT": 1, "PowerPC-PReP-boot": 1, "EFI-SYSTEM": 2, boot: 3, root: 4 }),
);
const SMALLEST_ROOT_MIB = 8192;
const ROOT_CHECKED_SINCE = 3;
const REUSE_CHECKED_SINCE = 6;

export function checkFedoraCoreos(config: Config, dialect: Dialect, report: Report): void {
    for (const unit of config.systemd?.units ?? []) checkMountPoint(unit, report);
    for (const disk of config.storage?.disks ?? []) {
        if (!disk.wipeTable) checkKeptPartitions(disk, dialect, report);
        if (dialect.revision >= ROOT_CHECKED_SINCE) checkRoot(disk, report);
    }
}

function checkMountPoint(unit: Unit, report: Report): void {
    const where = mountPoint(unit) ?? "";
    for (const [link, target] of Object.entries(LINKS)) {
        if (!`${where}/`.startsWith(`${link}/`)) continue;
        const real = target + where.slice(link.length);
        const name = `${escapePath(real)}.${unit.name?.split(".").pop()}`;
        report.warn(
            at(unit, "name"),
            `on Fedora CoreOS ${link} is a link to ${target}, and systemd does not mount through links. ` +
                `Mount on ${real}, in a unit named ${name}`,
        );
    }
}

function checkKeptPartitions({ device, partitions = [] }: Disk, { revision }: Dialect, report: Report): void {
    for (const partition of partitions) {
        const { label, number } = partition;
        if (label === undefined) continue;
        const expected = IMAGE_PARTITIONS.get(label);
        if (expected && number !== expected) {
            report.warn(
                at(partition, "label"),
                `makes a second partition "${label}". The image's has number ${expected}`,
            );
        } else if (!number && device !== BOOT_DISK && revision >= REUSE_CHECKED_SINCE) {
            report.warn(
                at(partition),
                "an existing partition is not found by its label. Give its number, or wipe_table",
            );
        }
    }
}

function checkRoot({ partitions = [] }: Disk, report: Report): void {
    const root = partitions.find(({ label }) => label === "root");
    if (!root) return;
    if (root.sizeMiB && root.sizeMiB < SMALLEST_ROOT_MIB) {
        report.warn(at(root, "sizeMiB"), `Fedora CoreOS needs a root of at least ${SMALLEST_ROOT_MIB} MiB`);
    }
    if (!root.sizeMiB && partitions.some((other) => other !== root && !other.startMiB)) {
        report.warn(at(root), "cannot grow, since a partition without start_mib lands right behind it. Give size_mib");
    }
}
