import type { Input, Output } from "@pulumi/pulumi";
import { secretAccess } from "../../providers/juju/resources/secret-access";
import { ConfirmedResource } from "../core/resource";
import type { Application } from "./application";
import type { InModelArgs } from "./in-model";
import type { Secret } from "./secret";

/** The declared state of a {@link SecretAccess}. */
export interface SecretAccessArgs extends InModelArgs {
    /** The secret, its URI or its name. Changing it recreates the grant. */
    secret: Input<Secret | string>;
    /** The application. Changing it recreates the grant. */
    application: Input<Application | string>;
}

/** One application's access to a secret. Its id is `<model>:<application>:<secret>`. */
export class SecretAccess extends ConfirmedResource<SecretAccessArgs> {
    /** @internal */
    static override readonly definition = secretAccess;

    /** The secret's URI, known once it is granted. */
    declare readonly uri: Output<string>;
    /** The application's name. */
    declare readonly application: Output<string>;
}
