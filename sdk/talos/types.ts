import type { Input } from "@pulumi/pulumi";
import type { Secrets } from "./secrets";

/** The same shape, with an input allowed at any depth. */
export type Inputs<T> = T extends readonly (infer Item)[]
    ? Input<Inputs<Item>[]>
    : T extends object
      ? Input<InputFields<T>>
      : Input<T>;

/** The same fields, each of which may be or hold an input. */
export type InputFields<T> = { [Key in keyof T]: Inputs<Exclude<T[Key], undefined>> | Optional<T[Key]> };

/** An optional field also takes an output that may resolve to nothing. */
type Optional<T> = undefined extends T ? Input<T> : never;

/** A cluster's secrets: talosctl's `secrets.yaml`, as text or parsed. */
export type SecretsBundle = string | object;

/** A change to a machine config: YAML or JSON text, or the same as an object. A list is a JSON 6902 patch. */
export type Patch = string | object;

/** Which node is meant, and the credentials for it. */
export interface NodeArgs {
    /** The node, as "host" or "host:port". The port defaults to 50000. A change is an update, never a replacement. */
    node: Input<string>;
    /** A control plane that forwards the calls to `node`. Default: the node is dialled directly. */
    endpoint?: Input<string | undefined>;
    /**
     * The cluster's secrets, of which only the Talos certificate authority is used, or a talosconfig. A change never
     * recreates anything.
     */
    secrets: Input<Secrets | SecretsBundle>;
}
