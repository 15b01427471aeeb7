import type { Input, Output } from "@pulumi/pulumi";
import { machineConfig } from "../../providers/talos/resources/machine-config";
import { ConfirmedResource } from "../core/resource";
import type { AdoptionArgs } from "./adoption";
import type { NodeArgs } from "./types";

/** How a node that has a config takes another. */
export type ApplyMode = "auto" | "no-reboot" | "reboot" | "staged" | "staged-if-needing-reboot" | "try";

/** How a node is changed and removed. None of these recreates anything. */
export interface NodePolicy extends AdoptionArgs {
    /**
     * `auto`, the default, reboots if Talos needs it. `no-reboot` fails instead, and `reboot` always reboots. `staged`
     * saves the config for the next boot, and `staged-if-needing-reboot` does so only if it cannot be applied live.
     * `try` uses it until `tryTimeout` is up. A first config is always `auto`.
     */
    applyMode?: Input<ApplyMode | undefined>;
    /** Whether a node on another version or schematic is upgraded. If false, that is an error. Default true. */
    upgrade?: Input<boolean | undefined>;
    /** Allows an older Talos, or an older minor version of Kubernetes, than the node runs. Default false. */
    allowDowngrade?: Input<boolean | undefined>;
    /**
     * Skips the checks of quorum and health, the drain, and the order and steps of a Kubernetes upgrade. For two
     * control planes, and for repairing a broken cluster. Default false.
     */
    force?: Input<boolean | undefined>;
    /**
     * `leave`, the default, only removes the node from state. `reset` removes it from etcd, wipes its config and data,
     * and waits until it is back in maintenance.
     */
    onDelete?: Input<"leave" | "reset" | undefined>;
    /** Options for `onDelete: "reset"`. */
    reset?: Input<ResetArgs | undefined>;
    /**
     * A local folder. A snapshot of etcd is saved there before a control plane's Talos or Kubernetes is upgraded, and
     * before a member is removed. Default: none is taken.
     */
    etcdSnapshots?: Input<string | undefined>;
}

/** How a node is reset. */
export interface ResetArgs {
    /** Whether it is drained first. A control plane leaves etcd either way. Default true. */
    graceful?: Input<boolean | undefined>;
    /** Whether it powers off, and does not go back to maintenance. Default false. */
    halt?: Input<boolean | undefined>;
}

/** How a node is found and recognised before it has a config. Neither recreates anything. */
export interface MaintenanceArgs {
    /** Where the node is while in maintenance, if its config gives it another address. Default: `node`. */
    maintenanceAddress?: Input<string | undefined>;
    /**
     * The fingerprint that the node's console shows in maintenance. Default: none, and whatever answers at the address
     * as a node in maintenance gets the config.
     */
    certFingerprint?: Input<string | undefined>;
}

/** The inputs of {@link MachineConfig}. */
export interface MachineConfigArgs extends NodeArgs, MaintenanceArgs, NodePolicy {
    /** The whole machine config, as from `generateConfigOutput`. Secret. A change is applied in place. */
    config: Input<string>;
    /** The version that the node must run. Default: that of the config's installer. A change upgrades it in place. */
    talosVersion?: Input<string | undefined>;
    /**
     * The addresses of all the cluster's control planes. With them, every API server is upgraded before any kubelet,
     * manifests are kept up to date, and a joining control plane removes a dead member that is not among them. Default:
     * none. A change causes no update.
     */
    controlPlanes?: Input<Input<string>[] | undefined>;
    /** How long a config lasts under `applyMode: "try"`, like "5m". Default: Talos's one minute. */
    tryTimeout?: Input<string | undefined>;
}

/** A node that has the config, and runs the Talos version and schematic that the config's installer names. */
export class MachineConfig extends ConfirmedResource<MachineConfigArgs> {
    /** @internal */
    static override readonly definition = machineConfig;

    /** The node's address. */
    declare readonly node: Output<string>;
    /** The Talos version that the node says it runs. */
    declare readonly version: Output<string>;
    /** The id of the schematic that it runs. For an image that no factory made, that of the empty schematic. */
    declare readonly schematic: Output<string>;
    /** The kubelet's version in its active config. Empty if the image's tag is not a version. */
    declare readonly kubernetesVersion: Output<string>;
    /** Whether a staged config waits for a reboot. */
    declare readonly rebootRequired: Output<boolean>;
}
