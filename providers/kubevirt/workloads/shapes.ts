/** One reading of a VM. */
import type { Live } from "../objects/object";
import type { Filling } from "./filling";

export type Machine = Live<{
    ready?: boolean;
    observedGeneration?: number;
    printableStatus?: string;
    /** The strategy under which it was last started. */
    runStrategy?: string;
    startFailure?: { consecutiveFailCount?: number };
    stateChangeRequests?: unknown[];
}>;

export type Instance = Live<{
    phase?: string;
    nodeName?: string;
    /** By uid. */
    activePods?: Record<string, string>;
    interfaces?: { name?: string; mac?: string; ipAddress?: string; ipAddresses?: string[] }[];
    memory?: { guestAtBoot?: string; guestRequested?: string; guestCurrent?: string };
    migrationState?: { completed?: boolean; failed?: boolean };
}>;

export interface Guest {
    object: Machine;
    instance?: Instance;
    /** The DataVolumes that it is waiting for. */
    volumes?: Filling[];
    /** The VM with what its instancetype gives it, read only after an edit. */
    expanded?: Machine;
    /** What only an event says of it. */
    warning?: string;
}
