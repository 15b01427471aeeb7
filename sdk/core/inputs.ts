/** Walks over arguments, any part of which may be a promise or an output. */
import * as pulumi from "@pulumi/pulumi";
import { isBag, mapValues } from "../../providers/util/values";

export function isPending(value: unknown): boolean {
    return value instanceof Promise || pulumi.Output.isInstance(value);
}

/** Maps a value once it is there. Dependencies and secrecy carry over. */
export function whenResolved(value: unknown, map: (value: unknown) => unknown): unknown {
    if (value instanceof Promise) return value.then((resolved) => whenResolved(resolved, map));
    return pulumi.Output.isInstance(value) ? value.apply((resolved) => whenResolved(resolved, map)) : map(value);
}

/** A copy with each value at the path mapped; `*` stands for every item. `map` gets the value as it was given. */
export function mapAt(root: unknown, path: string[], map: (value: unknown) => unknown): unknown {
    const [key, ...rest] = path;
    if (key === undefined) return root == null ? root : map(root);
    return whenResolved(root, (value) => {
        if (Array.isArray(value)) return key === "*" ? value.map((item) => mapAt(item, rest, map)) : (value as unknown);
        if (!isBag(value)) return value;
        return mapValues(value, (item, name) => (key === "*" || key === name ? mapAt(item, rest, map) : item));
    });
}

/** A copy with every leaf mapped. */
export function mapLeaves(root: unknown, map: (leaf: unknown) => unknown): unknown {
    return whenResolved(root, (value) => {
        if (Array.isArray(value)) return value.map((item) => mapLeaves(item, map));
        return isBag(value) ? mapValues(value, (item) => mapLeaves(item, map)) : map(value);
    });
}

/** Maps the value at a path, or nothing if there is none, once it is there. */
export function whenAt(root: unknown, [key, ...rest]: string[], map: (value: unknown) => unknown): unknown {
    return whenResolved(root, (value) =>
        key === undefined ? map(value) : whenAt(isBag(value) ? value[key] : undefined, rest, map),
    );
}

export const NOT_KNOWN = Symbol("not known");

/** The value itself, with no dependency or secrecy. It does not wait for one that a preview will never know. */
export async function peek(input: unknown): Promise<unknown> {
    let seen: unknown = NOT_KNOWN;
    // Whether a result is secret is settled only once the callback has run, or has been passed over.
    await pulumi.isSecret(
        (pulumi.output(input as object) as pulumi.OutputInstance<unknown>).apply((value) => void (seen = value)),
    );
    return seen;
}
