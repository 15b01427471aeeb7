/** `with_mount_unit`. */
import type { Dialect } from "../dialect";
import { upgradeHint } from "../dialect";
import type { Config, Filesystem, Storage, Unit } from "../fields";
import { at, generatedAt } from "../places";
import type { Report } from "../report";
import { escapePath } from "../systemd";

const SWAP_UNITS_SINCE = 4;
const MOUNT_POINTS_LIMITED_SINCE = 6;

/** The config that the shorthand stands for. Takes the shorthand out of `storage`. */
export function mountUnits(storage: Storage, dialect: Dialect, report: Report): Config {
    const overNetwork = new Set(
        (storage.luks ?? [])
            .filter(({ clevis }) => clevis?.tang?.length)
            .flatMap(({ name }) => [`/dev/mapper/${name}`, `/dev/disk/by-id/dm-name-${name}`]),
    );
    const units: Unit[] = [];
    for (const filesystem of storage.filesystems ?? []) {
        const { withMountUnit, device = "" } = filesystem;
        delete filesystem.withMountUnit;
        if (!withMountUnit) continue;
        const place = at(filesystem, "withMountUnit");
        const problem = obstacle(filesystem, dialect);
        if (problem) report.error(place, problem);
        else units.push(generatedAt(place, unitFor(filesystem, overNetwork.has(device))));
    }
    return { systemd: { units } };
}

function obstacle({ device, format, path, mountOptions = [] }: Filesystem, dialect: Dialect): string | undefined {
    if (!format) return "needs the filesystem's format";
    if (format === "swap" && dialect.revision < SWAP_UNITS_SINCE) {
        return `a unit for swap ${upgradeHint(dialect, SWAP_UNITS_SINCE)}`;
    }
    if (format !== "swap" && !path) return "needs the filesystem's path";
    if (/[\r\n]/.test([device, path, ...mountOptions].join())) {
        return "a line break in the device, path or mount_options cannot go into a unit";
    }
    const isLimited = dialect.revision >= MOUNT_POINTS_LIMITED_SINCE;
    return isLimited && path && !/^\/(etc|var)(\/|$)/.test(path)
        ? "needs a path under /var or /etc, the writable parts of Fedora CoreOS. For /mnt/data, write /var/mnt/data"
        : undefined;
}

function unitFor({ device = "", format, path = "", mountOptions = [] }: Filesystem, needsNetwork: boolean): Unit {
    const options = [...mountOptions, ...(needsNetwork ? ["_netdev"] : [])];
    const optionLines = options.length > 0 ? [`Options=${options.join(",")}`] : [];
    const unit = (name: string, target: string, ...lines: string[]): Unit => ({
        name,
        enabled: true,
        contents: ["# From with_mount_unit", ...lines, ...optionLines, "", "[Install]", `RequiredBy=${target}`].join(
            "\n",
        ),
    });
    if (format === "swap") return unit(`${escapePath(device)}.swap`, "swap.target", "[Swap]", `What=${device}`);
    const check = `systemd-fsck@${escapePath(device)}.service`;
    return unit(
        `${escapePath(path)}.mount`,
        needsNetwork ? "remote-fs.target" : "local-fs.target",
        ...["[Unit]", `Requires=${check}`, `After=${check}`, ""],
        ...["[Mount]", `Where=${path}`, `What=${device}`, `Type=${format}`],
    );
}
