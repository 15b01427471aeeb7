import type { Input } from "@pulumi/pulumi";

/**
 * How to reach a controller and log in. What is left out comes from stack config (`juju:addresses` and so on), then
 * from the `JUJU_*` variables, then from the Juju CLI's files. A change is an update that writes nothing.
 */
export interface Connection {
    /** A controller that the Juju CLI knows, by name. Default: its current one, unless `addresses` are given. */
    controller?: Input<string>;
    /** Each is `host:port`. The first to answer is used. The port defaults to 17070. */
    addresses?: Input<Input<string>[]>;
    /** The controller's CA certificate, as PEM text. Without it the system's roots are used, as for JAAS. */
    caCert?: Input<string>;
    /** A local user of the controller. */
    username?: Input<string>;
    /** That user's password. It is always kept secret. */
    password?: Input<string>;
    /** A JAAS service account, in place of a user. */
    clientId?: Input<string>;
    /** That account's secret. It is always kept secret. */
    clientSecret?: Input<string>;
}

/** What every Juju resource and function takes. */
export interface ConnectionArgs {
    /** The controller. Default: that of a resource passed as an input, else stack config, else the environment. */
    connection?: Input<Connection>;
}

/** What every Juju resource takes. */
export interface CommonArgs extends ConnectionArgs {
    /**
     * Manage the object if it exists already. From then on `destroy` deletes it like any other. With `"exact"` it
     * must exist and be as declared, and is not changed. Default `false`: an object that this resource did not create
     * is an error.
     */
    adopt?: Input<boolean | "exact">;
}

/** Config values by key. Juju converts each to the type of its option. */
export type Config = Record<string, Input<string | number | boolean>>;
