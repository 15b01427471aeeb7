import type { Input, Output } from "@pulumi/pulumi";
import { storagePool } from "../../providers/juju/resources/storage-pool";
import { ConfirmedResource } from "../core/resource";
import type { Config } from "./common";
import type { InModelArgs } from "./in-model";

/** The declared state of a {@link StoragePool}. */
export interface StoragePoolArgs extends InModelArgs {
    /** Default: the logical name. Changing it recreates the pool. */
    name?: Input<string>;
    /** Juju's storage provider, such as `"ebs"`, `"lxd"` or `"kubernetes"`. Changing it recreates the pool. */
    provider: Input<string>;
    /** All the provider's settings, such as `{ "volume-type": "gp3" }`. Changes in place, for new storage. */
    attributes?: Input<Config>;
}

/** A kind of storage that directives can name. Juju 4 can neither change nor remove one. Its id is `<model>:<name>`. */
export class StoragePool extends ConfirmedResource<StoragePoolArgs> {
    /** @internal */
    static override readonly definition = storagePool;

    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** Its storage provider. */
    declare readonly provider: Output<string>;
    /** The provider's settings. */
    declare readonly attributes: Output<Record<string, string | number | boolean>>;
}
