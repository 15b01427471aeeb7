/** Disks, arrays, filesystems and encrypted volumes. */
import { choicesIn, type Dialect } from "../dialect";
import type { Disk, Filesystem, Luks, Partition, Raid, Storage } from "../fields";
import { at } from "../places";
import type { Report } from "../report";
import { isHttpUrl } from "./resources";
import { checkLength, checkPath } from "./values";

const GUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const FORMATS = { ext4: 0, btrfs: 0, xfs: 0, vfat: 0, swap: 0, none: 4 };
const LONGEST_LABELS: Record<string, number> = { ext4: 16, btrfs: 256, xfs: 12, vfat: 11, swap: 15 };
const LEVELS_WITHOUT_SPARES = ["linear", "raid0", "0", "stripe"];
const LEVELS = [...LEVELS_WITHOUT_SPARES, "mirror", ...[1, 4, 5, 6, 10].flatMap((n) => [`raid${n}`, `${n}`])];
const ANY_PIN_SINCE = 7;

export function checkDevices(storage: Storage, dialect: Dialect, report: Report): void {
    const disks = new Map(storage.disks?.map((disk) => [disk.device, disk]));
    for (const disk of disks.values()) checkDisk(disk, report);
    for (const array of storage.raid ?? []) checkRaid(array, report);
    for (const volume of storage.luks ?? []) checkLuks(volume, dialect, report);
    for (const filesystem of storage.filesystems ?? []) {
        checkFilesystem(filesystem, dialect, report);
        const disk = disks.get(filesystem.device);
        const place = at(filesystem, "device");
        if (disk?.partitions?.length) report.warn(place, "is a whole disk, so this overwrites the partitions on it");
        else if (disk?.wipeTable && !filesystem.wipeFilesystem) report.warn(place, "is wiped by its disk's wipe_table");
    }
}

function checkDisk(disk: Disk, report: Report): void {
    const { partitions = [] } = disk;
    checkPath(disk.device, at(disk, "device"), report);
    const labels = new Set<string>();
    for (const partition of partitions) {
        checkPartition(partition, report);
        if (partition.label === undefined) continue;
        if (labels.has(partition.label)) report.error(at(partition, "label"), "is used twice on this disk");
        labels.add(partition.label);
    }
    if (partitions.some(({ shouldExist }) => shouldExist === false) && partitions.some(({ number }) => !number)) {
        report.error(at(disk, "partitions"), "when one is removed, all need a number");
    }
    const extents = partitions.flatMap((partition) => {
        const { startMiB: start, sizeMiB: size } = partition;
        return start && size !== undefined ? [{ partition, start, end: start + Math.max(size, 1) }] : [];
    });
    extents.sort((a, b) => a.start - b.start);
    for (const [index, { partition, start }] of extents.entries()) {
        const before = extents[index - 1];
        if (before && start < before.end) report.error(at(partition), `overlaps ${at(before.partition).path}`);
    }
}

function checkPartition(partition: Partition, report: Report): void {
    const { label, number, guid, typeGuid, startMiB, sizeMiB } = partition;
    if (!number && label === undefined) report.error(at(partition), "needs a number or a label");
    if (partition.shouldExist === false && (guid || typeGuid || (label ?? startMiB ?? sizeMiB) !== undefined)) {
        report.error(at(partition), "a partition that should not exist takes no label, start, size or GUID");
    }
    checkLength(label, 36, at(partition, "label"), report);
    if (label?.includes(":")) report.error(at(partition, "label"), "must not hold a colon");
    for (const field of ["guid", "typeGuid"] as const) {
        if (partition[field] && !GUID.test(partition[field])) report.error(at(partition, field), "must be a GUID");
    }
}

function checkRaid(array: Raid, report: Report): void {
    const { level, spares, devices = [] } = array;
    if (level && !LEVELS.includes(level)) report.error(at(array, "level"), `must be one of ${LEVELS.join(", ")}`);
    if (spares && LEVELS_WITHOUT_SPARES.includes(level ?? "")) {
        report.error(at(array, "spares"), `the level ${level} has no spares`);
    }
    if (devices.includes("")) report.error(at(array, "devices"), "has an empty item");
    for (const device of devices) checkPath(device, at(array, "devices"), report);
}

function checkFilesystem(filesystem: Filesystem, dialect: Dialect, report: Report): void {
    const { format, path, label, uuid, wipeFilesystem, options, mountOptions } = filesystem;
    checkPath(filesystem.device, at(filesystem, "device"), report);
    checkPath(path, at(filesystem, "path"), report);
    const formats = choicesIn(dialect, FORMATS);
    if (!format) {
        const isUsed = path || label || uuid || wipeFilesystem || options?.length || mountOptions?.length;
        if (isUsed) report.error(at(filesystem), '"format" is required');
    } else if (formats.includes(format)) {
        checkLength(label, LONGEST_LABELS[format] ?? Infinity, at(filesystem, "label"), report);
    } else report.error(at(filesystem, "format"), `must be one of ${formats.join(", ")}`);
}

function checkLuks(volume: Luks, { revision }: Dialect, report: Report): void {
    const { tang = [], tpm2, threshold, custom = {} } = volume.clevis ?? {};
    if (volume.name?.includes("/")) report.error(at(volume, "name"), "must not hold a slash");
    checkPath(volume.device, at(volume, "device"), report);
    checkLength(volume.label, 47, at(volume, "label"), report);
    for (const server of tang) {
        if (server.url && !isHttpUrl(server.url)) report.error(at(server, "url"), "must be an http or https URL");
        if (server.advertisement && !isJson(server.advertisement)) {
            report.error(at(server, "advertisement"), "must be JSON");
        }
    }
    const hasPins = tang.length > 0 || tpm2 || threshold;
    if (custom.pin || custom.config || custom.needsNetwork) {
        if (!custom.pin || !custom.config) report.error(at(custom), "needs both pin and config");
        if (hasPins) report.error(at(custom), "cannot be combined with tang, tpm2 or threshold");
        if (custom.pin && revision < ANY_PIN_SINCE && !["tpm2", "tang", "sss"].includes(custom.pin)) {
            report.error(at(custom, "pin"), "must be tpm2, tang or sss in this version");
        }
    }
    if (volume.cex?.enabled && (hasPins || custom.pin || volume.keyFile?.source)) {
        report.error(at(volume, "cex"), "cannot be combined with clevis or key_file");
    }
}

function isJson(text: string): boolean {
    try {
        JSON.parse(text);
        return true;
    } catch {
        return false;
    }
}
