import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { integration } from "../../providers/juju/resources/integration";
import { ConfirmedResource } from "../core/resource";
import type { Application } from "./application";
import type { Connection } from "./common";
import type { ConsumedOffer } from "./consumed-offer";
import type { InModelArgs } from "./in-model";
import type { Offer } from "./offer";
import { afterConsumers, withOfferConnection } from "./offering";

/** The declared state of an {@link Integration}. */
export interface IntegrationArgs extends InModelArgs {
    /** The two ends, in any order. Changing either recreates the relation. */
    endpoints: Input<Input<IntegrationEndpoint>[]>;
    /** The CIDRs that this side's traffic to an offer comes from, as behind NAT. Changing it recreates the relation. */
    via?: Input<Input<string>[]>;
    /**
     * The offer's controller, if it is another. Default: the connection of an `Offer` passed as a resource, else the
     * Juju CLI's for the controller in the URL.
     */
    offerConnection?: Input<Connection>;
    /**
     * For how long it must stay confirmed, like `"10s"`. Default: a moment if the offer's connections show that
     * all is well; 5 s where Juju may destroy other relations or the connections are hidden; 30 s if both.
     */
    settleTime?: Input<string>;
    /** On delete, continue despite failed hooks. Default `false`. */
    force?: Input<boolean>;
}

/** One end of an {@link Integration}: an application or an offer. */
export interface IntegrationEndpoint {
    /** An application or a SAAS of the model. */
    application?: Input<Application | ConsumedOffer | string>;
    /** An offer, or its URL. It is consumed unless the model has it already, and stays so until the model goes. */
    offer?: Input<Offer | ConsumedOffer | string>;
    /** The endpoint's name in the charm. Default: the only one that fits the other end. */
    endpoint?: Input<string>;
}

/**
 * A relation, within a model or to an offer. Across models it is confirmed once the offering side has it and all the
 * application's other relations into that model. Its id is `<model>:<application>:<endpoint>:<application>:<endpoint>`.
 */
export class Integration extends ConfirmedResource<IntegrationArgs> {
    /** @internal */
    static override readonly definition = integration;

    /** Both ends, as Juju resolved them: `hydra:public-route traefik:traefik-route`. */
    declare readonly key: Output<string>;
    /** The interface that they share. */
    declare readonly interface: Output<string>;

    constructor(name: string, args: IntegrationArgs, opts: CustomResourceOptions = {}) {
        const ends = (Array.isArray(args?.endpoints) ? args.endpoints : []) as (IntegrationEndpoint | undefined)[];
        const targets = ends.flatMap((end) => [end?.offer, end?.application]);
        const offers = ends.map((end) => end?.offer).filter((offer) => offer !== undefined);
        super(name, withOfferConnection(integration, args, targets), afterConsumers(opts, args?.model, offers));
    }
}
