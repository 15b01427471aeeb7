/** What each resource's definition says of its listing: defaults go, secrets are withheld, and data is protected. */
import { isDeepStrictEqual } from "node:util";
import type { Definition } from "../../providers/core/definition";
import { secretFields } from "../../providers/core/fields";
import { problemsOf } from "../../providers/core/inputs";
import { Call, Listed, mapParts, OutputOf, Withheld, type Inventory } from "../../providers/core/inventory";
import { pathsOverlap } from "../../providers/util/differences";
import { ConfirmedError } from "../../providers/util/errors";
import { inWords } from "../../providers/util/parse";
import { shapeOf } from "../../providers/util/schema";
import { UNKNOWN } from "../../providers/util/unknown";
import { asJson, isBag, mapValues, valuesAt, type Bag } from "../../providers/util/values";
import * as z from "../../providers/util/zod";
import { definitionOf } from "../core/catalogs";

/** Changes the resources. An object that no inputs can describe is left out, and others name it in plain text. */
export async function polish({ resources, notes }: Inventory, isAdoption: boolean): Promise<Inventory> {
    const kept = new Set<Listed>();
    const leftOut: string[] = [];
    for (const resource of resources) {
        const definition = definitionOf(resource.token);
        if (definition && isAdoption) adoptExactly(resource, definition);
        const problem = definition && (await firstProblem(resource, definition));
        if (problem && !isAdoption) throw new ConfirmedError(`${definition.noun} "${resource.label}": ${problem}`);
        if (problem) leftOut.push(`The ${definition.noun} "${resource.label}" is left out: ${problem}`);
        else kept.add(resource);
        if (definition && !problem) resource.args = withSecrets(resource, definition);
    }
    for (const resource of kept) resource.args = mapParts(resource.args, (leaf) => plainUnless(kept, leaf)) as Bag;
    return { resources: [...kept], notes: [...new Set([...notes, ...leftOut])] };
}

function plainUnless(kept: Set<Listed>, leaf: unknown): unknown {
    if (leaf instanceof Listed && !kept.has(leaf)) return leaf.plain;
    return leaf instanceof OutputOf && !kept.has(leaf.resource) ? leaf.plain : leaf;
}

function adoptExactly(resource: Listed, { inputs }: Definition): void {
    const shape = shapeOf(inputs) ?? {};
    if ("adopt" in shape) resource.args.adopt = "exact";
    if ("allowDataLoss" in shape) resource.options.protect ??= true;
    resource.options.protect ||= undefined;
}

/** Also takes out each input that is as its default. */
async function firstProblem(resource: Listed, definition: Definition): Promise<string | undefined> {
    const shape = shapeOf(definition.inputs) ?? {};
    const standIn = (value: unknown): unknown => {
        if (isBag(value)) return mapValues(value, standIn);
        if (Array.isArray(value)) return value.map(standIn);
        return [Listed, OutputOf, Withheld, Call].some((kind) => value instanceof kind) ? UNKNOWN : value;
    };
    const plain = asJson(standIn(resource.args)) as Bag;
    const isDefault = (key: string) =>
        shape[key] && isDeepStrictEqual(plain[key], z.safeParse(shape[key], undefined).data);
    resource.args = Object.fromEntries(Object.entries(resource.args).filter(([key]) => !isDefault(key)));
    const [problem] = await problemsOf(definition, plain);
    return problem && inWords(problem);
}

function withSecrets({ args, label }: Listed, { inputs }: Definition): Bag {
    const fields = secretFields(inputs).filter(({ where }) => !where || valuesAt(args, where.path)[0] === where.is);
    const isSecret = (value: string, path: string[]) =>
        fields.some(
            (field) =>
                field.path.length <= path.length &&
                pathsOverlap(field.path, path) &&
                (field.secret === true || field.secret(value)),
        );
    const withhold = (leaf: unknown, path: string[]) =>
        typeof leaf === "string" && isSecret(leaf, path) ? new Withheld(`${label} ${path.at(-1)}`, leaf) : leaf;
    // What a call takes is no input itself.
    return mapValues(args, (value, key) => (value instanceof Call ? value : mapParts(value, withhold, [key])));
}
