import { messageOf } from "../util/errors";
import { memoized } from "../util/values";
import * as z from "../util/zod";

export interface FieldRules {
    /** What a change does. Default `update`. `discard` is a replacement that loses data. */
    onChange?: "none" | "update" | "replace" | "discard";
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

export const adopt = z.boolean().default(false);

export const allowDataLoss = z.boolean().default(false);

/** Parses further with a function that throws a message for people. Its result must be valid input too. */
export function parsedWith<From, To>(schema: z.ZodType<From, From>, parse: (value: From) => To) {
    return schema.transform((value, context) => {
        try {
            return parse(value);
        } catch (error) {
            context.addIssue({ code: "custom", message: messageOf(error) });
            return z.NEVER;
        }
    });
}

const layersOf = memoized((schema: z.core.$ZodType): z.core.$ZodType[] => {
    const definition = schema._zod.def;
    return "innerType" in definition ? [schema, ...layersOf(definition.innerType as z.core.$ZodType)] : [schema];
});

export function rulesOf(schema: z.core.$ZodType): FieldRules {
    return Object.assign({}, ...layersOf(schema).map((layer) => registered.get(layer))) as FieldRules;
}

/** The properties of an object schema; nothing for any other. */
export function shapeOf(schema: z.core.$ZodType): Record<string, z.core.$ZodType> | undefined {
    const inner = layersOf(schema).at(-1);
    return inner instanceof z.ZodObject ? inner.shape : undefined;
}

/** The schema of the items of a list or map schema; nothing for any other. */
export function itemsOf(schema: z.core.$ZodType): z.core.$ZodType | undefined {
    const inner = layersOf(schema).at(-1);
    if (inner instanceof z.ZodArray) return inner.element;
    return inner instanceof z.ZodRecord ? inner.valueType : undefined;
}

export interface SecretField {
    /** Dotted; `*` stands for every item. */
    path: string;
    secret: true | ((value: unknown) => boolean);
}

export const secretFields = memoized((schema: z.core.$ZodType) => secretsBelow(schema, []));

function secretsBelow(schema: z.core.$ZodType, path: string[]): SecretField[] {
    const { secret } = rulesOf(schema);
    if (secret) return [{ path: path.join("."), secret }];
    const inner = layersOf(schema).at(-1);
    if (inner instanceof z.ZodUnion) return inner.options.flatMap((one) => secretsBelow(one, path));
    const items = itemsOf(schema);
    const children = items ? { "*": items } : (shapeOf(schema) ?? {});
    return Object.entries(children).flatMap(([key, child]) => secretsBelow(child, [...path, key]));
}
