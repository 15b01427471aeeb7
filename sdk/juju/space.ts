import type { Input, Output } from "@pulumi/pulumi";
import { space } from "../../providers/juju/resources/space";
import { ConfirmedResource } from "../core/resource";
import type { InModelArgs } from "./in-model";

/** The declared state of a {@link Space}. */
export interface SpaceArgs extends InModelArgs {
    /** Default: the logical name. Changing it recreates the space. */
    name?: Input<string>;
    /**
     * Its subnets, which the model must know already. Default: whichever it has. Changes in place; one that you
     * remove goes back to `alpha`.
     */
    cidrs?: Input<Input<string>[]>;
}

/** A set of subnets that endpoints can be bound to. Its id is `<model>:<name>`. */
export class Space extends ConfirmedResource<SpaceArgs> {
    /** @internal */
    static override readonly definition = space;

    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** Its subnets. */
    declare readonly cidrs: Output<string[]>;

    /** @internal */
    protected override reference(): unknown {
        return this.id.apply((id) => space.identity.locate(id).name);
    }
}
