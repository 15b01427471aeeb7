/** Building on zod's schemas, and looking into them. */
import { messageOf } from "./errors";
import { memoized } from "./values";
import * as z from "./zod";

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

export const layersOf = memoized((schema: z.core.$ZodType): z.core.$ZodType[] => {
    const definition = schema._zod.def;
    return "innerType" in definition ? [schema, ...layersOf(definition.innerType as z.core.$ZodType)] : [schema];
});

/** The properties of an object schema; nothing for any other. */
export const shapeOf = memoized((schema: z.core.$ZodType): Record<string, z.core.$ZodType> | undefined => {
    const inner = layersOf(schema).at(-1);
    return inner instanceof z.ZodObject ? inner.shape : undefined;
});

/** The schema of the items of a list or map schema; nothing for any other. */
export function itemsOf(schema: z.core.$ZodType): z.core.$ZodType | undefined {
    const inner = layersOf(schema).at(-1);
    if (inner instanceof z.ZodArray) return inner.element;
    return inner instanceof z.ZodRecord ? inner.valueType : undefined;
}
