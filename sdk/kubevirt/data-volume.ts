import type { Input, Output } from "@pulumi/pulumi";
import { knownAs } from "../../providers/kubevirt/objects/inputs";
import { dataVolume } from "../../providers/kubevirt/resources/data-volume";
import type { Bag } from "../../providers/util/values";
import { ConfirmedResource } from "../core/resource";
import type { ObjectArgs, ObjectMeta } from "./common";
import type { DataVolumeSpec } from "./spec/data-volume";

/** A local image, and the way to CDI's upload proxy. */
export interface Upload {
    /** A raw, qcow2 or ISO image, which may be compressed with gzip or xz. Other content recreates the volume. */
    path: Input<string>;
    /** The upload proxy's address. Default: the one that CDI publishes. Changing it writes nothing. */
    proxyUrl?: Input<string>;
    /** The PEM text of the proxy's CA. Default: the one that CDI publishes with the address, else Node's own. */
    caCert?: Input<string>;
    /** Send the image without verifying the proxy. Default false. */
    insecure?: Input<boolean>;
}

/** The arguments of a {@link DataVolume}. Whatever recreates it needs `allowDataLoss`. */
export interface DataVolumeArgs extends ObjectArgs {
    /** Its name, namespace, labels and annotations. */
    metadata?: Input<ObjectMeta>;
    /** Its source and storage. A larger size expands it in place; any other change recreates it. */
    spec: Input<DataVolumeSpec>;
    /** Fill it from a local file, in place of `spec.source`. Default: none. */
    upload?: Input<Upload>;
    /** How long an import or clone may keep failing before the wait ends. Default `"30s"`. */
    failAfter?: Input<string>;
}

/** A CDI volume that is imported, cloned, uploaded or blank. Its id is `namespace/name`. */
export class DataVolume extends ConfirmedResource<DataVolumeArgs> {
    /** @internal */
    static override readonly definition = dataVolume;
    /** @internal */
    static override readonly knownAs = (args: Bag) => knownAs("DataVolume", args.metadata);

    /** Its name, which is also its claim's. */
    declare readonly name: Output<string>;
    /** Its namespace. */
    declare readonly namespace: Output<string>;
    /** The identity that the cluster gave it. */
    declare readonly uid: Output<string>;
    /** `Succeeded`, or a phase that lasts until someone else acts, such as `WaitForFirstConsumer`. */
    declare readonly phase: Output<string>;
    /** The size of its claim, such as `20Gi`, once that is bound. */
    declare readonly capacity: Output<string | undefined>;

    /** @internal */
    protected override reference(): unknown {
        return this.name;
    }
}
