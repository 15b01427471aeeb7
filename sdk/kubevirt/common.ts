import type { Input } from "@pulumi/pulumi";

/**
 * How to reach a cluster. What is left out comes from the stack config that `@pulumi/kubernetes` reads, then from
 * `KUBECONFIG`, `~/.kube/config`, and the pod's service account. A change never recreates an object.
 */
export interface Connection {
    /**
     * A kubeconfig's text, its path, or several paths joined as in `KUBECONFIG`. Text is kept secret. When it is given,
     * the `kubernetes:` stack config is not read.
     */
    kubeconfig?: Input<string>;
    /** The context to use. Default: `kubernetes:context`, else the kubeconfig's current one. */
    context?: Input<string>;
    /** Where new objects that name no namespace go. Default: `kubernetes:namespace`, else the context's. */
    namespace?: Input<string>;
}

/** An object's metadata, in the shape that `@pulumi/kubernetes` takes. */
export interface ObjectMeta {
    /** Default: the logical name with a random suffix. Changing it recreates the object. */
    name?: Input<string | undefined>;
    /** Default: the connection's, at creation. Changing it recreates the object. */
    namespace?: Input<string | undefined>;
    /** Changed in place. Labels that others add are left alone. */
    labels?: Input<Record<string, Input<string>> | undefined>;
    /** Changed in place. Annotations that others add are left alone. */
    annotations?: Input<Record<string, Input<string>> | undefined>;
    /** Each holds up the object's deletion until a controller removes it. Changed in place. */
    finalizers?: Input<Input<string>[] | undefined>;
    /** Objects with which this one is deleted. Changed in place. */
    ownerReferences?: Input<Input<OwnerReference>[] | undefined>;
    /** Ignored. YAML that was exported from a cluster has it. */
    creationTimestamp?: Input<string | null | undefined>;
}

/** An object that owns another. */
export interface OwnerReference {
    /** The owner's API group and version. */
    apiVersion: Input<string>;
    /** The owner's kind. */
    kind: Input<string>;
    /** The owner's name. */
    name: Input<string>;
    /** The owner's uid. */
    uid: Input<string>;
    /** Whether this is the one owner that manages the object. Default false. */
    controller?: Input<boolean | undefined>;
    /** Whether a foreground deletion of the owner waits for this object. Default false. */
    blockOwnerDeletion?: Input<boolean | undefined>;
}

/** What every Kubernetes resource takes. Changing these never recreates the object. */
export interface ObjectArgs {
    /**
     * How to reach the cluster. Default: that of a DataVolume passed as an input, else stack config, else the
     * environment.
     */
    connection?: Input<Connection>;
    /**
     * Manage an object of this name that exists already, and delete it on destroy. With `"exact"` it must exist and be
     * as declared, and is not changed. Default false.
     */
    adopt?: Input<boolean | "exact">;
    /**
     * Allow a change that replaces the object and so discards a volume's data, or the delete of a Namespace or CRD that
     * would delete claims too. Default false.
     */
    allowDataLoss?: Input<boolean>;
    /**
     * What to do when another field manager has set a declared field to something else. `"take"`, the default, sets
     * it back with a warning; `"fail"` changes nothing. Both name the manager and the field.
     */
    onConflict?: Input<"take" | "fail">;
}

/**
 * Fields that these types do not know yet, to spread into any part of a spec. The cluster still checks them.
 *
 * @example
 * ```
 * cpu: { cores: 2, ...kubevirt.untyped({ newField: true }) }
 * ```
 */
export function untyped(fields: Record<string, unknown>): Record<never, never> {
    return fields;
}
