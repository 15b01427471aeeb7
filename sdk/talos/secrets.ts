import type { Input, Output } from "@pulumi/pulumi";
import { readAccess } from "../../providers/talos/pki/bundle";
import { secrets } from "../../providers/talos/resources/secrets";
import { ConfirmedResource } from "../core/resource";
import type { AdoptionArgs } from "./adoption";

/** The inputs of {@link Secrets}. */
export interface SecretsArgs extends AdoptionArgs {
    /** The Talos version at creation, like "v1.12.6". It chooses the defaults below. A later change does nothing. */
    talosVersion: Input<string>;
    /** The config contract to record, like "v1.12". Default: that of `talosVersion` at creation. Updated in place. */
    contract?: Input<string | undefined>;
    /** The Kubernetes version to record. Default: that of `talosVersion` at creation. Updated in place. */
    kubernetesVersion?: Input<string | undefined>;
    /**
     * The text of an existing cluster's `secrets.yaml`. Default: new secrets are generated. Leaving it out later keeps
     * them. Giving other secrets replaces the resource, and needs `allowDataLoss`.
     */
    bundle?: Input<string | undefined>;
    /** Allows a change that discards the secrets, and with them all access to their cluster. Default false. */
    allowDataLoss?: Input<boolean | undefined>;
}

/** A cluster's keys and tokens. They are generated once and kept encrypted in state. No update changes them. */
export class Secrets extends ConfirmedResource<SecretsArgs> {
    /** @internal */
    static override readonly definition = secrets;

    /** The text of `secrets.yaml`. Secret. */
    declare readonly bundle: Output<string>;
    /** The contract that configs made from these secrets follow by default. */
    declare readonly contract: Output<string>;
    /** The Kubernetes version that configs made from these secrets run by default. */
    declare readonly kubernetesVersion: Output<string>;

    /**
     * Only the authority that opens the Talos API, so that the state of each node does not repeat every key.
     *
     * @internal
     */
    protected override reference(): unknown {
        return this.bundle.apply(readAccess);
    }
}
