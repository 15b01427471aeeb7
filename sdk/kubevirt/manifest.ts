import * as pulumi from "@pulumi/pulumi";
import type { Input, Output } from "@pulumi/pulumi";
import { readObjects } from "../../providers/kubevirt/objects/documents";
import { crdKey, knownAs } from "../../providers/kubevirt/objects/inputs";
import { CRD } from "../../providers/kubevirt/objects/object";
import { manifest } from "../../providers/kubevirt/resources/manifest";
import { ConfirmedError } from "../../providers/util/errors";
import { valuesAt, type Bag } from "../../providers/util/values";
import { call } from "../core/functions";
import { whenResolved } from "../core/inputs";
import { ConfirmedResource } from "../core/resource";
import type { ObjectArgs, ObjectMeta } from "./common";

/** A Kubernetes object of any kind. */
export interface KubernetesObject {
    /** Such as `v1` or `apps/v1`. Another group recreates the object; another version does not. */
    apiVersion: Input<string>;
    /** Such as `ConfigMap`. Changing it recreates the object. */
    kind: Input<string>;
    /** Its name, namespace, labels and annotations. */
    metadata?: Input<ObjectMeta>;
    /** All other fields. They are changed in place; `status` is ignored. */
    [field: string]: unknown;
}

/** Things that can be true of a live object. */
export interface Expectations {
    /**
     * Values by path: `status.phase`, `status.addresses[0].ip`, `metadata.labels["a.b/c"]`. `"*"` is any value that is
     * not empty.
     */
    fields?: Input<Record<string, Input<string | number | boolean>>>;
    /** The status of each of `status.conditions`, by type. */
    conditions?: Input<Record<string, Input<"True" | "False" | "Unknown">>>;
}

/** The arguments of a {@link Manifest}. */
export interface ManifestArgs extends ObjectArgs {
    /** One object, or its YAML. A Secret's `data` and `stringData` are kept secret. */
    manifest: Input<KubernetesObject | string>;
    /**
     * Wait until all of these are true, or with `"ready"` until a workload, Job, DataSource, snapshot, restore or clone
     * is ready or has failed. Default: until the object is stored, or a CRD is established.
     */
    waitFor?: Input<Expectations | "ready">;
    /** Fail as soon as any of these is true. The object stays in state. Default: none. */
    failOn?: Input<Expectations>;
}

/** Any Kubernetes object, by server-side apply. Its id is like `apps/v1:Deployment:namespace/name`. */
export class Manifest extends ConfirmedResource<ManifestArgs> {
    /** @internal */
    static override readonly definition = manifest;
    /** @internal */
    static override readonly knownAs = (args: Bag) => {
        const at = (path: string) => valuesAt(args, `manifest.${path}`)[0];
        return at("kind") === CRD.kind
            ? crdKey(at("spec.group"), at("spec.names.kind"))
            : knownAs(at("kind"), at("metadata"));
    };

    /** The object's name. */
    declare readonly name: Output<string>;
    /** Its namespace, if its kind has them. */
    declare readonly namespace: Output<string | undefined>;
    /** The identity that the cluster gave it. */
    declare readonly uid: Output<string>;
    /** Its live `status` as of the last write or refresh; empty if it has none. */
    declare readonly status: Output<Record<string, unknown>>;

    constructor(name: string, args: ManifestArgs, opts?: pulumi.CustomResourceOptions) {
        const object = whenResolved(args?.manifest, (given) =>
            typeof given === "string" ? parse(name, given) : given,
        );
        super(name, { ...args, manifest: object as KubernetesObject }, opts);
    }

    /** @internal */
    protected override reference(): unknown {
        return this.name;
    }
}

/** Parsed here, so that a diff shows fields rather than text, and a Secret's data can be told from the rest. */
function parse(name: string, text: string): Bag {
    const what = `${manifest.token} "${name}": manifest`;
    return call(() => {
        const [object, ...more] = readObjects(text, what);
        if (object && more.length === 0) return object;
        throw new ConfirmedError(
            `${what} holds ${object ? `${more.length + 1} objects. Use Manifests for several` : "no object"}`,
        );
    });
}
