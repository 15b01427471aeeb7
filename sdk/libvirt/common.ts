import type { Input } from "@pulumi/pulumi";
import type { Connection } from "./connection";

/** What every libvirt resource takes. */
export interface CommonArgs {
    /**
     * How to reach the host. Default: that of a resource passed as an input, else stack config, else the environment.
     */
    connection?: Input<Connection>;
    /**
     * Manage the object if it exists already, without rewriting its data. From then on `destroy` deletes it like any
     * other. With `"exact"` it must exist and be as declared, and is not changed. Default `false`: an
     * object that this resource did not create is an error.
     */
    adopt?: Input<boolean | "exact">;
}

/** Bytes, or text with a unit. `GiB`, `Gi` and `G` are binary; `GB` is decimal. */
export type Size = number | string;

/** The owner and mode of a file or directory. They are applied at creation; a later change has no effect. */
export interface Permissions {
    /** Octal text, such as `"0644"`. Default: libvirt's, `"0600"` for a volume and `"0711"` for a pool. */
    mode?: Input<string>;
    /** A numeric user id on the host. Default: the daemon's. */
    owner?: Input<number>;
    /** A numeric group id on the host. Default: the daemon's. */
    group?: Input<number>;
}
