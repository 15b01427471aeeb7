import type { Input, Output } from "@pulumi/pulumi";
import { offerAccess } from "../../providers/juju/resources/offer-access";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";
import type { Offer } from "./offer";
import type { User } from "./user";

/** The declared state of an {@link OfferAccess}. */
export interface OfferAccessArgs extends CommonArgs {
    /** The offer, or its URL. Changing it recreates the grant. */
    offer: Input<Offer | string>;
    /** The user, or `everyone@external`. Changing it recreates the grant. */
    user: Input<User | string>;
    /** Changes in place, in one step. Juju suspends the user's relations only below `consume`. */
    access: Input<"read" | "consume" | "admin">;
}

/** One user's access to an offer. Its id is `<offer URL>:<user>`. */
export class OfferAccess extends ConfirmedResource<OfferAccessArgs> {
    /** @internal */
    static override readonly definition = offerAccess;

    /** The offer's URL. */
    declare readonly offer: Output<string>;
    /** The user's name. */
    declare readonly user: Output<string>;
    /** The level that the user has. */
    declare readonly access: Output<string>;
}
