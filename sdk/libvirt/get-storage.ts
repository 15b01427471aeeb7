import type { Input, Output, Unwrap } from "@pulumi/pulumi";
import * as queries from "../../providers/libvirt/functions/storage";
import { ask, askOutput } from "../core/functions";
import type { Connection } from "./connection";
import type { Pool } from "./pool";

/** Which pool to read. */
export interface GetPoolArgs {
    /** The pool's name. */
    name: Input<string>;
    /** The daemon. Default: stack config, else the environment. */
    connection?: Input<Connection>;
}

/** A pool as it is now. */
export interface PoolInfo {
    /** The name in libvirt. */
    name: string;
    /** libvirt's UUID for the pool. */
    uuid: string;
    /** Such as `dir` or `logical`. */
    type: string;
    /** Where its volumes lie on the host. */
    path: string;
    /** Whether it is started. */
    active: boolean;
    /** Whether it starts when the host boots. */
    autostart: boolean;
    /** The size of its storage, in bytes. */
    capacity: number;
    /** The free part of it, in bytes. */
    available: number;
    /** The names of its volumes; none while it is stopped. */
    volumes: string[];
}

/** Reads a pool, and fails if there is none. */
export function getPool(args: Unwrap<GetPoolArgs>): Promise<PoolInfo> {
    return ask(queries.getPool, args);
}

/** {@link getPool}, taking inputs. */
export function getPoolOutput(args: GetPoolArgs): Output<PoolInfo> {
    return askOutput(queries.getPool, args);
}

/** Which volume to read. */
export interface GetVolumeArgs {
    /** The pool, or its name. */
    pool: Input<Pool | string>;
    /** The volume's name. */
    name: Input<string>;
    /** The daemon. Default: the pool's, else stack config, else the environment. */
    connection?: Input<Connection>;
}

/** A volume as it is now. */
export interface VolumeInfo {
    /** The name of its pool. */
    pool: string;
    /** The name in its pool. */
    name: string;
    /** Its path on the host. */
    path: string;
    /** As libvirt reads it from the first bytes. */
    format: string;
    /** The size that a guest sees, in bytes. */
    capacity: number;
    /** The space that it takes on the host, in bytes. */
    allocation: number;
    /** The path of its base, if it is an overlay. */
    backingPath?: string;
}

/** Reads a volume, and fails if there is none. */
export function getVolume(args: Unwrap<GetVolumeArgs> & { pool: string }): Promise<VolumeInfo> {
    return ask(queries.getVolume, args);
}

/** {@link getVolume}, taking inputs. */
export function getVolumeOutput(args: GetVolumeArgs): Output<VolumeInfo> {
    return askOutput<unknown, VolumeInfo, unknown>(queries.getVolume, args);
}
