/** `boot_device`: a mirrored or encrypted root for Fedora CoreOS. */
import { choicesIn, type Dialect } from "../dialect";
import type { BootDevice, Config, Filesystem, Luks, Partition, Storage } from "../fields";
import { at, generatedAt } from "../places";
import type { Report } from "../report";

const LAYOUTS = { x86_64: 0, aarch64: 0, ppc64le: 0, "s390x-eckd": 6, "s390x-virt": 6, "s390x-zfcp": 6 };
/** From this revision, what was a warning is an error. */
const STRICTER_SINCE = 7;

// Each copy must hold what the Fedora CoreOS image has in the same position.
const BIOS = { label: "bios", sizeMiB: 1, typeGuid: "21686148-6449-6E6F-744E-656564454649" };
const PREP = { label: "prep", sizeMiB: 4, typeGuid: "9E1A2D38-C612-4316-AA26-8B49521E5A8B" };
const ESP = { label: "esp", sizeMiB: 127, typeGuid: "C12A7328-F81F-11D2-BA4B-00A0C93EC93B" };
const RESERVED = { label: "reserved", sizeMiB: 1, typeGuid: "8DA63339-0007-60C0-C436-083AC8230908" };
const SYSTEM = [{ label: "boot", sizeMiB: 384 }, { label: "root" }];

const MIRRORED_PARTITIONS: Record<string, Partition[]> = {
    x86_64: [BIOS, ESP, ...SYSTEM],
    aarch64: [RESERVED, ESP, ...SYSTEM],
    ppc64le: [PREP, RESERVED, ...SYSTEM],
};

/** Layouts whose root is found by its number on `luks.device`, not by a label. */
const NUMBERED_ROOTS: Record<string, { disk: string; partition: number }> = {
    "s390x-eckd": { disk: "/dev/dasd", partition: 2 },
    "s390x-zfcp": { disk: "/dev/sd", partition: 4 },
};

/** The config that the shorthand stands for. */
export function bootDevice(boot: BootDevice, dialect: Dialect, report: Report): Config {
    const { layout = "x86_64", luks = {} } = boot;
    const layouts = choicesIn(dialect, LAYOUTS);
    if (!layouts.includes(layout)) {
        report.error(at(boot, "layout"), `must be one of ${layouts.join(", ")}`);
        return {};
    }
    checkMirror(boot, layout, dialect, report);
    checkLuks(boot, layout, dialect, report);

    const devices = boot.mirror?.devices ?? [];
    const isMirrored = devices.length > 0;
    if (!isMirrored && !isEncrypted(boot)) return {};
    const storage = isMirrored ? mirror(devices, MIRRORED_PARTITIONS[layout] ?? []) : {};
    const numbered = NUMBERED_ROOTS[layout];
    let root = isMirrored ? "/dev/md/md-root" : "/dev/disk/by-partlabel/root";
    if (isEncrypted(boot)) {
        storage.luks = [encryption(luks, numbered ? `${luks.device}${numbered.partition}` : root)];
        root = "/dev/mapper/root";
    }
    (storage.filesystems ??= []).push(freshFilesystem(root, "xfs", "root"));
    return generatedAt(at(boot), { storage });
}

function isEncrypted({ luks }: BootDevice): boolean {
    return Boolean(luks?.tpm2 || luks?.tang?.length || luks?.cex?.enabled);
}

function freshFilesystem(device: string, format: string, label: string): Filesystem {
    return { device, format, label, wipeFilesystem: true };
}

function mirror(devices: string[], partitions: Partition[]): Storage {
    const labels = (name: string) => devices.map((_, index) => `${name}-${index + 1}`);
    const byLabel = (label: string) => `/dev/disk/by-partlabel/${label}`;
    const array = (name: string) => ({ name: `md-${name}`, level: "raid1", devices: labels(name).map(byLabel) });
    const efiLabels = partitions.includes(ESP) ? labels(ESP.label) : [];
    return {
        disks: devices.map((device, index) => ({
            device,
            wipeTable: true,
            partitions: partitions.map((partition) => ({ ...partition, label: `${partition.label}-${index + 1}` })),
        })),
        // With the superblock last, a boot loader that knows no RAID can read either half.
        raid: [{ ...array("boot"), options: ["--metadata=1.0"] }, array("root")],
        filesystems: [
            ...efiLabels.map((label) => freshFilesystem(byLabel(label), "vfat", label)),
            freshFilesystem("/dev/md/md-boot", "ext4", "boot"),
        ],
    };
}

function encryption({ tang, tpm2, threshold, discard, cex }: NonNullable<BootDevice["luks"]>, device: string): Luks {
    const unlocking = cex?.enabled ? { cex } : { clevis: { tang, tpm2, threshold } };
    return { name: "root", label: "luks-root", device, discard, wipeVolume: true, ...unlocking };
}

function checkMirror(boot: BootDevice, layout: string, { revision }: Dialect, report: Report): void {
    const count = boot.mirror?.devices?.length ?? 0;
    const place = at(boot, "mirror");
    if (count === 0) return;
    if (count === 1) report.error(place, "needs two or more devices");
    if (!MIRRORED_PARTITIONS[layout]) report.error(place, `is not possible with the layout ${layout}`);
    if (boot.layout !== undefined) return;
    const reason = "needs boot_device.layout, such as x86_64: the wrong partitions would not boot";
    if (revision >= STRICTER_SINCE) report.error(place, reason);
    else report.warn(place, reason);
}

function checkLuks(boot: BootDevice, layout: string, { revision }: Dialect, report: Report): void {
    const { device, cex, tpm2, tang } = boot.luks ?? {};
    const place = at(boot, "luks");
    const disk = NUMBERED_ROOTS[layout]?.disk;
    if (disk && !new RegExp(`${disk}[a-z]$`).test(device ?? "")) {
        report.error(place, `the layout ${layout} needs a whole disk as luks.device, such as ${disk}a`);
    }
    if (cex?.enabled && !layout.startsWith("s390x")) report.error(place, "cex needs one of the s390x layouts");
    if (cex?.enabled && (tpm2 || tang?.length)) report.error(place, "cex cannot be combined with tpm2 or tang");
    if (device && !isEncrypted(boot)) {
        const reason = "encrypts nothing without tpm2, tang or cex";
        if (revision >= STRICTER_SINCE) report.error(place, reason);
        else report.warn(place, reason);
    }
}
