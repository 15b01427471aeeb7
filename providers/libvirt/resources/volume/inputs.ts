import type { Named } from "../../../core/definition";
import { adopt, allowDataLoss, field } from "../../../core/fields";
import { parsedWith } from "../../../util/schema";
import { size } from "../../../util/size";
import * as z from "../../../util/zod";
import { connection } from "../../connection";
import { holdsCredentials, locateSource, type Origin } from "../../images/source";
import { permissions } from "../../storage/pool-xml";
import { volumeReference } from "../../storage/reference";
import type { Stored } from "../../storage/stored";
import { objectName } from "../../xml";

const discarding = { onChange: "discard" } as const;

export const volumeInputs = z.strictObject({
    pool: field(objectName, discarding),
    name: field(objectName, discarding).optional(),
    source: field(
        parsedWith(z.string().min(1, "must not be empty"), (source) => (locateSource(source), source)),
        { ...discarding, secret: holdsCredentials },
    ).optional(),
    sha256: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[0-9a-f]{64}$/, "must be 64 hex digits")
        .optional(),
    backingVolume: field(volumeReference, discarding).optional(),
    copyOf: field(volumeReference, discarding).optional(),
    size: size.refine((bytes) => bytes > 0, "must be more than 0").optional(),
    format: field(z.enum(["qcow2", "raw", "iso", "vmdk", "vdi", "vpc", "qed"]), discarding).optional(),
    permissions: permissions.optional(),
    allowDataLoss,
    adopt,
    connection,
});

export interface Volume extends Stored {
    want: Named<typeof volumeInputs>;
    outputs: { name: string; path: string; format: string; capacity: number };
    memo: Stored["memo"] & { format: string; backingPath: string; origin: Origin };
    /** As after `qemu-img rebase` or `virsh blockpull`. */
    notes: Stored["notes"] & { rebased: { onto: string | undefined } };
}
