import type { Input, Output, Unwrap } from "@pulumi/pulumi";
import { application } from "../../providers/juju/resources/application";
import { ConfirmedResource } from "../core/resource";
import type { Config } from "./common";
import type { InModelArgs } from "./in-model";
import type { Machine } from "./machine";
import type { Space } from "./space";

/** The declared state of an {@link Application}. */
export interface ApplicationArgs extends InModelArgs {
    /** The name in Juju. Default: the logical name. Changing it recreates the application. */
    name?: Input<string>;
    /**
     * The charm's name on Charmhub, or a file like `"./app.charm"`. A charm of another name recreates the application;
     * another source, or a new content in the file, refreshes it.
     */
    charm: Input<string>;
    /**
     * Such as `"14/stable"`. Default: the charm's default. A change refreshes the charm, to the channel's latest
     * revision unless `revision` is given.
     */
    channel?: Input<string>;
    /** Needs `channel`. Default: the channel's latest at first, then whichever is installed. Changes in place. */
    revision?: Input<number>;
    /** Such as `"ubuntu@24.04"`. Default: the charm's. Changes in place; machines that exist keep theirs. */
    base?: Input<string>;
    /**
     * The number of units, or the scale on Kubernetes. Default: one for each placement; else one at first, then however
     * many there are. Leave it out for a subordinate. Changes in place.
     */
    units?: Input<number>;
    /**
     * One entry for each unit: a machine, or a directive like `"lxd:3"` or `"zone=a"`. A change of machines adds a unit
     * on each new one, then removes those on the old. Directives apply to new units.
     */
    placement?: Input<Input<Machine | string>[]>;
    /** Charm config. Changes in place; a key that you remove goes back to its default, and others are left alone. */
    config?: Input<Config>;
    /** For new units, as the CLI takes them: `"cores=2 mem=4G"`. Changes in place. */
    constraints?: Input<string>;
    /** Let the charm use the model's cloud credential. Default `false`. Changes in place. */
    trust?: Input<boolean>;
    /**
     * `true` opens its ports to everyone. A map limits that by endpoint, where `""` means all. Default `false`.
     * Changes in place.
     */
    expose?: Input<boolean | Record<string, Input<Exposure>>>;
    /**
     * Directives by storage name: `{ pgdata: "ebs,100G,1" }`. A change applies to new units, and needs a recent
     * Juju 3.6.
     */
    storage?: Input<Record<string, Input<string>>>;
    /** Spaces by endpoint, where `""` is the default space. Changes in place. */
    bindings?: Input<Record<string, Input<Space | string>>>;
    /**
     * By resource name: a revision on Charmhub, an OCI image, or a file like `"./data.tgz"`. Changes in place, also
     * with the file's content; one that you remove stays as it is.
     */
    resources?: Input<Record<string, Input<number | string>>>;
    /** Logins for the images in `resources`, by the prefix of their names: `"ghcr.io/team"`. Changes in place. */
    registryCredentials?: Input<Record<string, Input<RegistryLogin>>>;
    /** Also wait until every unit is active and idle. Default `false`. */
    waitForActive?: Input<boolean>;
    /** Destroy the storage of units that are removed. Default `false`: it is detached. */
    destroyStorage?: Input<boolean>;
    /**
     * Allow a unit that moves to lose its storage under `destroyStorage`, and a delete or a replacement to take along a
     * machine in `placement` that the program keeps. Default `false`.
     */
    allowDataLoss?: Input<boolean>;
    /** Remove units even if their hooks fail. Default `false`. */
    force?: Input<boolean>;
}

/** A login to an image registry. */
export interface RegistryLogin {
    /** The user's name there. */
    username: Input<string>;
    /** A password or a token. It is always kept secret. */
    password: Input<string>;
}

/** Who may reach an endpoint's ports. With neither list, everyone may. */
export interface Exposure {
    /** Address ranges. */
    cidrs?: Input<Input<string>[]>;
    /** The names of spaces. */
    spaces?: Input<Input<string>[]>;
}

/**
 * A deployed charm. It is confirmed once it exists as declared with no failed hook, since many charms stay blocked
 * until they are integrated: see {@link Ready}. Its id is `<model>:<name>`.
 */
export class Application extends ConfirmedResource<ApplicationArgs> {
    /** @internal */
    static override readonly definition = application;

    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** The charm's name, or the declared file. */
    declare readonly charm: Output<string>;
    /** The channel that it follows. */
    declare readonly channel: Output<string>;
    /** The installed revision. */
    declare readonly revision: Output<number>;
    /** Such as `ubuntu@24.04`. */
    declare readonly base: Output<string>;
    /** How many units it has. */
    declare readonly units: Output<number>;
    /** As declared. From `get`, the options that have been set. */
    declare readonly config: Output<Record<string, string | number | boolean>>;
    /** As declared. From `get`, all that it has. */
    declare readonly constraints: Output<string>;
    /** Whether the charm may use the model's cloud credential. */
    declare readonly trust: Output<boolean>;
    /** Who may reach its ports. */
    declare readonly expose: Output<boolean | Record<string, Unwrap<Exposure>>>;
    /** As declared. From `get`, all its directives. */
    declare readonly storage: Output<Record<string, string>>;
    /** As declared. From `get`, those that are not Juju's default. */
    declare readonly bindings: Output<Record<string, string>>;
    /** As declared. From `get`, the revisions of those from Charmhub; an upload cannot be read back. */
    declare readonly resources: Output<Record<string, number | string>>;
    /** As declared. From `get`, the machine of each unit. */
    declare readonly placement: Output<string[]>;

    /** @internal */
    protected override reference(): unknown {
        return this.id.apply((id) => application.identity.locate(id).name);
    }
}
