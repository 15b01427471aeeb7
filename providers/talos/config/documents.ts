/** Reads and writes machine configs and patches, in Talos's dialect of YAML. */
import type * as YAML from "yaml";
import { ConfirmedError } from "../../util/errors";
import { Keyed } from "../../util/shared-read";
import { isBag, type Bag } from "../../util/values";
import { parseYaml, yamlLibrary } from "../../util/yaml";
import { fieldsAt, type Form, type Path } from "./fields";
import { MAY_NOT_BE_TEXT, readScalar } from "./scalars";

const origins = new WeakMap<object, () => string>();

/** An error about an object that `readDocuments` made, which says where that object was written. */
export function problemAt(object: object, reason: string): ConfirmedError {
    return new ConfirmedError(`${origins.get(object)?.() ?? "the config"}: ${reason}`);
}

export const kindOf = (document: Bag): string => (typeof document.kind === "string" ? document.kind : "");

/** What tells a document from the others of its config. */
export const identityOf = ({ apiVersion, kind, name }: Bag): string => JSON.stringify([apiVersion, kind, name]);

export const pathName = (path: Path): string => path.filter(Boolean).join(".") || "the top level";

export const formOf = (value: unknown): Form =>
    Array.isArray(value) ? "a list" : isBag(value) ? "an object" : "a single value";

/** The documents of a text. `hasLines` is false for text that was made from an object. */
export function readDocuments(text: string, what: string, hasLines = true): unknown[] {
    const { isAlias, isMap, isScalar, isSeq } = yamlLibrary();
    const file = parseYaml(text, what, { schema: "failsafe", merge: false });
    const anchors = new Map<string, unknown>();
    const targets = new Map<YAML.Alias, unknown>();
    const place = (node: unknown) =>
        hasLines ? `${what}, ${file.position((node as YAML.Node | null)?.range?.[0] ?? 0)}` : what;
    const refuse = (node: unknown, reason: string) => new ConfirmedError(`${place(node)}: ${reason}`);

    function read(node: unknown, path: Path, isCopy = false): unknown {
        if (isAlias(node)) {
            if (!targets.has(node)) targets.set(node, anchors.get(node.source));
            return read(targets.get(node), path, true);
        }
        if (!isMap(node) && !isSeq(node) && !isScalar(node)) return null;
        if (node.anchor && !isCopy) anchors.set(node.anchor, node);
        if (isSeq(node)) return node.items.map((item) => read(item, path, isCopy));
        if (isMap(node)) return readMap(node, path, isCopy);
        const quoted = node.tag ? node.tag.endsWith(":str") : node.type !== "PLAIN";
        return readScalar(node.source ?? "", quoted, path);
    }

    function readMap(node: YAML.YAMLMap, path: Path, isCopy: boolean): Bag {
        const entries = new Map<string, unknown>();
        // The value of a JSON 6902 operation is read as the field that it is meant for.
        const target = path[0] === JSON_PATCH ? node.get("path") : undefined;
        for (const { key, value } of node.items) {
            if (!isScalar(key)) throw refuse(key ?? node, "a key must be plain text");
            const name = key.source ?? "";
            if (name === "<<" && key.type === "PLAIN") {
                const merged = [read(value, path, isCopy)].flat();
                if (!merged.every(isBag)) throw refuse(key, "only objects can be merged with <<");
                for (const [field, inherited] of merged.flatMap(Object.entries))
                    if (!entries.has(field)) entries.set(field, inherited);
                continue;
            }
            const below = name === "value" && typeof target === "string" ? fieldPath(target) : [...path, name];
            entries.set(name, read(value, below, isCopy));
            const problem = fieldProblem(path, name, entries.get(name));
            if (problem) throw refuse(key, problem);
        }
        const object = Object.fromEntries(entries);
        origins.set(object, () => place(node));
        return object;
    }

    return file.documents.map(({ contents }) => {
        if (isSeq(contents)) return read(contents, [JSON_PATCH]);
        if (!isMap(contents)) throw refuse(contents, "expected YAML or JSON content. A file must be read first");
        const kind = contents.get("kind");
        if (contents.has("apiVersion") !== (typeof kind === "string"))
            throw refuse(contents, "a document needs both apiVersion and kind, or neither");
        return read(contents, [typeof kind === "string" ? kind : ""]);
    });
}

const JSON_PATCH = "operation";

/** The field that a JSON pointer leads to. */
const fieldPath = (pointer: string): Path => pointer.split("/").filter((key) => !/^(-|\d+)$/.test(key));

function fieldProblem(path: Path, key: string, value: unknown): string | undefined {
    const fields = fieldsAt(path);
    if (!fields || key === "$patch") return undefined;
    const form = fields.get(key);
    if (!form) {
        const meant = [...fields.keys()].find((field) => field.toLowerCase() === key.toLowerCase());
        // A line that lost its space after the colon becomes a key, and may hold a secret.
        const shown = /^\w{1,40}$/.test(key) ? `"${key}"` : "of this name";
        return `${pathName(path)} has no field ${shown}${meant ? `. Write "${meant}"` : ""}`;
    }
    const holdsObjects = Array.isArray(value) && fieldsAt([...path, key]) !== undefined;
    if (holdsObjects && !value.every((item) => item === null || isBag(item)))
        return `each item of ${pathName([...path, key])} must be an object`;
    const fits = value === null || formOf(value) === form || (isBag(value) && "$patch" in value);
    return fits ? undefined : `${pathName([...path, key])} must be ${form}`;
}

/** A whole machine config. */
export function readConfig(text: string): Bag[] {
    const documents = readDocuments(text, "the config");
    if (documents.length === 0 || !documents.every(isBag)) throw new ConfirmedError("this is not a machine config");
    return refuseRepeats(documents);
}

export const MOST_KEPT = 1024;
const kept = new Keyed(readConfig, MOST_KEPT);

/** The same, for reading only: an update compares each node's config many times, and parsing is most of that. */
export const sharedConfig = (text: string): Bag[] => kept.for(text);

/** Shared too. No documents for a text that cannot be read, as a node's may be that only a newer Talos understands. */
export function readConfigOrNothing(text: string): Bag[] {
    try {
        return sharedConfig(text);
    } catch (error) {
        if (error instanceof ConfirmedError) return [];
        throw error;
    }
}

export function refuseRepeats(documents: Bag[]): Bag[] {
    const seen = new Set<string>();
    for (const document of documents) {
        if (seen.has(identityOf(document)))
            throw problemAt(document, `this is a second ${kindOf(document) || "main"} document. Join the two`);
        seen.add(identityOf(document));
    }
    return documents;
}

/** The library quotes a text that a tag of another schema would claim. */
const QUOTED: YAML.ScalarTag = { tag: "!other", default: true, test: MAY_NOT_BE_TEXT, resolve: String };

export function writeDocuments(documents: object[]): string {
    // With any indent but 2, the library garbles a text of several lines that begins with a space.
    const options = { indent: 2, lineWidth: 0, compat: [QUOTED], aliasDuplicateObjects: false };
    return documents.map((document) => yamlLibrary().stringify(document, options)).join("---\n");
}
