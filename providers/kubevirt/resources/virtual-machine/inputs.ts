import type { Named } from "../../../core/definition";
import { field, secret } from "../../../core/fields";
import * as z from "../../../util/zod";
import { common, failAfter, metadata } from "../../objects/inputs";
import type { ObjectShape } from "../../objects/managed";
import { describeGuest, type Guest } from "../../workloads/guest";
import type { Origins } from "../../workloads/own-volumes";
import { volumeSpec } from "../../workloads/volume-spec";

const cloudInit = z
    .looseObject({ userData: secret(z.string()).optional(), userDataBase64: secret(z.string()).optional() })
    .optional();

/** Only what we read or hide ourselves. The cluster checks the rest against its own version's schema. */
const spec = z.looseObject({
    runStrategy: z.string().optional(),
    running: z.boolean().optional(),
    dataVolumeTemplates: z
        .array(z.looseObject({ metadata: z.looseObject({ name: z.string() }), spec: volumeSpec }))
        .optional(),
    template: z.looseObject({
        spec: z.looseObject({
            volumes: z
                .array(z.looseObject({ cloudInitNoCloud: cloudInit, cloudInitConfigDrive: cloudInit }))
                .optional(),
        }),
    }),
});

export const inputs = z.strictObject({
    metadata: metadata.optional(),
    spec: field(spec, { onChange: "update" }),
    waitForAddress: z.union([z.boolean(), z.string()]).default(false),
    restart: z.enum(["never", "auto"]).default("never"),
    failAfter,
    ...common,
});

export interface VirtualMachine extends ObjectShape {
    want: Named<typeof inputs>;
    seen: ObjectShape["seen"] & Guest;
    outputs: ObjectShape["outputs"] & ReturnType<typeof describeGuest>;
    memo: ObjectShape["memo"] & { volumes: Origins };
    /** `restartedFrom`: the uid of the instance that we asked to have restarted. */
    notes: ObjectShape["notes"] & { restartedFrom: string };
}
