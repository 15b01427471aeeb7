import { hasLeaf, isBag, mapValues, type Bag } from "./values";

/** What the engine sends, whatever the field's type, for a value that is not known yet in preview. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export function containsUnknown(value: unknown): boolean {
    return hasLeaf(value, (leaf) => leaf === UNKNOWN);
}

/** A copy in which each unknown part is as it was before, or is left out if there was none. */
export function asKnownBefore(value: unknown, before: unknown): unknown {
    if (value === UNKNOWN) return before;
    const part = (item: unknown, key: string | number) => asKnownBefore(item, (before as Bag | undefined)?.[key]);
    if (isBag(value)) return mapValues(value, part);
    if (!Array.isArray(value)) return value;
    // An item that is new and not wholly known cannot be judged at all.
    const isJudged = (item: unknown, at: number) => !containsUnknown(item) || (before as unknown[])?.[at] !== undefined;
    return value.flatMap((item, at) => (isJudged(item, at) ? [part(item, at)] : []));
}

class NotKnownYet extends Error {}

/** A view of the value that stops whoever reads an unknown part. Use it inside `unlessUnknown`. */
export function guarded<T extends object>(value: T): T {
    if (!containsUnknown(value)) return value;
    return new Proxy(value, {
        get(target, key) {
            const part: unknown = Reflect.get(target, key);
            if (part === UNKNOWN) throw new NotKnownYet();
            return typeof part === "object" && part !== null ? guarded(part) : part;
        },
    });
}

/** The result, or `fallback` if it turns out to depend on an unknown part of a `guarded` value. */
export async function unlessUnknown<T>(compute: () => T | Promise<T>, fallback: T): Promise<T> {
    try {
        return await compute();
    } catch (error) {
        if (error instanceof NotKnownYet) return fallback;
        throw error;
    }
}

/** The inputs with a part that is not known yet. */
export const unknownInputs = (declared: Record<string, unknown>): string[] =>
    Object.keys(declared).filter((input) => containsUnknown(declared[input]));
