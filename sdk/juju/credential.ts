import type { Input, Output } from "@pulumi/pulumi";
import { credential } from "../../providers/juju/resources/credential";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";
import type { Cloud } from "./cloud";

/** The declared state of a {@link Credential}. */
export interface CredentialArgs extends CommonArgs {
    /** Default: the logical name. Changing it recreates the credential. */
    name?: Input<string>;
    /** The cloud that it is for. Changing it recreates the credential. */
    cloud: Input<Cloud | string>;
    /** One of the cloud's, such as `userpass`. Required without a kubeconfig. Changes in place. */
    authType?: Input<string>;
    /** What that type needs. Always kept secret. Changes in place. */
    attributes?: Input<Record<string, Input<string>>>;
    /**
     * A kubeconfig, as a path or as text, whose user gives the type and the attributes. Always kept secret. Changes in
     * place.
     */
    kubeconfig?: Input<string>;
    /** The kubeconfig's context. Default: its current one. */
    context?: Input<string>;
}

/** A cloud credential, stored on the controller for the user who logs in. Its id is `<cloud>/<owner>/<name>`. */
export class Credential extends ConfirmedResource<CredentialArgs> {
    /** @internal */
    static override readonly definition = credential;

    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** The cloud's name. */
    declare readonly cloud: Output<string>;
    /** The user whom it belongs to. */
    declare readonly owner: Output<string>;
    /** Its type. */
    declare readonly authType: Output<string>;
}
