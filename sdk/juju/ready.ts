import type { Input, Output } from "@pulumi/pulumi";
import { ready } from "../../providers/juju/resources/ready";
import { ConfirmedResource } from "../core/resource";
import type { Application } from "./application";
import type { InModelArgs } from "./in-model";

/** The declared state of a {@link Ready}. */
export interface ReadyArgs extends InModelArgs {
    /** The applications to wait for. When the list changes or one is replaced, it waits again. */
    applications: Input<Input<Application | string>[]>;
    /**
     * Resources or values to wait for first, usually the integrations. When one changes or is replaced, it waits again.
     */
    after?: Input<Input<unknown>[]>;
    /** The workload statuses that count as ready. Default `["active"]`. */
    statuses?: Input<Input<"active" | "blocked" | "waiting" | "maintenance" | "unknown">[]>;
    /** For how long they must stay so, since agents are idle for a moment between hooks. Default `"5s"`. */
    settleTime?: Input<string>;
}

/**
 * A wait until every unit of some applications is active and idle. It makes nothing. A failed hook ends it with the
 * unit and its message.
 */
export class Ready extends ConfirmedResource<ReadyArgs> {
    /** @internal */
    static override readonly definition = ready;

    /** The applications' names, known once they are ready. */
    declare readonly applications: Output<string[]>;
}
