/** Maps such as config, of which a resource manages the keys that it declares and leaves the others alone. */
import { isBag, type Bag } from "../../util/values";
import * as z from "../../util/zod";

export const settingsMap = z
    .record(
        z.string(),
        z.union([z.string(), z.number(), z.boolean()], { error: "must be text, a number or a boolean" }),
    )
    .default({});

export const annotations = z.record(z.string().regex(/^[^.]+$/, "may not hold a dot"), z.string()).default({});

/** Juju gives a value the type of its option, whatever was sent. */
export function sameSetting(declared: unknown, live: unknown): boolean {
    const text = String(declared);
    if (typeof live === "number") return text.trim() !== "" && Number(text) === live;
    if (typeof live === "boolean") return (live ? /^(t|true|1)$/i : /^(f|false|0)$/i).test(text);
    if (typeof live === "string" || live == null) return text === (live ?? "");
    const words = (list: string) =>
        String(
            list
                .split(/[\s,]+/)
                .filter(Boolean)
                .sort(),
        );
    return words(text) === words(asText(live));
}

function asText(live: object): string {
    if (!isBag(live)) return (live as string[]).join(",");
    return Object.entries(live)
        .map(([key, value]) => `${key}=${String(value)}`)
        .join(" ");
}

/** The keys to remember: those declared now, and those declared earlier that have yet to be unset. */
export function managedKeys(earlier: string[] | undefined, declared: object, isSet: (key: string) => boolean) {
    const keys = [...new Set([...Object.keys(declared), ...(earlier ?? []).filter(isSet)])];
    return keys.length > 0 ? keys : undefined;
}

export function keysToUnset(managed: readonly string[] | undefined, declared: object): string[] {
    return (managed ?? []).filter((key) => !Object.hasOwn(declared, key));
}

/** The declared entries that do not hold. Nothing if all do. */
export function entriesToSet<Value>(declared: Record<string, Value>, live: Bag): Record<string, Value> | undefined {
    const entries = Object.entries(declared).filter(([key, value]) => !sameSetting(value, live[key]));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What to send, where an empty value removes one. Nothing if they hold. */
export function annotationsToSet(declared: Record<string, string>, live: Bag, managed: readonly string[] | undefined) {
    const blanks = keysToUnset(managed, declared).map((key) => [key, ""] as const);
    return entriesToSet({ ...declared, ...Object.fromEntries(blanks) }, live);
}

/** The declared map with the live values in it. Nothing if they are the same. */
export function driftOf(declared: Bag, live: Bag): Bag | undefined {
    const changed = Object.keys(entriesToSet(declared, live) ?? {});
    if (changed.length === 0) return undefined;
    const shown = (value: unknown) => (typeof value === "object" && value ? asText(value) : (value ?? undefined));
    return { ...declared, ...Object.fromEntries(changed.map((key) => [key, shown(live[key])])) };
}
