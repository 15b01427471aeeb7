import { isDeepStrictEqual } from "node:util";
import type { Named } from "../../../core/definition";
import { field, secret, type Comparison, type Stored } from "../../../core/fields";
import { withValue } from "../../../util/values";
import * as z from "../../../util/zod";
import { fingerprint } from "../../objects/drift";
import { firstBootData } from "../../objects/first-boot";
import { common, failAfter, metadata, moves, type Placed } from "../../objects/inputs";
import { toApply, type ObjectShape, type ObjectView } from "../../objects/managed";
import { withPlainQuantities } from "../../objects/meaning";
import { bagAt, VIRTUAL_MACHINE, type Declared } from "../../objects/object";
import type { describeGuest } from "../../workloads/guest";
import { editsTemplate, originsIn, sizesIn, type Outgrown, type VolumeMemo } from "../../workloads/own-volumes";
import type { Guest, Machine } from "../../workloads/shapes";
import { volumeSpec } from "../../workloads/volume-spec";

type Remembered = Stored<{ namespace: string }, VolumeMemo>;

/** A volume stays with the VM even after its template is taken out. */
export const ownVolumes = (want: { spec: unknown }, { memo }: Pick<Remembered, "memo">): string[] =>
    Object.keys({ ...originsIn(want.spec), ...memo.volumes });

const compareSpecs: Comparison<{ spec: unknown }> = (before, after) =>
    isDeepStrictEqual(withPlainQuantities(before.spec), withPlainQuantities(after.spec)) ? "none" : "update";

const compareTemplates: Comparison<{ spec: unknown }, Remembered> = (before, after, { memo }) => {
    const known = {
        ...memo,
        volumes: memo.volumes ?? originsIn(before.spec),
        sizes: memo.sizes ?? sizesIn(before.spec),
    };
    return editsTemplate(known, after.spec) ? "discard" : "none";
};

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
    waitForAgent: z.boolean().default(false),
    restart: z.enum(["never", "auto"]).default("never"),
    restartOn: secret(z.unknown()).optional(),
    failAfter,
    ...common,
});

export interface VirtualMachine extends ObjectShape {
    want: Named<typeof inputs>;
    seen: ObjectShape["seen"] & Guest & { outgrown?: Outgrown };
    outputs: Required<ObjectShape["outputs"]> & ReturnType<typeof describeGuest>;
    memo: ObjectShape["memo"] & VolumeMemo;
    notes: ObjectShape["notes"] & {
        /** The uid of the instance that we asked to have restarted. */
        restartedFrom: string;
        /** How many failed starts cannot be blamed on this generation of the spec. */
        earlierFailures: { generation: number | undefined; count: number };
        /** Since when, by `elapsed`, the guest lacks something that nothing is at work on. */
        stalledSince: number;
        expanded: Machine;
    };
}

type Want = VirtualMachine["want"];

/** An annotation in the template, so that each instance tells which `restartOn` it was started with. Permanent. */
export const RESTART_STAMP = "pulumi-confirmed/restart-on";

export const stampOf = ({ name, restartOn }: Want) => (restartOn == null ? undefined : fingerprint([name, restartOn]));

/** The VM as the user wrote it. */
export const declaredOf = ({ metadata, spec }: Want, view?: Pick<ObjectView, "before">): Declared =>
    toApply({ ...VIRTUAL_MACHINE, metadata, spec }, view);

export function stamped(declared: Declared, want: Want): Declared {
    const [stamp, path] = [stampOf(want), "spec.template.metadata.annotations"];
    return stamp
        ? (withValue(declared, path, { ...bagAt(declared, path), [RESTART_STAMP]: stamp }) as Declared)
        : declared;
}

export const subresourceOf = ({ metadata: { namespace, name } }: Machine, action: string) =>
    `/apis/subresources.kubevirt.io/v1/namespaces/${namespace}/virtualmachines/${name}/${action}`;
