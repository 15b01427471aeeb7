import { isDeepStrictEqual } from "node:util";
import { isBag, type Bag } from "./values";

export type Path = (string | number)[];

/** One place at which two values differ. What is missing on a side is undefined. */
export interface Difference {
    path: Path;
    from: unknown;
    to: unknown;
}

const isNested = (value: unknown): value is Bag => isBag(value) || Array.isArray(value);

/** The leaves at which two JSON values differ. A list of plain values is one leaf, and so is a part that is empty. */
export function differences(from: unknown, to: unknown, path: Path = []): Difference[] {
    if (isDeepStrictEqual(from ?? undefined, to ?? undefined)) return [];
    const sides = [from, to].filter((side) => side != null);
    const areLists = sides.every(Array.isArray) && sides.flat().some(isNested);
    const keys = areLists || sides.every(isBag) ? Object.keys(Object.assign({}, ...(sides as Bag[])) as Bag) : [];
    const at = (side: unknown, key: string) => (isNested(side) && Object.hasOwn(side, key) ? side[key] : undefined);
    if (keys.length === 0) return [{ path, from, to }];
    return keys.flatMap((key) => differences(at(from, key), at(to, key), [...path, areLists ? Number(key) : key]));
}

/** As `keysOfPath` reads it: `metadata.labels["example.com/tier"]`. */
export function pathInWords(path: Path): string {
    const step = (key: string | number, at: number) =>
        typeof key === "string" && /^[\w-]+$/.test(key) ? `${at > 0 ? "." : ""}${key}` : `[${JSON.stringify(key)}]`;
    return path.map(step).join("");
}

/** Whether one path leads into the other. `*` in the first stands for any key. */
export function pathsOverlap(pattern: Path, path: Path): boolean {
    return pattern.slice(0, path.length).every((key, at) => key === "*" || String(key) === String(path[at]));
}
