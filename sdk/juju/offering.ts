/** What a consumer of an offer takes from the program's other resources. */
import * as pulumi from "@pulumi/pulumi";
import type { Definition } from "../../providers/core/definition";
import type { Bag } from "../../providers/util/values";
import { declarationOf, programIndex } from "../core/declared";
import { connectionOf } from "../core/references";

/**
 * The arguments with the connection of the offer's controller, where the offer is a resource that has another one.
 *
 * @internal
 */
export function withOfferConnection<Args extends object>(definition: Definition, args: Args, offers: unknown[]): Args {
    const source = offers.map(declarationOf).find((one) => /:(Consumed)?Offer$/.test(one?.definition.token ?? ""));
    if (!source || (args as Bag).offerConnection !== undefined) return args;
    if (source.definition.token === "juju:ConsumedOffer")
        return { ...args, offerConnection: source.args.offerConnection };
    // An empty connection stands for stack config and the environment.
    return source.connection === connectionOf(definition.system, definition.sdk.references, args as Bag)
        ? args
        : { ...args, offerConnection: source.connection ?? {} };
}

// Not a name that any SAAS can have.
const consumers = () => programIndex()("juju:ConsumedOffer", "*");

/** @internal */
export function declareConsumer(resource: pulumi.Resource): void {
    const declared = declarationOf(resource);
    if (declared) consumers().push(declared);
}

/**
 * Options that order an integration after the `ConsumedOffer` that the program has for its offer, if any. Otherwise
 * the integration could consume the offer first, under another name.
 *
 * @internal
 */
export function afterConsumers(
    opts: pulumi.CustomResourceOptions,
    model: unknown,
    offers: unknown[],
): pulumi.CustomResourceOptions {
    if (offers.length === 0) return opts;
    const declared = consumers();
    const same = (one: unknown, other: unknown) => (declarationOf(one) ?? one) === (declarationOf(other) ?? other);
    const dependsOn = new Promise((resolve) => setImmediate(resolve)).then(() =>
        declared
            .filter(({ args }) => same(args.model, model) && offers.some((offer) => same(offer, args.offer)))
            .map(({ resource }) => resource),
    );
    return pulumi.mergeOptions(opts, { dependsOn });
}
