import { ConfirmedError } from "../../util/errors";
import { parseArguments } from "../../util/parse";
import { isBag, type Bag } from "../../util/values";
import * as z from "../../util/zod";
import { problemAt, readConfig, readDocuments, refuseRepeats, writeDocuments } from "./documents";
import { applyOperations } from "./json-patch";
import { schematicArgsOf, writeWithSchematicArgs } from "./kernel-args";
import { mergeDocuments } from "./merge";
import { blameNoBreakSpace, refuseSlips } from "./slips";

export const patches = z.array(
    z.custom<string | object>(
        (value) => typeof value === "string" || isBag(value) || Array.isArray(value),
        "must be YAML or JSON text, or an object",
    ),
);

function asText(patch: object, what: string): string {
    try {
        return JSON.stringify(patch);
    } catch {
        throw new ConfirmedError(`${what} cannot be written as JSON`);
    }
}

export function readPatch(patch: string | object, what: string): unknown[] {
    const isText = typeof patch === "string";
    try {
        const documents = readDocuments(isText ? patch : asText(patch, what), what, isText);
        documents.forEach(refuseSlips);
        return documents;
    } catch (error) {
        if (isText) blameNoBreakSpace(patch, what);
        throw error;
    }
}

function applyPatch(config: Bag[], patch: string | object, what: string): Bag[] {
    const documents = readPatch(patch, what);
    if (documents.every(isBag)) return mergeDocuments(config, refuseRepeats(documents));
    const operations = documents.flat();
    if (documents.length > 1 || !operations.every(isBag))
        throw new ConfirmedError(`${what} must be either config documents or one list of JSON 6902 operations`);
    const [first] = operations;
    if (!first) return config;
    if (config.length > 1) {
        throw problemAt(
            first,
            "Talos takes no JSON 6902 patch for a config of several documents, as all are from contract v1.12. " +
                "Write it as a strategic merge patch",
        );
    }
    const patched = writeDocuments(config.map((document) => applyOperations(document, operations)));
    const result = readDocuments(patched, `the result of ${what}`, false) as Bag[];
    result.forEach(refuseSlips);
    return result;
}

export function applyPatches(config: Bag[], all: (string | object)[]): Bag[] {
    return all.reduce<Bag[]>((patched, patch, at) => applyPatch(patched, patch, `patches[${at}]`), config);
}

export function patchConfig(config: unknown, given: unknown): string {
    const inputs = z.object({ config: z.string(), patches });
    const args = parseArguments("talos.patchConfig", inputs, { config, patches: given });
    const base = readConfig(args.config);
    return writeWithSchematicArgs(applyPatches(base, args.patches), schematicArgsOf(args.config, base));
}
