import type { Input } from "@pulumi/pulumi";

/** A list, any part of which may be an input. */
export type List<Item> = Input<Input<Item>[]>;

/** A map, any part of which may be an input. */
export type Dictionary<Value> = Input<Record<string, Input<Value>>>;

/** An amount by Kubernetes's rules: `16Gi` is binary, `16G` decimal, `500m` a half. */
export type Quantity = string | number;

/** A choice that has no settings. Write `{}`. */
export type Chosen = Record<string, never>;

/** When a container image is fetched anew. */
export type PullPolicy = "Always" | "IfNotPresent" | "Never";

/** Something that is on once it is mentioned. */
export interface Switch {
    /** Set false to turn it off. */
    enabled?: Input<boolean>;
}

/** An object in the same namespace. */
export interface LocalReference {
    /** Its name. */
    name: Input<string>;
}

/** The metadata of an object that is made from a template. */
export interface TemplateMeta {
    /** Its labels. */
    labels?: Dictionary<string>;
    /** Its annotations. */
    annotations?: Dictionary<string>;
    /** Ignored. YAML that was exported from a cluster has it. */
    creationTimestamp?: null;
}

/** Picks objects by their labels. All parts must match. */
export interface LabelSelector {
    /** Labels that must have exactly these values. */
    matchLabels?: Dictionary<string>;
    /** Further tests. */
    matchExpressions?: List<Requirement>;
}

/** A test of one label or field. */
export interface Requirement {
    /** What is tested. */
    key: Input<string>;
    /** How. Only nodes take `Gt` and `Lt`. */
    operator: Input<"In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt">;
    /** What it is compared with. */
    values?: List<string>;
}

/** Amounts by resource, such as `cpu`, `memory` or `storage`. */
export interface Resources {
    /** What is set aside. */
    requests?: Dictionary<Quantity>;
    /** What may not be exceeded. */
    limits?: Dictionary<Quantity>;
}
