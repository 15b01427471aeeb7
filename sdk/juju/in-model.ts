import type { Input } from "@pulumi/pulumi";
import type { CommonArgs } from "./common";
import type { Model } from "./model";

/** A {@link Model}, its UUID, `owner/name`, or the name of a model that belongs to the user who logs in. */
export type ModelReference = Model | string;

/** What every resource inside a model takes. */
export interface InModelArgs extends CommonArgs {
    /** The model. Changing it recreates the object; naming the same model in another way does not. */
    model: Input<ModelReference>;
}
