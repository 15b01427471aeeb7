import { secret } from "../../core/fields";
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
