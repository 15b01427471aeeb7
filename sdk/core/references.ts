/** Resources and plain names as inputs: what the provider gets for them, and what they lend. */
import * as pulumi from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";
import type { Definition, Reference } from "../../providers/core/definition";
import { isBag, type Bag } from "../../providers/util/values";
import { declarationOf, programIndex, type Declared } from "./declared";
import { link, standOn } from "./graph";
import { isPending, mapAt, mapLeaves, whenResolved } from "./inputs";

/** A copy with each of our resources replaced by what stands for it. */
export function withReferences(args: unknown): unknown {
    return mapLeaves(args, (leaf) => declarationOf(leaf)?.reference() ?? leaf);
}

/** The given connection, else that of the first resource of the same system that the arguments refer to. */
export function connectionOf(
    system: Definition["system"],
    references: Record<string, Reference> = {},
    args: Bag,
): unknown {
    if (args.connection !== undefined) return args.connection;
    const lenderIn = (value: unknown, path: string[]): unknown => {
        const declared = path.length === 0 ? declarationOf(value) : undefined;
        if (declared) return declared.definition.system.name === system.name ? { of: declared.connection } : undefined;
        const [key, ...rest] = path;
        if (isPending(value)) return whenResolved(value, (resolved) => lenderIn(resolved, path));
        if (key === undefined || (!isBag(value) && !Array.isArray(value))) return undefined;
        return first(key === "*" ? Object.values(value) : [(value as Bag)[key]], (item) => lenderIn(item, rest));
    };
    const paths = Object.keys(references).filter((path) => references[path]?.lendsConnection !== false);
    const lender = first(paths, (path) => lenderIn(args, path.split(".")));
    return whenResolved(lender, (found) => (found as { of: unknown } | undefined)?.of);
}

/** The first result that is not undefined, where a result may have to be waited for. */
function first<T>(items: T[], find: (item: T) => unknown, from = 0): unknown {
    if (from >= items.length) return undefined;
    return whenResolved(find(items[from] as T), (found) => found ?? first(items, find, from + 1));
}

/** A copy in which each plain name that matches a declared resource depends on that resource. */
export function withNameDependencies(definition: Definition, args: Bag, self: () => Declared): Bag {
    const index = programIndex();
    // By then the program has declared all that it declares without waiting.
    const declaredAll = new Promise((resolve) => setImmediate(resolve));

    const depend = (value: unknown, reference: Reference): unknown => {
        const { to, within } = reference;
        const parts = isBag(value) ? value : typeof value === "string" ? reference.split?.(value) : undefined;
        const name = parts ? parts.name : value;
        if (typeof name !== "string") return value;
        const scope = within && (parts?.[within] ?? args[within]);
        const dependent = declaredAll.then(() => {
            const urns = to
                .flatMap((token) => index(token, reference.as?.(name, args) ?? name))
                .filter((other) => !differ(args.connection, other.args.connection))
                .filter((other) => !within || !differ(scope, other.args[within]))
                .filter((other) => link(self(), other))
                .map((other) => (standOn(self(), other, reference), other.resource.urn));
            const text = isBag(value) ? name : value;
            // Through the property rather than `dependsOn`, so that the engine also knows what a replacement takes along.
            return urns.length === 0 ? text : pulumi.all(urns).apply(() => text);
        });
        return isBag(value) ? { ...value, name: dependent } : dependent;
    };

    const noted = (value: unknown, reference: Reference) => {
        void declaredAll.then(() => standOn(self(), declarationOf(value), reference));
        return value;
    };

    return Object.entries(definition.sdk.references ?? {}).reduce(
        (current, [path, reference]) =>
            mapAt(current, path.split("."), (value) =>
                declarationOf(value)
                    ? noted(value, reference)
                    : whenResolved(value, (resolved) => depend(resolved, reference)),
            ) as Bag,
        args,
    );
}

/** Whether two scopes or connections are plainly not the same. In doubt they may be. */
function differ(one: unknown, other: unknown): boolean {
    const [a, b] = [declarationOf(one), declarationOf(other)];
    if (a && b) return a !== b;
    const [left, right] = [a ? a.name : one, b ? b.name : other];
    let plain = left !== undefined && right !== undefined;
    const visit = (value: unknown): void => {
        if (isPending(value)) plain = false;
        else if (isBag(value) || Array.isArray(value)) Object.values(value).forEach(visit);
    };
    visit([left, right]);
    return plain && !isDeepStrictEqual(left, right);
}
