/** The inputs that all Kubernetes resources share. */
import type { Reference } from "../../core/definition";
import { adopt, allowDataLoss, field, type Comparison, type Effect, type Stored } from "../../core/fields";
import { parsedWith } from "../../util/schema";
import { parseDuration } from "../../util/time";
import { isBag } from "../../util/values";
import * as z from "../../util/zod";
import { connection } from "../connection";
import { CRD } from "./object";

const textMap = z.record(z.string(), z.string({ error: "must be text. In YAML, put it in quotes" })).optional();
const segment = z.string().regex(/^(?!\.\.?$)[^/%]+$/, 'must not be empty, "." or "..", or hold "/" or "%"');

/** Until its value is known, a part of an object's identity is taken for a change that could lose data. */
export const identifying = <Schema extends z.ZodType>(schema: Schema, compare: Comparison) =>
    field(schema, { onChange: "discard", compare });

/** The inputs of a resource whose `metadata` is at their top. */
export interface Placed {
    name: string;
    metadata?: { name?: string; namespace?: string };
}

/** The comparisons for such a resource. */
export function moves<Want extends Placed, State extends Stored<{ namespace: string }>>(
    holdsData: (before: Want, stored: State) => boolean,
) {
    return {
        name: (before: Want, after: Want, stored: State) =>
            moveEffect(before.name, after.metadata?.name, holdsData(before, stored)),
        namespace: (before: Want, after: Want, stored: State) =>
            moveEffect(stored.outputs.namespace, after.metadata?.namespace, holdsData(before, stored)),
    };
}

export const metadata = (compare: { name: Comparison; namespace: Comparison }) =>
    z.looseObject({
        name: identifying(segment, compare.name).optional(),
        // As in Kubernetes, an empty one is none.
        namespace: identifying(z.literal("").or(segment), compare.namespace).optional(),
        labels: textMap,
        annotations: textMap,
        generateName: z
            .literal("", { error: "is not supported. Leave the name out to get one with a random suffix" })
            .optional(),
    });

export const common = {
    onConflict: z.enum(["take", "fail"]).default("take"),
    connection,
    adopt,
    allowDataLoss,
};

export const failAfter = parsedWith(z.string(), (text) => (parseDuration(text), text)).default("30s");

/** What a change of name or namespace does. A namespace that is left out is the one that the object is in. */
export function moveEffect(before: string | undefined, after: string | undefined, holdsData: boolean): Effect {
    if (!after || after === before) return "none";
    return holdsData ? "discard" : "replace";
}

/** A plain name that means an object of this kind, whichever class declares it. */
export function toKind(kind: string, standsOn?: Reference["standsOn"]): Reference {
    const to = ["kubevirt:Manifest", "kubevirt:DataVolume"];
    return { to, as: (name) => `${kind}/${name}`, standsOn };
}

/** What `toKind` finds a resource by. A DataVolume's claim has its name, and either may be meant. */
export function knownAs(kind: unknown, metadata: unknown): string | undefined {
    const name = isBag(metadata) ? metadata.name : undefined;
    if (typeof kind !== "string" || typeof name !== "string") return undefined;
    return `${kind === "PersistentVolumeClaim" ? "DataVolume" : kind}/${name}`;
}

/** A CRD is known by the kind that it defines, since the objects of that kind do not spell its name. */
export function crdKey(group: unknown, kind: unknown): string | undefined {
    return typeof group === "string" && typeof kind === "string" ? `${CRD.kind}/${kind}.${group}` : undefined;
}
