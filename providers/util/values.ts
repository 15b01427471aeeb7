/** Plain JSON values and paths into them. */

export type Bag = Record<string, unknown>;

export function isBag(value: unknown): value is Bag {
    if (typeof value !== "object" || value === null) return false;
    const prototype: unknown = Object.getPrototypeOf(value);
    return prototype === Object.prototype || prototype === null;
}

export function mapValues<From, To>(bag: Record<string, From>, map: (value: From, key: string) => To) {
    return Object.fromEntries(Object.entries(bag).map(([key, value]) => [key, map(value, key)]));
}

/** Every value at a dotted path, where `*` stands for each item of a list or map. */
export function valuesAt(root: unknown, path: string | string[]): unknown[] {
    const keys = typeof path === "string" ? path.split(".") : path;
    const found: unknown[] = [];
    const visit = (value: unknown, depth: number): void => {
        const key = keys[depth];
        if (value == null) return;
        if (key === undefined) found.push(value);
        else if (isBag(value) || Array.isArray(value))
            for (const part of key === "*" ? Object.values(value) : [(value as Bag)[key]]) visit(part, depth + 1);
    };
    visit(root, 0);
    return found;
}

/** A copy with the value at a dotted path set. */
export function withValue(root: Bag, path: string, value: unknown): Bag {
    const [key = "", ...rest] = path.split(".");
    if (rest.length === 0) return { ...root, [key]: value };
    const child = root[key] ?? {};
    return isBag(child) ? { ...root, [key]: withValue(child, rest.join("."), value) } : root;
}

export function hasLeaf(value: unknown, matches: (leaf: unknown) => boolean): boolean {
    if (!isBag(value) && !Array.isArray(value)) return matches(value);
    return Object.values(value).some((part) => hasLeaf(part, matches));
}

export function leavesIn(value: unknown): unknown[] {
    if (isBag(value) || Array.isArray(value)) return Object.values(value).flatMap(leavesIn);
    return value == null ? [] : [value];
}

export function stringsIn(value: unknown): string[] {
    if (typeof value === "string") return [value];
    return isBag(value) || Array.isArray(value) ? Object.values(value).flatMap(stringsIn) : [];
}

/** A copy without `undefined`, which Pulumi cannot store. */
export function asJson<T>(value: T): T {
    return value === undefined ? value : (JSON.parse(JSON.stringify(value)) as T);
}

/** Calls `make` on first use only. For code that is slow to load. */
export function lazy<T>(make: () => T): () => T {
    let made: { value: T } | undefined;
    return () => (made ??= { value: make() }).value;
}

/** Computes once for each object, which must not change. */
export function memoized<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
    const known = new WeakMap<Key, Value>();
    return (key) => {
        if (!known.has(key)) known.set(key, compute(key));
        return known.get(key) as Value;
    };
}

/** For messages: `"a", "b", "c" and 4 more`. */
export function listSome(names: string[], most = 5): string {
    const quoted = names.slice(0, most).map((name) => `"${name}"`);
    return quoted.join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

const STEP = /(?:^|\.)([^.[\]]+)|\[(\d+|\*)\]|\["([^"]*)"\]/gy;

/** The keys in `status.addresses[0].ip` or `metadata.labels["example.com/tier"]`. Nothing if it is no such path. */
export function keysOfPath(path: string): (string | number)[] | undefined {
    const steps = [...path.matchAll(STEP)];
    if (steps.length === 0 || steps.map(([whole]) => whole).join("") !== path) return undefined;
    return steps.map(([, key, index, quoted]) => key ?? quoted ?? (index === "*" ? index : Number(index)));
}

/** A copy of `root` with what `other` has at a path, where `*` stands for every item. */
export function takenFrom(other: unknown, root: unknown, [key, ...rest]: (string | number)[]): unknown {
    if (key === undefined) return other;
    const take = (item: unknown, at: string | number) =>
        key === "*" || key === at ? takenFrom((other as Bag | undefined)?.[at], item, rest) : item;
    if (Array.isArray(root)) return root.map(take);
    return isBag(root) ? mapValues(key === "*" || rest.length > 0 ? root : { [key]: undefined, ...root }, take) : root;
}
