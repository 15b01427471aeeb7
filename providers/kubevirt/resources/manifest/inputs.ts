import type { Named } from "../../../core/definition";
import { field, type Comparison, type SecretPart, type Stored } from "../../../core/fields";
import { valuesAt, type Bag } from "../../../util/values";
import * as z from "../../../util/zod";
import { expectations } from "../../objects/expectations";
import { common, identifying, metadata, moveEffect } from "../../objects/inputs";
import type { ObjectShape } from "../../objects/managed";
import {
    CLAIM,
    DATA_VOLUME,
    groupOf,
    isKind,
    SECRET,
    VIRTUAL_MACHINE,
    type Declared,
    type Kind,
    type Live,
} from "../../objects/object";
import { firstBootData } from "../../objects/first-boot";
import { editsTemplate, type Origins } from "../../workloads/own-volumes";

type Compare = Comparison<{ name: string; manifest: Declared }, Stored<ObjectShape["outputs"], { volumes: Origins }>>;

export function holdsData(object: Kind): boolean {
    if (isKind(object, CLAIM) || isKind(object, DATA_VOLUME)) return true;
    return isKind(object, VIRTUAL_MACHINE) && valuesAt(object, "spec.dataVolumeTemplates.*").length > 0;
}

const compare = {
    apiVersion: ({ manifest }, after) => {
        const [was, is] = [manifest.apiVersion, after.manifest.apiVersion];
        if (groupOf(was) === groupOf(is)) return was === is ? "none" : "update";
        return holdsData(manifest) ? "discard" : "replace";
    },
    kind: ({ manifest }, after) => moveEffect(manifest.kind, after.manifest.kind, holdsData(manifest)),
    name: ({ name, manifest }, after) => moveEffect(name, after.manifest.metadata?.name, holdsData(manifest)),
    namespace: ({ manifest }, after, { outputs }) =>
        outputs.uid && !outputs.namespace
            ? "none"
            : moveEffect(outputs.namespace, after.manifest.metadata?.namespace, holdsData(manifest)),
    templates: (_before, after, { memo }) =>
        editsTemplate({ volumes: memo.volumes }, after.manifest.spec) ? "discard" : "none",
} satisfies Record<string, Compare>;

const inSecret = (...path: string[]): SecretPart => ({ path, where: ["kind", SECRET.kind] });

const secretParts = [
    inSecret("data"),
    inSecret("stringData"),
    // `kubectl apply` leaves a copy of the data in an annotation, which a saved Secret still holds.
    inSecret("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"),
    // An instance, a VM or a replica set, and a pool.
    ...firstBootData("spec"),
    ...firstBootData("spec", "template", "spec"),
    ...firstBootData("spec", "virtualMachineTemplate", "spec", "template", "spec"),
];

export const inputs = z.strictObject({
    manifest: field(
        z.looseObject({
            apiVersion: identifying(
                z.string().regex(/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/, 'must be like "v1" or "apps/v1"'),
                compare.apiVersion,
            ),
            kind: identifying(z.string().regex(/^[A-Za-z][\w-]*$/, 'must be a word like "ConfigMap"'), compare.kind),
            metadata: metadata(compare).optional(),
            spec: field(z.unknown(), { part: "dataVolumeTemplates", compare: compare.templates }).optional(),
        }),
        { secretParts },
    ),
    waitFor: z.union([z.literal("ready"), expectations]).optional(),
    failOn: expectations.optional(),
    ...common,
});

export interface Manifest extends ObjectShape {
    want: Named<typeof inputs>;
    outputs: ObjectShape["outputs"] & { status: Bag };
    atRemoval: { claims: Live[] };
    /** `madeAt`: when one that holds data was first applied, by the clock of that run. */
    memo: ObjectShape["memo"] & { volumes: Origins; madeAt: number };
}
