import type { Input, Output } from "@pulumi/pulumi";
import * as queries from "../../providers/kubevirt/functions";
import { ask, askOutput } from "../core/functions";
import type { Connection } from "./common";

/** Which object to look up. */
export interface LookupArgs {
    /** Its name. */
    name: string;
    /** Its namespace. Default: the connection's. */
    namespace?: string;
    /** How to reach the cluster: see {@link Connection}. */
    connection?: { [Key in keyof Connection]: string };
}

/** {@link LookupArgs}, as inputs. */
export interface LookupOutputArgs {
    /** Its name. */
    name: Input<string>;
    /** Its namespace. Default: the connection's. */
    namespace?: Input<string>;
    /** How to reach the cluster. */
    connection?: Input<Connection>;
}

/** What every lookup returns. */
export interface ObjectInfo {
    /** Its name. */
    name: string;
    /** Its namespace. */
    namespace: string;
    /** The identity that the cluster gave it. */
    uid: string;
    /** All its labels. */
    labels: Record<string, string>;
}

/** A virtual machine as it is now. */
export interface VirtualMachineInfo extends ObjectInfo {
    /** Its run strategy, also where it uses the older `running`. */
    runStrategy: string;
    /** Whether the guest runs and passes its readiness probe. */
    ready: boolean;
    /** The status that `kubectl get vm` shows. */
    printableStatus: string;
    /** A usable address of its first interface. */
    address?: string;
    /** The usable addresses of all its interfaces, IPv4 first. */
    addresses: string[];
    /** The node that the guest runs on. */
    node?: string;
    /** Whether the guest must be restarted to match the spec. */
    restartRequired: boolean;
}

/** A DataVolume as it is now. */
export interface DataVolumeInfo extends ObjectInfo {
    /** Such as `ImportInProgress` or `Succeeded`; empty until CDI has seen it. */
    phase: string;
    /** How far it is filled, such as `42.0%`. */
    progress?: string;
    /** The size of its claim, once that is bound. */
    capacity?: string;
}

/** Reads a virtual machine, without waiting for it. Fails if there is none. */
export function getVirtualMachine(args: LookupArgs): Promise<VirtualMachineInfo> {
    return ask(queries.getVirtualMachine, args);
}

/** {@link getVirtualMachine}, for inputs. */
export function getVirtualMachineOutput(args: LookupOutputArgs): Output<VirtualMachineInfo> {
    return askOutput(queries.getVirtualMachine, args);
}

/** Reads a DataVolume, without waiting for it. Fails if there is none. */
export function getDataVolume(args: LookupArgs): Promise<DataVolumeInfo> {
    return ask(queries.getDataVolume, args);
}

/** {@link getDataVolume}, for inputs. */
export function getDataVolumeOutput(args: LookupOutputArgs): Output<DataVolumeInfo> {
    return askOutput(queries.getDataVolume, args);
}
