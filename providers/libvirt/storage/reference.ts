import type { Reference } from "../../core/definition";
import * as z from "../../util/zod";
import { objectName } from "../xml";

export interface VolumeName {
    /** Left out where the user gave a bare name. */
    pool?: string;
    name: string;
}

/** Neither name can hold a slash. */
export const volumeKey = ({ pool, name }: Required<VolumeName>): string => `${pool}/${name}`;

export function parseVolumeKey(key: string): VolumeName {
    const slash = key.indexOf("/");
    return slash < 0 ? { name: key } : { pool: key.slice(0, slash), name: key.slice(slash + 1) };
}

const qualified = z.strictObject({ pool: objectName, name: objectName });

/** The schema of a reference to a volume: a name, `{ pool, name }`, or `pool/name`, which a resource turns into. */
export const volumeReference = z
    .union([z.string().regex(/^([^/]+\/)?[^/]+$/, "must be a volume's name, not a path"), qualified], {
        error: "must be a volume, its name, or { pool, name }",
    })
    .transform((given): VolumeName => (typeof given === "string" ? parseVolumeKey(given) : given));

export const POOL_REFERENCE = { to: ["libvirt:Pool"] };

/** The entries of `references` for a volume reference at this path. */
export function volumeReferences<Want>(
    path: string,
    more: Partial<Reference<Want>> = {},
): Record<string, Reference<Want>> {
    return {
        [path]: { to: ["libvirt:Volume", "libvirt:CloudInitDisk", "libvirt:Ignition"], within: "pool", ...more },
        [`${path}.pool`]: POOL_REFERENCE,
    };
}
