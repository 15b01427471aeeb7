import type { Input, Output } from "@pulumi/pulumi";
import { pool } from "../../providers/libvirt/resources/pool";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs, Permissions } from "./common";

/** The declared state of a {@link Pool}. */
export interface PoolArgs extends CommonArgs {
    /** The name in libvirt. Default: the logical name and a random suffix. Changing it recreates the pool. */
    name?: Input<string>;
    /** The kind of storage. Default `dir`. Changing it recreates the pool. */
    type?: Input<"dir" | "fs" | "netfs" | "logical" | "zfs" | "rbd">;
    /**
     * The directory or mount point on the host, made if it is missing. Required for `dir`, `fs` and `netfs`.
     * Changing it recreates the pool.
     */
    path?: Input<string>;
    /** Where the storage comes from. Required for every type but `dir`. Changing it recreates the pool. */
    source?: Input<PoolSource>;
    /** The owner and mode of the directory, if the pool creates it. A later change has no effect. */
    permissions?: Input<Permissions>;
    /** Start the pool when the host boots. Default `true`. Changes in place. */
    autostart?: Input<boolean>;
    /**
     * If the pool cannot start, make its file system, volume group or zpool on `source.devices`. libvirt refuses
     * devices that hold one already. Default `false`.
     */
    initialize?: Input<boolean>;
    /** On delete, remove only the definition, and leave whatever the pool holds. Default `false`: it must be empty. */
    keepContents?: Input<boolean>;
}

/** libvirt's `<source>` of a pool. Changing any part recreates the pool. */
export interface PoolSource {
    /** The volume group, zpool or RADOS pool. */
    name?: Input<string>;
    /** The NFS server or the Ceph monitors. */
    hosts?: Input<Input<PoolHost>[]>;
    /** The exported directory of a `netfs` pool. */
    dir?: Input<string>;
    /** The block devices of an `fs`, `logical` or `zfs` pool. */
    devices?: Input<Input<string>[]>;
    /** Such as `nfs`, `ext4` or `lvm2`. Default: libvirt's for the type. */
    format?: Input<string>;
    /** The login of an `rbd` pool. */
    auth?: Input<PoolAuth>;
}

/** A storage server. */
export interface PoolHost {
    /** Its name or address. */
    name: Input<string>;
    /** Default: the protocol's. */
    port?: Input<number>;
}

/** A login to a storage server. */
export interface PoolAuth {
    /** The kind of login. */
    type: Input<"ceph" | "chap">;
    /** The user on the storage server. */
    username: Input<string>;
    /** The libvirt secret on the host that holds the key. */
    secretUuid: Input<string>;
}

/**
 * A storage pool, confirmed once it is active. It never deletes a file, nor a directory that it did not make. Its id is
 * its name.
 */
export class Pool extends ConfirmedResource<PoolArgs> {
    /** @internal */
    static override readonly definition = pool;

    /** The name in libvirt. */
    declare readonly name: Output<string>;
    /** libvirt's UUID for the pool. */
    declare readonly uuid: Output<string>;
    /** Where its volumes are on the host; empty for `rbd`. */
    declare readonly path: Output<string>;
}
