import { ConfirmedError } from "../../../util/errors";
import { disksOf, isCdrom, sourceOf, targetOf } from "../../guests/reading";
import { volumeKey } from "../../storage/reference";
import { driverFormat } from "../../storage/volumes";
import { element, textElement, type Markup, type Xml } from "../../xml";
import { isX86, pairUp } from "./context";
import type { DiskWant } from "./inputs";
import type { Context } from "./shape";
import type { Attachable } from "./sources";

type Disk = DiskWant & { stored: Attachable | undefined };

const PREFIXES: Record<string, string> = { virtio: "vd", ide: "hd" };

const pathOf = (disk: Disk) => disk.stored?.path ?? disk.file ?? disk.block ?? "";
const isAt = (disk: Disk, other: Xml) =>
    [pathOf(disk), disk.stored && volumeKey(disk.stored.handle)].includes(sourceOf(other)) &&
    (disk.device === undefined || (disk.device === "cdrom") === isCdrom(other));

/** a, b, … z, aa, ab, … */
const letters = (index: number): string =>
    (index >= 26 ? letters(Math.floor(index / 26) - 1) : "") + String.fromCharCode(97 + (index % 26));

function listed({ want, sources, adopted, defined, overlays }: Context): Disk[] {
    const disks = (want.disks ?? []).map((declared, at): Disk => {
        const disk = { ...declared, stored: sources.disks[at] };
        const file = overlays?.get(pathOf(disk));
        return file ? { ...disk, stored: undefined, block: undefined, format: undefined, file } : disk;
    });
    if (sources.cloudInit) {
        const seed: Disk = { device: "cdrom", stored: sources.cloudInit };
        const keepsBus = adopted && disksOf(defined).some((other) => isAt(seed, other));
        // Cloud kernels may lack the AHCI driver that a SATA drive needs.
        disks.push({ ...seed, bus: want.cloudInitBus ?? (keepsBus ? undefined : "scsi") });
    }
    const hasTwin = (disk: Disk) => disks.some((other) => other !== disk && pathOf(other) === pathOf(disk));
    const repeated = disks.find((disk) => pathOf(disk) && !(disk.readOnly ?? disk.device === "cdrom") && hasTwin(disk));
    if (repeated)
        throw new ConfirmedError(`disks: ${pathOf(repeated)} is attached twice, which only read-only media can be`);
    return disks;
}

/** libvirt takes no disk of type `volume` from an rbd pool. */
function cephSourceXml(name: string, ceph: Xml): Markup {
    const auth = ceph.find("auth");
    return element(
        "source",
        { protocol: "rbd", name },
        ceph.all("host").map((host) => element("host", { name: host.text("@name"), port: host.text("@port") })),
        auth &&
            element(
                "auth",
                { username: auth.text("@username") },
                element("secret", { type: "ceph", uuid: auth.text("secret/@uuid"), usage: auth.text("secret/@usage") }),
            ),
    );
}

/** AppArmor denies disks of type `volume`, so a volume goes by its path wherever it has one. */
function sourceXml(disk: Disk, twin: Xml | undefined): { type: string; source?: Markup } {
    const [path, { stored }] = [pathOf(disk), disk];
    if (stored?.ceph) return { type: "network", source: cephSourceXml(path, stored.ceph) };
    if (stored && (!path.startsWith("/") || twin?.text("@type") === "volume"))
        return { type: "volume", source: element("source", { pool: stored.handle.pool, volume: stored.handle.name }) };
    if (disk.block ?? stored?.isBlockDevice) return { type: "block", source: element("source", { dev: path }) };
    return { type: "file", source: path ? element("source", { file: path }) : undefined };
}

/** libvirt guesses a volume's format from its first bytes, which a guest can write. So a disk keeps its first format. */
function formatOf(disk: Disk, { defined, live }: Context): string {
    const attached = [...disksOf(defined), ...disksOf(live)].find((other) => isAt(disk, other));
    const guess = disk.stored ? driverFormat(disk.stored.format) : disk.file?.endsWith(".qcow2") ? "qcow2" : "raw";
    return disk.format ?? attached?.text("driver/@type") ?? (disk.device === "cdrom" ? "raw" : guess);
}

export function disksXml(context: Context): Markup[] {
    const { adopted, defined, want } = context;
    const disks = listed(context);
    const sharesDrive = (disk: Disk, other: Xml) =>
        disk.device === "cdrom" &&
        isCdrom(other) &&
        (disk.bus ?? other.text("target/@bus")) === other.text("target/@bus") &&
        (!adopted || !!want.disks || !sourceOf(other));
    const twins = pairUp(disks, disksOf(defined), isAt, sharesDrive);

    const placed = disks.map((disk) => {
        const twin = twins.get(disk);
        const kept = adopted ? twin : undefined;
        const device = disk.device ?? kept?.text("@device") ?? "disk";
        const bus =
            disk.bus ?? kept?.text("target/@bus") ?? (device === "disk" ? "virtio" : isX86(context) ? "sata" : "scsi");
        const target = twin?.text("target/@bus") === bus ? targetOf(twin) : undefined;
        return { disk, twin, device, bus, prefix: PREFIXES[bus] ?? "sd", target };
    });

    // The firmware boots from the first target of the first bus.
    const boot = adopted ? undefined : placed.find(({ device }) => device === "disk");
    if (boot) {
        for (const other of placed) if (other.target === `${boot.prefix}a`) other.target = undefined;
        boot.target = `${boot.prefix}a`;
    }
    const staying = adopted ? disksOf(defined).filter((other) => !want.disks || !sourceOf(other)) : [];
    const taken = new Set([...placed.map(({ target }) => target), ...staying.map(targetOf)]);
    const nextFree = (prefix: string) => {
        let index = 0;
        while (taken.has(prefix + letters(index))) index++;
        taken.add(prefix + letters(index));
        return prefix + letters(index);
    };

    return placed.map(({ disk, twin, device, bus, prefix, target }) => {
        const { type, source } = sourceXml(disk, twin);
        return element(
            "disk",
            { type, device },
            element("driver", {
                name: "qemu",
                type: formatOf(disk, context),
                cache: disk.cache,
                discard: disk.discard,
            }),
            source,
            element("target", { dev: target ?? nextFree(prefix), bus }),
            (disk.readOnly ?? device === "cdrom") && element("readonly"),
            disk.shareable && element("shareable"),
            textElement("serial", disk.serial),
            textElement("wwn", disk.wwn),
        );
    });
}
