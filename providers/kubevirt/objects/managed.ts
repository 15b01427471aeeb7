/** What all Kubernetes resources do alike: naming, reading, ownership and removal. */
import type { Attempt, Shape, View } from "../../core/attempt";
import type { Identity, Naming } from "../../core/definition";
import { discards, type Harm } from "../../core/harm";
import { act, pending, type Act, type Pending } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { stableUuid } from "../../util/stable";
import { asJson, isBag, mapValues, type Bag } from "../../util/values";
import type { Acquaintance, Client } from "../client/client";
import { markOn } from "./marks";
import { omit, parseQualifiedName, qualifiedName, refTo, type Declared, type Live, type Ref } from "./object";

export interface ObjectShape extends Shape {
    seen: {
        object: Live;
        /** In a delete: the object is gone, and this is one that must go with it. */
        leftover?: true;
    };
    outputs: { name: string; namespace?: string; uid: string };
    client: Client;
    memo: {
        /** Of the last apply: see `drift.ts`. */
        outline: string;
        rewrites: string[];
        cluster: Acquaintance;
    };
    notes: {
        /** The last reading found no such kind. */
        unserved: boolean;
        written: { uid: string; generation: number };
    };
}

export type ObjectAttempt = Attempt<ObjectShape>;
export type ObjectView = View<ObjectShape>;

/** What the server writes. An object saved with `kubectl get -o yaml` holds them. */
const SERVER_SET = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];
const LONGEST_STEM = 55;

export const namingAt = (path: string): Naming => ({
    path,
    random: true,
    from: (logicalName) =>
        logicalName
            .toLowerCase()
            .replace(/[^a-z0-9]+/g, "-")
            .slice(0, LONGEST_STEM)
            .replace(/^-|-$/g, "") || "object",
});

/** The object as it is applied. It stays in its namespace, even if the connection's default comes to be another. */
export function toApply(object: Bag, view?: Pick<ObjectView, "before">): Declared {
    const { metadata, ...rest } = withoutNulls(asJson(omit(object, "status"))) as Declared;
    const namespace = metadata.namespace || view?.before?.outputs.namespace;
    return asJson({ ...rest, metadata: { ...omit(metadata, ...SERVER_SET), namespace } });
}

function withoutNulls(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(withoutNulls);
    if (!isBag(value)) return value;
    return mapValues(Object.fromEntries(Object.entries(value).filter(([, part]) => part !== null)), withoutNulls);
}

/** A drifted object as an input: with the name and namespace only where the user wrote them. */
export function asWritten<Written extends { name?: string; namespace?: string }>(
    drifted: Declared,
    written: Written = {} as Written,
) {
    return { ...drifted, metadata: { ...drifted.metadata, name: written.name, namespace: written.namespace } };
}

export async function readObject<Status = Bag>(
    client: Client,
    ref: Ref,
    attempt: ObjectAttempt,
    { inAnyVersion = false } = {},
): Promise<Live<Status> | undefined> {
    attempt.memo.cluster = await client.acquaintance();
    attempt.notes.unserved = !(await client.serves(ref));
    if (!attempt.notes.unserved) return client.get(ref, attempt);
    // Objects go with their CRD, but outlive a version of it.
    const apiVersion = attempt.before && (await client.servedVersion(ref));
    if (apiVersion === undefined) return undefined;
    attempt.notes.unserved = false;
    if (apiVersion === ref.apiVersion || inAnyVersion) return client.get({ ...ref, apiVersion });
    throw new ConfirmedError(
        `the cluster serves ${ref.kind} in ${apiVersion}, not ${ref.apiVersion}. Change apiVersion and run ` +
            "`pulumi up` without a refresh",
    );
}

/** From an id `namespace/name`. */
export function locateNamespaced(id: string) {
    const metadata = parseQualifiedName(id);
    return { ...metadata, metadata };
}

export function identityOf({ metadata: { name, namespace, uid } }: Live<unknown>) {
    return { name, namespace, uid };
}

/** For mocks. */
export function sampleOf(declared: Declared, status: Bag, namespaced = true): Live {
    const namespace = namespaced ? (declared.metadata.namespace ?? "default") : undefined;
    const uid = stableUuid(`${declared.kind} ${qualifiedName(refTo(declared))}`);
    return { ...declared, metadata: { ...declared.metadata, namespace, uid, generation: 1 }, status };
}

/** The part of `identity` that all objects share. */
export const byUid = {
    uid: ({ object, leftover }) => (leftover ? undefined : object.metadata.uid),
    ownership(_want, { object, leftover }, { address, before, notes }) {
        const { uid, deletionTimestamp } = object.metadata;
        if (deletionTimestamp) return "leaving";
        const isKnown = leftover || uid === before?.outputs.uid || uid === notes.written?.uid;
        return isKnown || markOn(object) === address ? "ours" : "foreign";
    },
} satisfies Partial<Identity<ObjectShape>>;

export function judgeDeletion(
    _want: unknown,
    { object, leftover }: ObjectShape["seen"],
    _view: unknown,
    along?: Harm,
): Act<ObjectShape> | Pending {
    const { name, deletionTimestamp, finalizers = [] } = object.metadata;
    const subject = leftover ? `its ${object.kind} ${name}` : "it";
    if (!deletionTimestamp)
        return act(`delete ${subject}`, (client) => client.delete(object), {
            harm: along ?? discards(`delete ${subject}`),
        });
    if (finalizers.length > 0) return pending(`${subject} is held by the finalizers ${finalizers.join(", ")}`);
    const remaining = object.kind === "Namespace" ? object.status?.conditions : undefined;
    const reasons = remaining?.filter(({ status }) => status === "True").map(({ message }) => message) ?? [];
    return pending([`${subject} is being deleted`, ...reasons].join(". "));
}

export const namespacedIdentityOf = (object: Live<unknown>) => ({
    ...identityOf(object),
    namespace: object.metadata.namespace ?? "",
});
