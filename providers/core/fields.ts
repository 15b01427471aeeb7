import { itemsOf, layersOf, shapeOf } from "../util/schema";
import { memoized } from "../util/values";
import * as z from "../util/zod";

/** `discard` is a replacement that loses data, and needs `allowDataLoss`. */
export type Effect = "none" | "update" | "replace" | "discard" | { refuse: string };

/** What state holds besides the inputs. */
export interface Stored<Outputs = object, Memo = object> {
    outputs: Partial<Outputs>;
    memo: Partial<Memo>;
}

/** It gets all inputs, before and after, and types only those that it reads. */
export type Comparison<Want = never, State = never> = (
    before: Want,
    after: Want,
    stored: State,
) => Effect | Promise<Effect>;

export interface SecretPart {
    path: string[];
    where?: [key: string, value: string];
}

export interface FieldRules {
    /** What a change does. Default `update`. `discard` is a replacement that loses data. */
    onChange?: "none" | "update" | "replace" | "discard";
    /** What a change does, where that depends on the values. It is asked on every diff; `onChange` holds for unknowns. */
    compare?: Comparison;
    /** The path within the value that `compare` speaks of, where the schema does not reach that far. */
    part?: string;
    /** Parts of a value that the schema does not describe, each a secret; with `where`, only beside that key and value. */
    secretParts?: SecretPart[];
    /** Encrypted in state and masked in messages, whether or not the user marked it. A function decides by the value. */
    secret?: boolean | ((value: unknown) => boolean);
}

const registered = new WeakMap<z.core.$ZodType, FieldRules>();

/** Declares how the core treats a property. Only `optional` and `default` may be applied to the result. */
export function field<Schema extends z.ZodType>(schema: Schema, rules: FieldRules): Schema {
    const own = schema.clone();
    registered.set(own, rules);
    return own;
}

export const secret = <Schema extends z.ZodType>(schema: Schema): Schema => field(schema, { secret: true });

export const adopt = z
    .union([z.boolean(), z.literal("exact")], { error: 'must be true, false or "exact"' })
    .default(false);

export const allowDataLoss = z.boolean().default(false);

export function rulesOf(schema: z.core.$ZodType): FieldRules {
    return Object.assign({}, ...layersOf(schema).map((layer) => registered.get(layer))) as FieldRules;
}

export const comparisonsIn = memoized((schema: z.core.$ZodType) => comparisonsBelow(schema, []));

function comparisonsBelow(schema: z.core.$ZodType, path: string[]): [string, Comparison][] {
    const { compare, part = [] } = rulesOf(schema);
    const below = Object.entries(shapeOf(schema) ?? {}).flatMap(([key, child]) =>
        comparisonsBelow(child, [...path, key]),
    );
    return compare ? [[path.concat(part).join("."), compare], ...below] : below;
}

export interface SecretField {
    /** `*` stands for every item. */
    path: string[];
    /** Of a secret part: what must stand at this path for it to be one. */
    where?: { path: string[]; is: string };
    secret: true | ((value: unknown) => boolean);
}

export const secretFields = memoized((schema: z.core.$ZodType) => secretsBelow(schema, []));

function secretsBelow(schema: z.core.$ZodType, path: string[]): SecretField[] {
    const { secret, secretParts = [] } = rulesOf(schema);
    if (secret) return [{ path, secret }];
    const parts = secretParts.map(({ where, ...part }): SecretField => ({
        path: [...path, ...part.path],
        where: where && { path: [...path, where[0]], is: where[1] },
        secret: true,
    }));
    const inner = layersOf(schema).at(-1);
    if (inner instanceof z.ZodUnion) return inner.options.flatMap((one) => secretsBelow(one, path));
    const items = itemsOf(schema);
    const children = items ? { "*": items } : (shapeOf(schema) ?? {});
    return [...parts, ...Object.entries(children).flatMap(([key, child]) => secretsBelow(child, [...path, key]))];
}
