/** What libvirt cannot do for a type of pool, or QEMU for a format. Each gives the reason, or nothing. */
import { holdsFiles } from "../../storage/pool-view";
import { driverFormat } from "../../storage/volumes";

interface Making {
    source?: string;
    backingVolume?: unknown;
    copyOf?: unknown;
    format?: string;
}

export function whyNotMade(want: Making, poolType: string): string | undefined {
    if (holdsFiles(poolType)) return undefined;
    if (want.backingVolume || driverFormat(want.format ?? "raw") !== "raw")
        return `a ${poolType} pool holds only raw volumes, and no overlays`;
    if (poolType === "rbd" && want.source)
        return "libvirt cannot upload to an rbd pool. Put the image there with `rbd import`, and use copyOf";
    if (poolType === "zfs" && want.copyOf) return "libvirt cannot copy into a zfs pool. Give the image as source";
    return undefined;
}

const GROWING_BY_HAND: Record<string, string> = { logical: "lvextend", zfs: "zfs set volsize" };

export function whyNotGrown(format: string | undefined, poolType = "dir"): string | undefined {
    const tool = GROWING_BY_HAND[poolType];
    if (tool)
        return `libvirt cannot grow a volume in a ${poolType} pool. Use \`${tool}\`, then \`pulumi up --refresh\``;
    return ["vmdk", "vdi", "vpc"].includes(format ?? "")
        ? `a ${format} image cannot grow. Leave size out, and convert it: a second volume with copyOf, format: "qcow2" and that size`
        : undefined;
}
