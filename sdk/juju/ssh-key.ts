import type { Input, Output } from "@pulumi/pulumi";
import { sshKey } from "../../providers/juju/resources/ssh-key";
import { ConfirmedResource } from "../core/resource";
import type { InModelArgs } from "./in-model";

/** The declared state of an {@link SshKey}. */
export interface SshKeyArgs extends InModelArgs {
    /** The content of a `.pub` file. Changing it recreates the key. */
    publicKey: Input<string>;
}

/** A key that may log in to the model's machines. Its id is `<model>:<fingerprint>`. */
export class SshKey extends ConfirmedResource<SshKeyArgs> {
    /** @internal */
    static override readonly definition = sshKey;

    /** MD5, as Juju 3.6 lists it. */
    declare readonly fingerprint: Output<string>;
    /** The key. */
    declare readonly publicKey: Output<string>;
}
