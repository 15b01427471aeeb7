import type { Input, Inputs, Output } from "@pulumi/pulumi";
import { cloudInitDisk } from "../../providers/libvirt/resources/cloud-init-disk";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";
import type { Pool } from "./pool";

/** The text of a file, never its path, or an object to write as YAML. */
export type CloudInitData = string | Inputs;

/** The declared state of a {@link CloudInitDisk}. New data is written in place, and put into running guests' drives. */
export interface CloudInitDiskArgs extends CommonArgs {
    /** The pool, or its name. Changing it recreates the disk. */
    pool: Input<Pool | string>;
    /** The file's name. Default: the logical name and a random suffix. Changing it recreates the disk. */
    name?: Input<string>;
    /**
     * What cloud-init does, as text or an object. An object becomes a `#cloud-config`. Always secret. Default: empty.
     */
    userData?: Input<CloudInitData>;
    /** Such as `local-hostname`. Default: no hostname, and an `instance-id` that never changes. */
    metaData?: Input<CloudInitData>;
    /** Network configuration of version 1 or 2. Always secret. Default: none, so that the guest uses DHCP. */
    networkConfig?: Input<CloudInitData>;
    /** Defaults that `userData` overrides. Always secret. Default: none. */
    vendorData?: Input<CloudInitData>;
}

/** A NoCloud ISO for a domain's `cloudInit`, confirmed by reading it back. Its id is `pool/name`. */
export class CloudInitDisk extends ConfirmedResource<CloudInitDiskArgs> {
    /** @internal */
    static override readonly definition = cloudInitDisk;

    /** The name in its pool. */
    declare readonly name: Output<string>;
    /** Its path on the host. */
    declare readonly path: Output<string>;
}
