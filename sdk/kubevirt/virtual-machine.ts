import type { Input, Output } from "@pulumi/pulumi";
import { virtualMachine } from "../../providers/kubevirt/resources/virtual-machine";
import { ConfirmedResource } from "../core/resource";
import type { ObjectArgs, ObjectMeta } from "./common";
import type { VirtualMachineSpec } from "./spec/virtual-machine";

/** The arguments of a {@link VirtualMachine}. */
export interface VirtualMachineArgs extends ObjectArgs {
    /** Its name, namespace, labels and annotations. Recreating a VM that has its own volumes needs `allowDataLoss`. */
    metadata?: Input<ObjectMeta>;
    /** The machine. It is changed in place, except for edits other than growth to an entry of `dataVolumeTemplates`. */
    spec: Input<VirtualMachineSpec>;
    /**
     * While the guest runs, wait for a usable address on its first interface, or on the one named. Default false.
     * Changing it writes nothing.
     */
    waitForAddress?: Input<boolean | string>;
    /** While the guest runs, wait until its guest agent has connected. Default false. Changing it writes nothing. */
    waitForAgent?: Input<boolean>;
    /**
     * What an update does when the guest must be restarted to apply it. `"never"`, the default, warns and sets
     * `restartRequired`; `"auto"` restarts it and waits for the new instance.
     */
    restart?: Input<"never" | "auto">;
    /**
     * Any value, such as the data of a Secret that the guest reads at boot. Setting or changing it restarts a running
     * guest, whatever `restart` says. It is kept secret, and the VM holds a hash of it. Default: none.
     */
    restartOn?: Input<unknown>;
    /**
     * How long it may be unschedulable or keep failing to start, and how long KubeVirt has to begin a hot-plug, before
     * the wait ends. Default `"30s"`.
     */
    failAfter?: Input<string>;
}

/** A KubeVirt virtual machine, waited for as its run strategy implies. Its id is `namespace/name`. */
export class VirtualMachine extends ConfirmedResource<VirtualMachineArgs> {
    /** @internal */
    static override readonly definition = virtualMachine;

    /** Its name. */
    declare readonly name: Output<string>;
    /** Its namespace. */
    declare readonly namespace: Output<string>;
    /** The identity that the cluster gave it. */
    declare readonly uid: Output<string>;
    /** Whether the guest runs and passes its readiness probe. */
    declare readonly ready: Output<boolean>;
    /** The status that `kubectl get vm` shows, such as `Running`. */
    declare readonly printableStatus: Output<string>;
    /**
     * An address of the first interface, or of the one in `waitForAddress`. IPv4 is preferred; it is never link-local.
     */
    declare readonly address: Output<string | undefined>;
    /** The usable addresses of all its interfaces, IPv4 first. */
    declare readonly addresses: Output<string[]>;
    /** The node that the guest runs on. */
    declare readonly node: Output<string | undefined>;
    /** Whether the guest runs with settings that differ from the spec until it is restarted. */
    declare readonly restartRequired: Output<boolean>;

    /** @internal */
    protected override reference(): unknown {
        return this.name;
    }
}
