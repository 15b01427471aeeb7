import { isDeepStrictEqual } from "node:util";
import type { Named } from "../../../core/definition";
import { field, type Comparison, type Stored } from "../../../core/fields";
import * as z from "../../../util/zod";
import { common, failAfter, metadata, moves, type Placed } from "../../objects/inputs";
import type { ObjectShape } from "../../objects/managed";
import { withPlainQuantities } from "../../objects/meaning";
import { firstBootData } from "../../objects/first-boot";
import { describeGuest, type Guest } from "../../workloads/guest";
import { editsTemplate, originsIn, type Origins } from "../../workloads/own-volumes";
import { volumeSpec } from "../../workloads/volume-spec";

type Remembered = Stored<{ namespace: string }, { volumes: Origins }>;

/** A volume stays with the VM even after its template is taken out. */
export const ownVolumes = (want: { spec: unknown }, { memo }: Pick<Remembered, "memo">): string[] =>
    Object.keys({ ...originsIn(want.spec), ...memo.volumes });

const compareSpecs: Comparison<{ spec: unknown }> = (before, after) =>
    isDeepStrictEqual(withPlainQuantities(before.spec), withPlainQuantities(after.spec)) ? "none" : "update";

const compareTemplates: Comparison<{ spec: unknown }, Remembered> = (before, after, { memo }) =>
    editsTemplate(memo.volumes ?? originsIn(before.spec), after.spec) ? "discard" : "none";

/** Only what we read or hide ourselves. The cluster checks the rest against its own version's schema. */
const spec = z.looseObject({
    runStrategy: z.string().optional(),
    running: z.boolean().optional(),
    dataVolumeTemplates: field(
        z.array(z.looseObject({ metadata: z.looseObject({ name: z.string() }), spec: volumeSpec })),
        { compare: compareTemplates },
    ).optional(),
    template: z.looseObject({
        spec: z.looseObject({
            volumes: z.array(z.looseObject({})).optional(),
        }),
    }),
});

export const inputs = z.strictObject({
    metadata: metadata(
        moves((before: Placed & { spec: unknown }, stored: Remembered) => ownVolumes(before, stored).length > 0),
    ).optional(),
    spec: field(spec, { onChange: "update", compare: compareSpecs, secretParts: firstBootData("template", "spec") }),
    waitForAddress: z.union([z.boolean(), z.string()]).default(false),
    restart: z.enum(["never", "auto"]).default("never"),
    failAfter,
    ...common,
});

export interface VirtualMachine extends ObjectShape {
    want: Named<typeof inputs>;
    seen: ObjectShape["seen"] & Guest;
    outputs: Required<ObjectShape["outputs"]> & ReturnType<typeof describeGuest>;
    memo: ObjectShape["memo"] & { volumes: Origins };
    /** `restartedFrom`: the uid of the instance that we asked to have restarted. */
    notes: ObjectShape["notes"] & { restartedFrom: string };
}
