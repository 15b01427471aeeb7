import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { consumedOffer } from "../../providers/juju/resources/consumed-offer";
import { ConfirmedResource } from "../core/resource";
import type { Connection } from "./common";
import type { InModelArgs } from "./in-model";
import type { Offer } from "./offer";
import { declareConsumer, withOfferConnection } from "./offering";

/** The declared state of a {@link ConsumedOffer}. */
export interface ConsumedOfferArgs extends InModelArgs {
    /** The name in the consuming model. Default: the logical name. Changing it recreates the SAAS. */
    name?: Input<string>;
    /** The offer, or its URL: `[controller:]owner/model.offer`. Changing it recreates the SAAS. */
    offer: Input<Offer | string>;
    /**
     * The offer's controller, if it is another. Default: the connection of an `Offer` passed as a resource, else the
     * Juju CLI's for the controller in the URL.
     */
    offerConnection?: Input<Connection>;
    /** On delete, also remove the relations that it still has. Default `false`. */
    force?: Input<boolean>;
}

/**
 * An offer as a SAAS in another model. An {@link Integration} does not need one: declare it to choose the name, or to
 * have it removed. One whose offer has ended is renewed. Its id is `<model>:<name>`.
 */
export class ConsumedOffer extends ConfirmedResource<ConsumedOfferArgs> {
    /** @internal */
    static override readonly definition = consumedOffer;

    /** The name in the consuming model. */
    declare readonly name: Output<string>;
    /** The offer's URL, as that model has it. */
    declare readonly url: Output<string>;
    /** The offered endpoints. */
    declare readonly endpoints: Output<string[]>;

    constructor(name: string, args: ConsumedOfferArgs, opts?: CustomResourceOptions) {
        super(name, withOfferConnection(consumedOffer, args, [args?.offer]), opts);
        declareConsumer(this);
    }

    /** @internal */
    protected override reference(): unknown {
        return this.id.apply((id) => consumedOffer.identity.locate(id).name);
    }
}
