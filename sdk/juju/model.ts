import type { Input, Output } from "@pulumi/pulumi";
import { model } from "../../providers/juju/resources/model";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs, Config } from "./common";
import type { Cloud } from "./cloud";
import type { Credential } from "./credential";
import type { User } from "./user";

/** The declared state of a {@link Model}. */
export interface ModelArgs extends CommonArgs {
    /**
     * The name in Juju. Default: the logical name. Changing it discards the model and all in it, which needs
     * `allowDataLoss`.
     */
    name?: Input<string>;
    /** Default: the user who logs in. Changing it discards the model and all in it, which needs `allowDataLoss`. */
    owner?: Input<User | string>;
    /**
     * Default: the credential's, else the controller's. Changing it discards the model and all in it, which needs
     * `allowDataLoss`.
     */
    cloud?: Input<Cloud | string>;
    /** Default: the cloud's first. Changing it discards the model and all in it, which needs `allowDataLoss`. */
    region?: Input<string>;
    /** A credential, its name, or `cloud/owner/name`. Default: Juju's choice. Changes in place. */
    credential?: Input<Credential | string>;
    /** On JAAS, the controller that is to host a new model. Default: JAAS chooses. It does not move a model. */
    targetController?: Input<string>;
    /** Model config. Changes in place; a key that you remove goes back to its default, and others are left alone. */
    config?: Input<Config>;
    /** Defaults for new machines, as the CLI takes them: `"cores=2 mem=4G"`. Changes in place. */
    constraints?: Input<string>;
    /** Notes on the model. Keys may not hold a dot. Changes in place. */
    annotations?: Input<Record<string, Input<string>>>;
    /**
     * On delete, `true` destroys persistent storage and `false` leaves it in the cloud (Juju 3.6 only). Default: a
     * model that still has some is not deleted.
     */
    destroyStorage?: Input<boolean>;
    /** On delete, continue despite failed hooks and cloud errors. Default `false`. */
    force?: Input<boolean>;
    /** Permit a change that replaces the model, or a delete while it has unmanaged applications. Default `false`. */
    allowDataLoss?: Input<boolean>;
}

/** A model, confirmed once it is alive and as declared. Its id is its UUID; `get` also takes `owner/name`. */
export class Model extends ConfirmedResource<ModelArgs> {
    /** @internal */
    static override readonly definition = model;

    /** Juju's UUID for the model. */
    declare readonly uuid: Output<string>;
    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** The user who owns it. */
    declare readonly owner: Output<string>;
    /** The cloud that it runs on. */
    declare readonly cloud: Output<string>;
    /** Its region; empty if the cloud has none. */
    declare readonly region: Output<string>;
    /** `iaas` for machines, `caas` for Kubernetes. */
    declare readonly type: Output<string>;
}
