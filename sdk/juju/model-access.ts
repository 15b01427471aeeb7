import type { Input, Output } from "@pulumi/pulumi";
import { modelAccess } from "../../providers/juju/resources/model-access";
import { ConfirmedResource } from "../core/resource";
import type { InModelArgs } from "./in-model";
import type { User } from "./user";

/** The declared state of a {@link ModelAccess}. */
export interface ModelAccessArgs extends InModelArgs {
    /** The user. Changing it recreates the grant. */
    user: Input<User | string>;
    /** Changes in place, in one step. */
    access: Input<"read" | "write" | "admin">;
}

/** One user's access to a model. Its id is `<model>:<user>`. */
export class ModelAccess extends ConfirmedResource<ModelAccessArgs> {
    /** @internal */
    static override readonly definition = modelAccess;

    /** The user's name. */
    declare readonly user: Output<string>;
    /** The level that the user has. */
    declare readonly access: Output<string>;
}
