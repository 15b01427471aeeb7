import * as pulumi from "@pulumi/pulumi";
import type * as Butane from "../../providers/ignition/butane";
import { call, lift } from "../core/functions";

/** How {@link fromButane} translates. */
export interface FromButaneOptions {
    /**
     * The folder that `local`, `contents_local`, `ssh_authorized_keys_local` and `trees` read from. Nothing outside it
     * can be read, not even through a link. Default: none, so that a config can read no file.
     */
    filesDir?: string;
    /** Fail on any warning, such as an unknown key. Default: `false`, which logs each warning. */
    strict?: boolean;
    /**
     * More Butane texts, merged in order over the first by Ignition's rules: a later one wins. A snippet may leave out
     * `variant` and `version`. The result has the newest version among them. Default: none.
     */
    snippets?: string[];
    /** Indent the JSON. Default: `false`. */
    pretty?: boolean;
}

/** {@link FromButaneOptions}, any of which may be an output. */
export interface FromButaneOutputOptions {
    /** See {@link FromButaneOptions.filesDir}. */
    filesDir?: pulumi.Input<string>;
    /** See {@link FromButaneOptions.strict}. */
    strict?: pulumi.Input<boolean>;
    /** See {@link FromButaneOptions.snippets}. */
    snippets?: pulumi.Input<pulumi.Input<string>[]>;
    /** See {@link FromButaneOptions.pretty}. */
    pretty?: pulumi.Input<boolean>;
}

/**
 * Translates a Butane config (fcos 1.0.0 to 1.7.0, flatcar 1.0.0 and 1.1.0) to Ignition JSON. The same input gives the
 * same text on every machine. Errors and warnings name the line and column.
 *
 * @param text - The YAML itself, not a path.
 */
export function fromButane(text: string, options?: FromButaneOptions): string {
    const { translateButane } = require("../../providers/ignition/butane") as typeof Butane;
    const { json, warnings } = call(() => translateButane(text, options));
    for (const warning of warnings) void pulumi.log.warn(warning);
    return json;
}

/** {@link fromButane} for inputs. The result is secret if any input is. */
export function fromButaneOutput(text: pulumi.Input<string>, options?: FromButaneOutputOptions): pulumi.Output<string> {
    return lift({ text, options }, (args: { text: string; options?: FromButaneOptions }) =>
        fromButane(args.text, args.options),
    );
}
