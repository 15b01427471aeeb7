import type { Input, Output } from "@pulumi/pulumi";
import { machine } from "../../providers/juju/resources/machine";
import { ConfirmedResource } from "../core/resource";
import type { InModelArgs } from "./in-model";

/** The declared state of a {@link Machine}. */
export interface MachineArgs extends InModelArgs {
    /** Such as `"ubuntu@24.04"`. Default: the model's. Changing it recreates the machine. */
    base?: Input<string>;
    /** As the CLI takes them: `"cores=2 mem=4G"`. Changing it recreates the machine. */
    constraints?: Input<string>;
    /**
     * `"lxd"` or `"lxd:3"` for a container, or what the cloud understands, like `"zone=a"`, which Juju 4 refuses.
     * Changing it recreates the machine.
     */
    placement?: Input<string>;
    /** Extra disks, each like `"ebs,100G"`. Juju 4 has none. Changing it recreates the machine. */
    disks?: Input<Input<string>[]>;
    /** With `adopt`, the existing machine to manage. Default: a new one is added. */
    machineId?: Input<string>;
    /** Notes on the machine. Keys may not hold a dot. Changes in place. */
    annotations?: Input<Record<string, Input<string>>>;
    /** Wait for its agent to start. Default `true`. */
    waitForStart?: Input<boolean>;
    /** On delete, also remove the units and containers that it hosts. Default `false`. */
    force?: Input<boolean>;
}

/** A machine or container, confirmed once its agent has started. Its id is `<model>:<machine id>`. */
export class Machine extends ConfirmedResource<MachineArgs> {
    /** @internal */
    static override readonly definition = machine;

    /** Juju's number for it, like `3` or `3/lxd/0`. */
    declare readonly machineId: Output<string>;
    /** Such as `ubuntu@24.04`. */
    declare readonly base: Output<string>;
    /** The cloud's name for it. */
    declare readonly instanceId: Output<string>;
    /** Empty until it has started. */
    declare readonly hostname: Output<string>;
    /** Its IP addresses. */
    declare readonly addresses: Output<string[]>;

    /** @internal */
    protected override reference(): unknown {
        return this.id.apply((id) => machine.identity.locate(id).machineId);
    }
}
