import { secret } from "../../core/fields";
import { asJson, valuesAt, withValue, type Bag } from "../../util/values";
import * as z from "../../util/zod";
import { bytesOf } from "../objects/quantity";

const size = z.union([z.string(), z.number()]).refine((value) => bytesOf(value) > 0, 'must be a quantity like "20Gi"');

const claim = z.looseObject({
    resources: z.looseObject({ requests: z.looseObject({ storage: size.optional() }).optional() }).optional(),
});

/** Only what we read ourselves. The cluster checks the rest against its own version's schema. */
export const volumeSpec = z.looseObject({
    source: z
        .looseObject({ http: z.looseObject({ extraHeaders: secret(z.array(z.string())).optional() }).optional() })
        .optional(),
    storage: claim.optional(),
    pvc: claim.optional(),
});

const SIZE_PATHS = ["storage.resources.requests.storage", "pvc.resources.requests.storage"];

/** As it is written; nothing if the spec leaves that to its source. */
export const quantityIn = (spec: unknown) =>
    SIZE_PATHS.flatMap((path) => valuesAt(spec, path))[0] as string | number | undefined;

/** In bytes; 0 if the spec leaves that to its source. */
export const sizeIn = (spec: unknown): number => bytesOf(quantityIn(spec));

/** The spec with another size in place of its own, or with none. */
export function withSize(spec: Bag, size: number | undefined): Bag {
    const paths = SIZE_PATHS.filter((path) => valuesAt(spec, path).length > 0);
    return asJson(paths.reduce((rest, path) => withValue(rest, path, size), spec));
}
