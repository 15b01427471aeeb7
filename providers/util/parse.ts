/** Parsing users' values by a schema, with each problem in words and unknown parts passed over. */
import { ConfirmedError } from "./errors";
import { itemsOf, shapeOf } from "./schema";
import { containsUnknown, UNKNOWN } from "./unknown";
import { hasLeaf, isBag, mapValues, type Bag } from "./values";
import * as z from "./zod";

export interface Problem {
    property: string;
    reason: string;
}

type Schema = z.core.$ZodType;

const MOST_PROBLEMS_SHOWN = 10;

/** Maps each part of a value that the schema describes by itself. Nothing if the value has no such parts. */
function mapParts(schema: Schema, value: unknown, map: (schema: Schema, part: unknown) => unknown): unknown {
    const shape = shapeOf(schema);
    if (shape && isBag(value)) return { ...value, ...mapValues(shape, (child, key) => map(child, value[key])) };
    const items = itemsOf(schema);
    if (items && Array.isArray(value)) return value.map((item) => map(items, item));
    return items && isBag(value) ? mapValues(value, (item) => map(items, item)) : undefined;
}

/** An output that resolves to nothing can arrive as `null`; it means that the property was left out. */
function withoutNulls(schema: Schema, value: unknown): unknown {
    if (value === null && z.safeParse(schema, undefined).success && !z.safeParse(schema, null).success)
        return undefined;
    const mapped = mapParts(schema, value, withoutNulls) ?? value;
    if (!shapeOf(schema) || !isBag(mapped)) return mapped;
    return Object.fromEntries(Object.entries(mapped).filter(([, part]) => part !== undefined));
}

function parseParts(schema: Schema, value: unknown): unknown {
    if (containsUnknown(value)) return mapParts(schema, value, parseParts) ?? UNKNOWN;
    const parsed = z.safeParse(schema, value);
    return parsed.success ? parsed.data : (mapParts(schema, value, parseParts) ?? value);
}

/**
 * Parses as much as can be parsed. A part that holds an unknown becomes unknown, and an invalid part stays as it
 * is: state may hold a live value that no user would be allowed to declare.
 */
export function parseLeniently(schema: Schema, declared: Bag): Bag {
    const hasNulls = hasLeaf(declared, (leaf) => leaf == null);
    return parseParts(schema, hasNulls ? withoutNulls(schema, declared) : declared) as Bag;
}

function propertyName(path: PropertyKey[]): string {
    return path.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`)).join("");
}

function problemsOfIssue(issue: z.core.$ZodIssue, root: unknown, above: PropertyKey[] = []): Problem[] {
    const path = [...above, ...issue.path];
    if (issue.code === "unrecognized_keys") {
        return issue.keys.map((key) => ({ property: propertyName([...path, key]), reason: "is not a known property" }));
    }
    if (issue.code === "invalid_union") {
        // Where only one alternative is of the right type, its own complaints say more than "invalid input".
        const fitting = issue.errors.filter(
            (all) => !all.some((one) => one.code === "invalid_type" && !one.path.length),
        );
        if (fitting.length === 1) return fitting.flat().flatMap((one) => problemsOfIssue(one, root, path));
    }
    const value = path.reduce((at, key) => (at === UNKNOWN ? at : (at as Bag | undefined)?.[key as string]), root);
    if (containsUnknown(value)) return [];
    const reason = value === undefined && issue.code !== "custom" ? "is required" : issue.message;
    return [{ property: propertyName(path), reason }];
}

export function schemaProblems(schema: Schema, declared: unknown): Problem[] {
    const value = withoutNulls(schema, declared);
    return z.safeParse(schema, value).error?.issues.flatMap((issue) => problemsOfIssue(issue, value)) ?? [];
}

export function inWords({ property, reason }: Problem): string {
    return property ? `${property}: ${reason}` : reason;
}

export function listProblems(subject: string, problems: Problem[]): string {
    const unshown = problems.length > MOST_PROBLEMS_SHOWN ? [`and ${problems.length - MOST_PROBLEMS_SHOWN} more`] : [];
    return `${subject}: ${[...problems.slice(0, MOST_PROBLEMS_SHOWN).map(inWords), ...unshown].join("; ")}`;
}

/** Parses the arguments of a function, or throws an error that names each bad property. */
export function parseArguments<T>(subject: string, schema: z.ZodType<T>, args: unknown): T {
    const parsed = schema.safeParse(withoutNulls(schema, args));
    if (parsed.success) return parsed.data;
    throw new ConfirmedError(listProblems(subject, schemaProblems(schema, args)));
}
