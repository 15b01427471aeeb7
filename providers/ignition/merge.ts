/** Merges configs by Ignition's rules: the child's values win, and list items with the same identity are merged. */
import type { Bag } from "../util/values";
import { CONFIG, RIVAL_LISTS, type Config, type Field } from "./fields";
import { placedAsBoth } from "./places";

export function mergeConfigs(parent: Config, child: Config): Config {
    return merge(parent, child, CONFIG) as Config;
}

function merge(parent: unknown, child: unknown, field: Field): unknown {
    if (parent === undefined || child === undefined) return child ?? parent;
    if (field.fields) return mergeObjects(parent as Bag, child as Bag, field.fields);
    return field.item ? mergeLists(parent as unknown[], child as unknown[], field, field.item) : child;
}

function mergeObjects(parent: Bag, child: Bag, fields: Record<string, Field>): Bag {
    // The compression and hash of the old contents would not fit the new.
    if (child.source !== undefined && child.source !== parent.source) return child;
    const merged: Bag = {};
    for (const [name, field] of Object.entries(fields)) {
        merged[name] = merge(withoutRivals(parent, child, name, field), child[name], field);
    }
    if (Array.isArray(merged.httpHeaders)) merged.httpHeaders = withoutWithdrawn(merged.httpHeaders as Bag[], child);
    return placedAsBoth(merged, parent, child);
}

function mergeLists(parent: unknown[], child: unknown[], list: Field, item: Field): unknown[] {
    if (!list.identity) return [...parent, ...child];
    const merged = new Map(parent.map((value) => [list.identity?.(value), value]));
    for (const value of child) merged.set(list.identity(value), merge(merged.get(list.identity(value)), value, item));
    return [...merged.values()];
}

/** The parent's field, less what the child moves to a sibling list: a file that becomes a link. */
function withoutRivals(parent: Bag, child: Bag, name: string, field: Field): unknown {
    const items = parent[name];
    const rivals = RIVAL_LISTS.find((names) => names.includes(name))?.filter((rival) => rival !== name);
    if (!rivals || !Array.isArray(items)) return items;
    const moved = new Set(rivals.flatMap((rival) => child[rival] ?? []).map((item) => field.identity?.(item)));
    return items.filter((item) => !moved.has(field.identity?.(item)));
}

/** A child's header without a value removes the parent's. */
function withoutWithdrawn(headers: Bag[], child: Bag): Bag[] {
    const withdrawn = ((child.httpHeaders ?? []) as Bag[]).filter(({ value }) => value === undefined);
    const names = new Set(withdrawn.map(({ name }) => name));
    return headers.filter(({ name }) => !names.has(name));
}
