import type { Named } from "../../../core/definition";
import { adopt, allowDataLoss, field, type Comparison, type Stored } from "../../../core/fields";
import { parsedWith } from "../../../util/schema";
import { formatSize, size } from "../../../util/size";
import type { Bag } from "../../../util/values";
import * as z from "../../../util/zod";
import { connection } from "../../connection";
import { compareSources, holdsCredentials, locateSource, type Origin, type Sourced } from "../../images/source";
import { permissions } from "../../storage/pool-xml";
import { volumeKey, volumeReference, type VolumeName } from "../../storage/reference";
import type { StoredVolume } from "../../storage/stored";
import { driverFormat, type VolumeReading } from "../../storage/volumes";
import { objectName } from "../../xml";
import { whyNotGrown } from "./limits";

const discarding = { onChange: "discard" } as const;

/** A bare name means the volume's own pool. */
function compareReferences(
    property: "backingVolume" | "copyOf",
): Comparison<{ pool: string; backingVolume?: VolumeName; copyOf?: VolumeName }> {
    return (before, after) => {
        const [was, is] = [before, after].map(
            (want) => want[property] && volumeKey({ pool: want.pool, ...want[property] }),
        );
        if (was === is) return "none";
        // A copy no longer needs its original.
        return property === "copyOf" && !after.copyOf ? "update" : "discard";
    };
}

const compareFormats: Comparison<{ format?: string }, Stored<{ format: string }>> = (before, after, { outputs }) => {
    if (after.format === before.format) return "none";
    return after.format && driverFormat(after.format) !== driverFormat(outputs.format ?? "") ? "discard" : "update";
};

/** A volume that is replaced takes its size as it is made. */
const isMadeAnew = (before: Bag, after: Bag) =>
    ["pool", "name", "format", "source"].some((input) => before[input] !== after[input]);

const compareSizes: Comparison<
    Bag & { size?: number },
    Stored<{ capacity: number; format: string }, { poolType: string }>
> = (before, after, { outputs, memo }) => {
    const { capacity = 0 } = outputs;
    if (after.size === before.size) return "none";
    const fixed = (after.size ?? 0) > capacity && whyNotGrown(outputs.format, memo.poolType);
    if (fixed && !isMadeAnew(before, after)) return { refuse: fixed };
    if (after.size === undefined || after.size >= capacity || after.size > (before.size ?? Infinity)) return "update";
    const remedy = "Keep the larger size, or recreate it without its data by `pulumi up --replace`";
    return {
        refuse: `a volume cannot shrink, here from ${formatSize(capacity)} to ${formatSize(after.size)}. ${remedy}`,
    };
};

const compareOrigins: Comparison<Sourced, Stored<object, { origin: Origin }>> = (before, after, { memo }) =>
    compareSources(before, after, memo.origin);

export const volumeInputs = z.strictObject({
    pool: field(objectName, discarding),
    name: field(objectName, discarding).optional(),
    source: field(
        parsedWith(z.string().min(1, "must not be empty"), (source) => (locateSource(source), source)),
        { ...discarding, compare: compareOrigins, secret: holdsCredentials },
    ).optional(),
    sha256: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[0-9a-f]{64}$/, "must be 64 hex digits")
        .optional(),
    backingVolume: field(volumeReference, { ...discarding, compare: compareReferences("backingVolume") }).optional(),
    copyOf: field(volumeReference, { ...discarding, compare: compareReferences("copyOf") }).optional(),
    size: field(
        size.refine((bytes) => bytes > 0, "must be more than 0"),
        { compare: compareSizes },
    ).optional(),
    format: field(z.enum(["qcow2", "raw", "iso", "vmdk", "vdi", "vpc", "qed"]), {
        ...discarding,
        compare: compareFormats,
    }).optional(),
    permissions: permissions.optional(),
    allowDataLoss,
    adopt,
    connection,
});

/** A `leftover` is ours and unfinished. One that is `being written` is someone else's unfinished upload. */
export type Provenance = "leftover" | "foreign" | "being written";

export interface Volume extends StoredVolume {
    want: Named<typeof volumeInputs>;
    seen: VolumeReading & { provenance?: Provenance };
    outputs: { name: string; path: string; format: string; capacity: number };
    memo: StoredVolume["memo"] & {
        format: string;
        backingPath: string;
        origin: Origin;
        /** Its original, as that was when it was copied. */ copied: string;
    };
    /** As after `qemu-img rebase` or `virsh blockpull`. */
    notes: StoredVolume["notes"] & { rebased: { onto: string | undefined }; grew: { length: number; at: number } };
}
