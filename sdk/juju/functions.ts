import type { Input, Output, Unwrap } from "@pulumi/pulumi";
import * as queries from "../../providers/juju/functions";
import { ask, askOutput } from "../core/functions";
import type { ConnectionArgs } from "./common";
import type { ModelReference } from "./in-model";

/** The arguments of a `getX` function as plain values, with a model by its UUID or name. */
export type Plain<Args> = Unwrap<Omit<Args, "model">> &
    ("model" extends keyof Args ? Record<"model", string> : unknown);

/** Which model to read. */
export interface GetModelArgs extends ConnectionArgs {
    /** The model. */
    model: Input<ModelReference>;
}

/** What {@link getModel} finds. */
export interface ModelInfo {
    /** Juju's UUID for it. */
    uuid: string;
    /** Its name. */
    name: string;
    /** The user who owns it. */
    owner: string;
    /** The cloud that it runs on. */
    cloud: string;
    /** Its region; empty if the cloud has none. */
    region: string;
    /** `iaas` for machines, `caas` for Kubernetes. */
    type: string;
}

/** Reads a model. */
export function getModel(args: Plain<GetModelArgs>): Promise<ModelInfo> {
    return ask(queries.getModel, args);
}

/** {@link getModel}, taking inputs. */
export function getModelOutput(args: GetModelArgs): Output<ModelInfo> {
    return askOutput(queries.getModel, args);
}

/** Which application to read. */
export interface GetApplicationArgs extends ConnectionArgs {
    /** The model. */
    model: Input<ModelReference>;
    /** The application's name. */
    name: Input<string>;
}

/** What {@link getApplication} finds. */
export interface ApplicationInfo {
    /** Its name. */
    name: string;
    /** The charm's name. */
    charm: string;
    /** The installed revision. */
    revision: number;
    /** The channel that it follows. */
    channel: string;
    /** Such as `ubuntu@24.04`. */
    base: string;
    /** Such as `active` or `blocked`. */
    status: string;
    /** Its units' names. */
    units: string[];
}

/** Reads an application. */
export function getApplication(args: Plain<GetApplicationArgs>): Promise<ApplicationInfo> {
    return ask(queries.getApplication, args);
}

/** {@link getApplication}, taking inputs. */
export function getApplicationOutput(args: GetApplicationArgs): Output<ApplicationInfo> {
    return askOutput(queries.getApplication, args);
}

/** Which offer to read. */
export interface GetOfferArgs extends ConnectionArgs {
    /** `[controller:]owner/model.offer`. */
    url: Input<string>;
}

/** What {@link getOffer} finds. */
export interface OfferInfo {
    /** Its URL. */
    url: string;
    /** Juju's UUID for it. */
    uuid: string;
    /** Its name. */
    name: string;
    /** The offered application; empty unless the user is an admin of the offer. */
    application: string;
    /** The offered endpoints. */
    endpoints: OfferedEndpoint[];
}

/** One endpoint of an offer or a charm. */
export interface OfferedEndpoint {
    /** As the charm spells it. */
    name: string;
    /** `provider` or `requirer`. */
    role: string;
    /** The interface that the other side must have. */
    interface: string;
}

/** Reads an offer. */
export function getOffer(args: Plain<GetOfferArgs>): Promise<OfferInfo> {
    return ask(queries.getOffer, args);
}

/** {@link getOffer}, taking inputs. */
export function getOfferOutput(args: GetOfferArgs): Output<OfferInfo> {
    return askOutput(queries.getOffer, args);
}

/** Which charm to read. */
export interface GetCharmArgs extends ConnectionArgs {
    /** The model whose Charmhub is asked. */
    model: Input<ModelReference>;
    /** The charm's name. */
    name: Input<string>;
    /** Default `stable`, on the charm's default track. */
    channel?: Input<string>;
    /** Such as `ubuntu@24.04`. Default: the charm's. */
    base?: Input<string>;
    /** Default `amd64`. */
    architecture?: Input<string>;
}

/** What {@link getCharm} finds. */
export interface CharmInfo {
    /** The charm's name. */
    name: string;
    /** The latest revision in the channel. */
    revision: number;
    /** The channel, as Charmhub resolved it. */
    channel: string;
    /** The bases that this revision runs on. */
    bases: string[];
    /**
     * What it provides and requires. This and the next two come from the model if that has the revision, else from its
     * Charmhub. They are left out if that cannot be reached from where the program runs.
     */
    endpoints?: OfferedEndpoint[];
    /** Its config options, by name. */
    options?: Record<string, CharmOption>;
    /** `file` or `oci-image`, by the resource's name. */
    resources?: Record<string, string>;
}

/** One config option of a charm. */
export interface CharmOption {
    /** `string`, `int`, `float`, `boolean` or `secret`. */
    type: string;
    /** Left out if it has none. */
    default?: string | number | boolean;
}

/** Has the controller ask Charmhub which revision a channel holds. */
export function getCharm(args: Plain<GetCharmArgs>): Promise<CharmInfo> {
    return ask(queries.getCharm, args);
}

/** {@link getCharm}, taking inputs. */
export function getCharmOutput(args: GetCharmArgs): Output<CharmInfo> {
    return askOutput(queries.getCharm, args);
}
