import { output, type CustomResourceOptions, type Input } from "@pulumi/pulumi";
import { ready } from "../../providers/libvirt/resources/ready";
import type { Declared } from "../core/declared";
import { whenResolved } from "../core/inputs";
import { ConfirmedResource } from "../core/resource";
import type { Connection } from "./connection";
import { fromDeclared } from "./declared";
import type { Domain, DomainArgs } from "./domain";
import { instanceIdOf } from "./instance-id";

/** A login to a guest. Where libvirt is reached over SSH, the connection is made from its host. */
export interface GuestLogin {
    /** The user in the guest. */
    user: Input<string>;
    /** The text of a private key. Always secret. Default: your SSH agent and the usual files in `~/.ssh`. */
    privateKey?: Input<string>;
    /** Opens an encrypted private key. Always secret. Default: none. */
    passphrase?: Input<string>;
    /** The user's password. Always secret. Default: none. */
    password?: Input<string>;
    /** The address to connect to. Default: the guest's first. */
    host?: Input<string>;
    /** Default 22. */
    port?: Input<number>;
    /** The guest's key, as a fingerprint (`SHA256:…`) or a public key. Default: read through the guest agent. */
    hostKey?: Input<string>;
    /** Trust whatever answers at that address, and give it the password if there is one. Default `false`. */
    acceptAnyHostKey?: Input<boolean>;
}

/** What a {@link Ready} waits for. A change of anything but `ssh` and `connection` makes it wait again. */
export interface ReadyArgs {
    /** The domain, or its name. */
    domain: Input<Domain | string>;
    /** Wait until this boot's cloud-init has finished, and fail with its errors. Default `false`. */
    cloudInit?: Input<boolean>;
    /** A script for the guest's `/bin/sh`, run after cloud-init and until it exits with 0. Default: none. */
    command?: Input<string>;
    /** Connect over SSH. Default: through the guest agent, as root. */
    ssh?: Input<GuestLogin>;
    /** Any values. When one changes, it waits again. Default: none. */
    triggers?: Input<unknown[]>;
    /** How to reach the host. Default: that of the domain, else stack config, else the environment. */
    connection?: Input<Connection>;
}

/**
 * Waits until a guest works, for 20 minutes unless `customTimeouts` says otherwise. It waits again when the domain is
 * replaced or gets a new boot disk or `instance-id`; never on refresh, nor for a domain that is declared stopped. A
 * delete does nothing. Its id is the domain's name.
 */
export class Ready extends ConfirmedResource<ReadyArgs> {
    /** @internal */
    static override readonly definition = ready;

    /**
     * @param name The logical name.
     * @param args What to wait for.
     * @param opts Pulumi's resource options. `customTimeouts` bounds the wait.
     */
    constructor(name: string, args: ReadyArgs, opts?: CustomResourceOptions) {
        super(name, { ...args, guest: fromDeclared("libvirt:Domain", args?.domain, guestOf) } as ReadyArgs, opts);
    }
}

function guestOf({ resource, args }: Declared) {
    const { disks, cloudInit, running } = args as DomainArgs;
    const bootDisk = output(disks).apply((all) => {
        const { volume, file, block } = all?.find(({ device }) => device !== "cdrom") ?? {};
        return volume ?? file ?? block;
    });
    return {
        system: { uuid: (resource as Domain).uuid, bootDisk, instanceId: instanceIdOf(cloudInit) },
        isStopped: whenResolved(running, (value) => value === false),
    };
}
