import type { Input, Output } from "@pulumi/pulumi";
import { secret } from "../../providers/juju/resources/secret";
import { ConfirmedResource } from "../core/resource";
import type { InModelArgs } from "./in-model";

/** The declared state of a {@link Secret}. */
export interface SecretArgs extends InModelArgs {
    /** Default: the logical name. Changes in place. */
    name?: Input<string>;
    /** Keys and their text. Always kept secret. A change makes a new revision under the same URI. */
    value: Input<Record<string, Input<string>>>;
    /** Default: none. Changes in place. */
    description?: Input<string>;
}

/** A user secret, for charm config to point at. Its id is `<model>:<the id in its URI>`. */
export class Secret extends ConfirmedResource<SecretArgs> {
    /** @internal */
    static override readonly definition = secret;

    /** `secret:<id>`, to put in an application's config. */
    declare readonly uri: Output<string>;
    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** The latest revision. */
    declare readonly revision: Output<number>;

    /** @internal */
    protected override reference(): unknown {
        return this.id.apply((id) => secret.identity.locate(id).uri);
    }
}
