import type { Input, Output } from "@pulumi/pulumi";
import { ignition } from "../../providers/libvirt/resources/ignition";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";
import type { Pool } from "./pool";

/** The declared state of an {@link Ignition}. */
export interface IgnitionArgs extends CommonArgs {
    /** The pool, or its name. Changing it recreates the file. */
    pool: Input<Pool | string>;
    /** The file's name. Default: the logical name and a random suffix. Changing it recreates the file. */
    name?: Input<string>;
    /**
     * Ignition JSON, as `ignition.fromButane` gives it, or a Combustion script. It is the text, never a path. Always
     * secret. Changes in place; a guest reads it only at its first boot.
     */
    content: Input<string>;
}

/** A file for a domain's `ignition` or `combustion`, confirmed by reading it back. Its id is `pool/name`. */
export class Ignition extends ConfirmedResource<IgnitionArgs> {
    /** @internal */
    static override readonly definition = ignition;

    /** The name in its pool. */
    declare readonly name: Output<string>;
    /** Its path on the host. */
    declare readonly path: Output<string>;
}
