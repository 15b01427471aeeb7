import { randomBytes } from "node:crypto";
import { parseLeniently } from "../util/parse";
import { isBag, valuesAt, withValue, type Bag } from "../util/values";
import type { Definition, Naming } from "./definition";

export const namePath = (naming: Naming): string => naming.path ?? "name";

export function drawName(naming: Naming, logicalName: string, suffix = randomBytes(4).toString("hex")): string {
    return naming.random ? `${naming.from(logicalName)}-${suffix.slice(0, 7)}` : naming.from(logicalName);
}

/** The parsed inputs with the physical name: the declared one, else `otherwise`. */
export function wantOf(definition: Definition, declared: Bag, otherwise: unknown): Bag {
    const want = parseLeniently(definition.inputs, declared);
    if (!definition.identity.naming) return want;
    const path = namePath(definition.identity.naming);
    const name = valuesAt(want, path)[0] ?? otherwise;
    return { ...withValue(want, path, name), name };
}

/** What `get` knows of an object: its arguments, and what the id holds. */
export function wantAt(definition: Definition, declared: Bag, id: string): Bag {
    const located = definition.identity.locate(id) as Bag;
    return { ...wantOf(definition, { ...declared, ...located }, located.name), ...located };
}

/** Whether the arguments fix the name, or may turn out to: a part of them can be an output. */
export function declaresName(naming: Naming, args: unknown): boolean {
    const keys = namePath(naming).split(".");
    return keys.reduce((value, key) => (isBag(value) ? value[key] : value), args) != null;
}

/** Whether the object cannot exist twice, so that a replacement must delete it first. */
export function isExclusive({ identity: { exclusive, naming } }: Definition, args: unknown): boolean {
    return exclusive ?? (!naming?.random || declaresName(naming, args));
}
