/** Kubernetes objects as they travel: plain JSON, never a model that could drop a field. */
import { isBag, valuesAt, type Bag } from "../../util/values";

export interface Kind {
    apiVersion: string;
    kind: string;
}

/** Without a namespace: the connection's default one, or none for a kind that has none. */
export interface Ref extends Kind {
    name: string;
    namespace?: string;
}

export interface Condition {
    type: string;
    status: string;
    reason?: string;
    message?: string;
    observedGeneration?: number;
}

export interface Metadata {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
}

/** Which fields one manager has set. */
export interface ManagedFields {
    manager?: string;
    operation?: string;
    subresource?: string;
    fieldsV1?: Bag;
}

/** What is sent. */
export type Declared = Kind & Bag & { metadata: Metadata };

/** What the cluster holds. */
export type Live<Status = Bag> = Declared & {
    metadata: {
        uid: string;
        resourceVersion?: string;
        generation?: number;
        deletionTimestamp?: string;
        finalizers?: string[];
        ownerReferences?: { kind: string; uid: string }[];
        managedFields?: ManagedFields[];
    };
    status?: Status & { conditions?: Condition[] };
};

/** For a kind of which what is sent, or what is compared, is not simply what was declared. */
export interface Dialect {
    /** @param held The declaration, with the live value for each field that does not hold. */
    toSend(declared: Declared, live?: Live, held?: Declared): Declared;
    /** The live object in the terms of the declaration. */
    toCompare(declared: Declared, live: Live): Live;
}

/** Who owns the fields that we apply. Permanent. */
export const FIELD_MANAGER = "pulumi-confirmed";

export const VIRTUAL_MACHINE: Kind = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine" };
export const INSTANCE: Kind = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance" };
export const DATA_VOLUME: Kind = { apiVersion: "cdi.kubevirt.io/v1beta1", kind: "DataVolume" };
export const CLAIM: Kind = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
export const SECRET: Kind = { apiVersion: "v1", kind: "Secret" };
export const CRD: Kind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

export const groupOf = (apiVersion: string): string => apiVersion.split("/").at(-2) ?? "";

/** Whatever the version. */
export function isKind(one: Kind, other: Kind): boolean {
    return one.kind === other.kind && groupOf(one.apiVersion) === groupOf(other.apiVersion);
}

export function refTo({ apiVersion, kind, metadata: { name, namespace } }: Declared): Ref {
    return { apiVersion, kind, name, namespace };
}

/** `namespace/name`, or the name alone. */
export function qualifiedName({ name, namespace }: Pick<Ref, "name" | "namespace">): string {
    return namespace ? `${namespace}/${name}` : name;
}

export function parseQualifiedName(text: string): Pick<Ref, "name" | "namespace"> {
    const slash = text.indexOf("/");
    return slash < 0 ? { name: text } : { name: text.slice(slash + 1), namespace: text.slice(0, slash) };
}

export function conditionOf(object: Live<unknown> | undefined, type: string): Condition | undefined {
    const conditions = object?.status?.conditions;
    return Array.isArray(conditions) ? conditions.find((condition) => condition.type === type) : undefined;
}

export const holds = (object: Live<unknown> | undefined, type: string): boolean =>
    conditionOf(object, type)?.status === "True";

/** The cluster's own words. */
export function quote(condition: Condition | undefined): string {
    return [condition?.reason, condition?.message].filter(Boolean).join(": ");
}

export function isOwnedBy(object: Live<unknown> | undefined, uid: string | undefined): boolean {
    return object?.metadata.ownerReferences?.some((owner) => owner.uid === uid) ?? false;
}

/** A member of a map, and never one that all objects inherit. */
export function member(value: unknown, key: string): unknown {
    return isBag(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export const bagAt = (object: unknown, path: string): Bag => valuesAt(object, path).find(isBag) ?? {};

export function omit<Value extends object>(bag: Value, ...keys: string[]): Value {
    return Object.fromEntries(Object.entries(bag).filter(([key]) => !keys.includes(key))) as Value;
}
