/** What a charm says of itself. */
import { parseArguments } from "../../util/parse";
import { mapValues } from "../../util/values";
import { readYaml } from "../../util/yaml";
import * as z from "../../util/zod";

export const CHARM_NAME = /^[a-z][a-z\d-]*$/;

/** YAML gives null for a key with nothing under it. */
const mapOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => value ?? {}, z.record(z.string(), item));

const endpoints = mapOf(z.union([z.string(), z.object({ interface: z.string() })]));
const resources = mapOf(z.object({ type: z.string().default("file"), filename: z.string().default("") }));

export const metadataSchema = z.object({
    name: z.string().regex(CHARM_NAME, "is not the name of a charm"),
    subordinate: z.boolean().default(false),
    provides: endpoints,
    requires: endpoints,
    resources,
});

export const configSchema = z.object({
    options: mapOf(z.object({ type: z.string().default("string"), default: z.unknown().optional() })),
});

export type Metadata = z.output<typeof metadataSchema>;
export type Options = z.output<typeof configSchema>["options"];

export function parseFile<Parsed>(name: string, schema: z.ZodType<Parsed>, text = ""): Parsed {
    return parseArguments(name, schema, readYaml(text, name)[0] ?? {});
}

/** The part of `getCharm` that comes from the charm's own files. */
export function summaryOf({ provides, requires, resources }: Metadata, options: Options) {
    const withRole = (role: string, all: Metadata["provides"]) =>
        Object.entries(all).map(([name, end]) => ({
            name,
            role,
            interface: typeof end === "string" ? end : end.interface,
        }));
    return {
        endpoints: [...withRole("provider", provides), ...withRole("requirer", requires)],
        options: mapValues(options, ({ type, default: value }) => ({
            type,
            ...(value != null && { default: value as string | number | boolean }),
        })),
        resources: mapValues(resources, ({ type }) => type),
    };
}
