import type { Input, Output } from "@pulumi/pulumi";
import { offer } from "../../providers/juju/resources/offer";
import { ConfirmedResource } from "../core/resource";
import type { Application } from "./application";
import type { InModelArgs } from "./in-model";

/** The declared state of an {@link Offer}. */
export interface OfferArgs extends InModelArgs {
    /** The last part of the URL. Default: the logical name. Changing it recreates the offer. */
    name?: Input<string>;
    /** The application that is offered. Changing it recreates the offer. */
    application: Input<Application | string>;
    /** Its endpoints. Changes in place on Juju 3.6, and recreates the offer on 4.0. */
    endpoints: Input<Input<string>[]>;
    /**
     * On delete, do not wait for connections to go. On Juju 3.6 that also breaks the consumers' relations to this
     * model's other offers. Default `false`.
     */
    force?: Input<boolean>;
}

/**
 * Endpoints that other models may integrate with. It never overwrites an offer that it did not make. Its id is its URL.
 */
export class Offer extends ConfirmedResource<OfferArgs> {
    /** @internal */
    static override readonly definition = offer;

    /** `owner/model.name`. */
    declare readonly url: Output<string>;
    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** Juju's UUID for the offer. */
    declare readonly uuid: Output<string>;
    /** The offered application. */
    declare readonly application: Output<string>;
    /** The offered endpoints. */
    declare readonly endpoints: Output<string[]>;
}
