import type { Input, Output } from "@pulumi/pulumi";
import { volume } from "../../providers/libvirt/resources/volume";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs, Permissions, Size } from "./common";
import type { Pool } from "./pool";

/** A volume: the resource, its name, or `{ pool, name }`. */
export type VolumeReference = Volume | string | VolumeInPool;

/** A volume, by its pool and name. */
export interface VolumeInPool {
    /** The pool, or its name. */
    pool: Input<Pool | string>;
    /** The volume's name in it. */
    name: Input<string>;
}

/** The declared state of a {@link Volume}. A change that recreates it loses its data, and needs `allowDataLoss`. */
export interface VolumeArgs extends CommonArgs {
    /** The pool, or its name. Changing it recreates the volume. */
    pool: Input<Pool | string>;
    /** The file's name. Default: the logical name and a random suffix. Changing it recreates the volume. */
    name?: Input<string>;
    /**
     * An image to upload from where Pulumi runs: a path, or a `file`, `http` or `https` URL. gzip, xz, bzip2 and zstd
     * are unpacked on the way. Other content recreates the volume; a local file that has been removed is no change.
     */
    source?: Input<string>;
    /** The checksum of the source as published, before unpacking. Default: none is checked. */
    sha256?: Input<string>;
    /** Make a qcow2 overlay on this volume. A bare name means the same pool. Changing it recreates the volume. */
    backingVolume?: Input<VolumeReference>;
    /** Make a full copy of this volume, converted to `format`. Naming another recreates the volume. */
    copyOf?: Input<VolumeReference>;
    /**
     * The minimum capacity, in bytes or like `"20GiB"`. Default: that of the source, base or original. Grows in place;
     * shrinking is refused.
     */
    size?: Input<Size>;
    /**
     * Default: that of the source or original, else `qcow2`; always `raw` in pools of block devices. Changing it
     * recreates the volume.
     */
    format?: Input<"qcow2" | "raw" | "iso" | "vmdk" | "vdi" | "vpc" | "qed">;
    /** The owner and mode of the file when it is created. A later change has no effect. */
    permissions?: Input<Permissions>;
    /** Let a change recreate the volume and so discard its data. Default `false`: such a change is refused. */
    allowDataLoss?: Input<boolean>;
}

/** A disk: empty, an overlay, a copy, or an uploaded image. It is not deleted while in use. Its id is `pool/name`. */
export class Volume extends ConfirmedResource<VolumeArgs> {
    /** @internal */
    static override readonly definition = volume;

    /** The name in its pool. */
    declare readonly name: Output<string>;
    /** Its path on the host. */
    declare readonly path: Output<string>;
    /** Such as `qcow2`, `raw` or `iso`. */
    declare readonly format: Output<string>;
    /** The size that a guest sees, in bytes. */
    declare readonly capacity: Output<number>;
}
