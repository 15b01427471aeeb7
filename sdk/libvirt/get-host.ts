import type { Input, Output, Unwrap } from "@pulumi/pulumi";
import * as queries from "../../providers/libvirt/functions/host";
import { ask, askOutput } from "../core/functions";
import type { Connection } from "./connection";

/** Which host to read. */
export interface GetHostArgs {
    /** The daemon. Default: stack config, else the environment. */
    connection?: Input<Connection>;
}

/** A libvirt host. */
export interface HostInfo {
    /** The host's own name for itself. */
    hostname: string;
    /** Such as `10.0.0`. */
    libvirtVersion: string;
    /** QEMU's version. */
    hypervisorVersion: string;
    /** Such as `x86_64`. */
    architecture: string;
    /** libvirt's name for the nearest CPU model. */
    cpuModel: string;
    /** The number of logical CPUs that are online. */
    cpus: number;
    /** The number of CPU sockets. */
    sockets: number;
    /** The number of cores in each socket. */
    coresPerSocket: number;
    /** The number of threads in each core. */
    threadsPerCore: number;
    /** The number of NUMA nodes. */
    numaNodes: number;
    /** All memory, in bytes. */
    memory: number;
    /** Memory not in use, in bytes. */
    freeMemory: number;
}

/** Reads the host's versions, CPUs and memory. */
export function getHost(args: Unwrap<GetHostArgs> = {}): Promise<HostInfo> {
    return ask(queries.getHost, args);
}

/** {@link getHost}, taking inputs. */
export function getHostOutput(args: GetHostArgs = {}): Output<HostInfo> {
    return askOutput(queries.getHost, args);
}
