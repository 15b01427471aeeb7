import type { Input, Output } from "@pulumi/pulumi";
import { user } from "../../providers/juju/resources/user";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";

/** The declared state of a {@link User}. */
export interface UserArgs extends CommonArgs {
    /** Default: the logical name. Changing it recreates the user. */
    name?: Input<string>;
    /** The full name. Default: none. Changing it recreates the user. */
    displayName?: Input<string>;
    /** Always kept secret. Changes in place. */
    password: Input<string>;
}

/** A local user, confirmed once the password logs in. Its id is its name. */
export class User extends ConfirmedResource<UserArgs> {
    /** @internal */
    static override readonly definition = user;

    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** The full name. */
    declare readonly displayName: Output<string>;
}
