import type { Input, Output } from "@pulumi/pulumi";
import { action } from "../../providers/juju/resources/action";
import { ConfirmedResource } from "../core/resource";
import type { InModelArgs } from "./in-model";

/** The declared state of an {@link Action}. */
export interface ActionArgs extends Omit<InModelArgs, "adopt"> {
    /** Such as `"db/0"` or `"db/leader"`. Changing it runs the action again. */
    unit: Input<string>;
    /** The action's name in the charm. Changing it runs the action again. */
    action: Input<string>;
    /** Its parameters, which whoever may read the model can see. Changing them runs the action again. */
    params?: Input<Record<string, Input<unknown>>>;
    /** Resources or values to wait for first. When one changes or is replaced, the action runs again. */
    triggers?: Input<Input<unknown>[]>;
}

/**
 * One run of a charm's action, confirmed by its result. A crash does not make it run twice, and one that failed runs
 * again in the next `up`. A delete undoes nothing. Its id is `<model>:<unit>:<action>`, for which `get` gives the
 * last run that completed.
 */
export class Action extends ConfirmedResource<ActionArgs> {
    /** @internal */
    static override readonly definition = action;

    /** What the charm gave back. It is always kept secret. */
    declare readonly results: Output<Record<string, unknown>>;
    /** The number that `juju show-operation` takes. */
    declare readonly operation: Output<number>;
    /** The unit that ran it, like `db/0`. */
    declare readonly ranOn: Output<string>;
}
