/** Which disk Talos installs itself on. */
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { parseSize } from "../../util/size";
import * as z from "../../util/zod";

/** As a comparison with a number of bytes, because Talos reads `G` as decimal and this package as binary. */
const sizeCondition = parsedWith(z.string(), (given) => {
    const [, operator = "==", amount = ""] = /^(>=|<=|==|>|<)?(.*)$/s.exec(given.trim()) ?? [];
    if (!amount.trim()) throw new ConfirmedError('must be like ">= 100GB"');
    return `${operator} ${parseSize(amount.trim())}`;
});

const pattern = z.string().min(1).optional();

const selector = z
    .strictObject({
        size: sizeCondition.optional(),
        type: z.enum(["ssd", "hdd", "nvme", "sd"]).optional(),
        model: pattern,
        serial: pattern,
        modalias: pattern,
        uuid: pattern,
        wwid: pattern,
        busPath: pattern,
    })
    .refine((given) => Object.values(given).some(Boolean), "an empty selector would match any disk");

export const installDisk = z.union([z.string().regex(/^\/dev\/\S+$/, 'must be a path like "/dev/sda"'), selector]);

export type InstallDisk = z.output<typeof installDisk>;

const TYPE_TESTS = {
    ssd: "!disk.rotational",
    hdd: "disk.rotational",
    nvme: 'disk.transport == "nvme"',
    sd: 'disk.transport == "mmc"',
};

/** The choice as the CEL expression that contract 1.14 takes. */
export function diskExpression(disk: InstallDisk): string {
    if (typeof disk === "string") {
        const path = JSON.stringify(disk);
        return disk.startsWith("/dev/disk/") ? `${path} in disk.symlinks` : `disk.dev_path == ${path}`;
    }
    const { size, type, busPath, ...patterns } = disk;
    const globs = Object.entries({ ...patterns, bus_path: busPath }).map(
        ([field, glob]) => glob && `glob(${JSON.stringify(glob)}, disk.${field})`,
    );
    const usable = ['disk.transport != ""', "!disk.readonly", "!disk.cdrom"];
    return [size && `disk.size ${size}u`, type && TYPE_TESTS[type], ...globs, ...usable].filter(Boolean).join(" && ");
}
