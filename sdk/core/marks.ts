/** Which inputs the user marked secret. The engine takes the marks off before a provider sees them. */
import * as pulumi from "@pulumi/pulumi";
import type { Marked } from "../../providers/core/placement";
import type { Path } from "../../providers/util/differences";
import { isBag, leavesIn } from "../../providers/util/values";
import { isPending, NOT_KNOWN, peek } from "./inputs";

const sourcesOf = new WeakMap<object, unknown>();

/**
 * Says that an output is secret by our own doing. Only what is marked in `sources` then counts as the user's mark, so
 * that a preview can show the rest.
 *
 * @internal
 */
export function derivedFrom<Derived extends object>(sources: unknown, output: Derived): Derived {
    sourcesOf.set(output, sources);
    return output;
}

function pendingIn(value: unknown, path: Path): { value: unknown; path: Path }[] {
    if (isPending(value)) return [{ value, path }];
    if (!isBag(value) && !Array.isArray(value)) return [];
    return Object.entries(value).flatMap(([key, part]) => pendingIn(part, [...path, key]));
}

async function textsOf(secret: pulumi.Output<unknown>): Promise<string[]> {
    const value = await peek(secret);
    return value === NOT_KNOWN ? [] : leavesIn(value).map(String);
}

async function collect(root: unknown, base: Path, into: Marked, asTexts: boolean): Promise<void> {
    for (const { value, path } of pendingIn(root, base)) {
        if (!pulumi.Output.isInstance<unknown>(value)) await collect(await value, path, into, asTexts);
        else if (sourcesOf.has(value)) await collect(sourcesOf.get(value), path, into, true);
        else if (!(await pulumi.isSecret(value))) continue;
        else if (asTexts) into.texts.push(...(await textsOf(value)));
        else into.paths.push(path);
    }
}

/** As an input for the provider. Nothing where nothing is marked. */
export function markedIn(args: object): Promise<unknown> | undefined {
    if (pendingIn(args, []).length === 0) return undefined;
    const marked: Marked = { paths: [], texts: [] };
    return collect(args, [], marked, false).then(() => {
        const { paths, texts } = marked;
        return texts.length > 0 ? { paths, texts: pulumi.secret(texts) } : paths.length > 0 ? marked : undefined;
    });
}
