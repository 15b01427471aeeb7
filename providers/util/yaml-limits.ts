/** What keeps a YAML text from taking minutes or gigabytes. `docs/guarantees.md` lists these limits. */
import type * as YAML from "yaml";
import { ConfirmedError } from "./errors";
import { lazy } from "./values";

export const yamlLibrary = lazy(() => require("yaml") as typeof YAML);

export const DEEPEST = 200;
/** Words, marks, spaces and line ends. A manifest has some six to a line. */
const MOST_TOKENS = 1_000_000;
const MOST_DOCUMENTS = 10_000;
const MOST_ALIASES = 10_000;
/** In all documents, once their aliases are expanded. */
const MOST_VALUES = 1_000_000;

export type Refuse = (offset: number, reason: string) => Error;

/** The text's tokens. Lexing takes a tenth of the time of parsing, so all that it can tell is refused here. */
export function tokensOf(text: string, what: string): string[] {
    const { CST, Lexer } = yamlLibrary();
    const refuse = (most: number, things: string) => new ConfirmedError(`${what} has more than ${most} ${things}`);
    const tokens: string[] = [];
    let [documents, aliases, brackets, dashes] = [0, 0, 0, 0];
    for (const token of new Lexer().lex(text)) {
        if (tokens.at(-1) !== CST.SCALAR) {
            const endsDocument = token === "---" || token === "...";
            if (endsDocument && ++documents > MOST_DOCUMENTS) throw refuse(MOST_DOCUMENTS, "documents");
            if (token.startsWith("*") && ++aliases > MOST_ALIASES) throw refuse(MOST_ALIASES, "aliases");
            if (token === "[" || token === "{") brackets++;
            else if (token === "]" || token === "}") brackets--;
            if (token !== " ") dashes = token === "-" || token === "?" ? dashes + 1 : 0;
            // The lexer itself recurses into these.
            if (brackets + dashes > DEEPEST) throw new ConfirmedError(`${what} is nested more than ${DEEPEST} deep`);
        }
        if (tokens.push(token) > MOST_TOKENS) throw refuse(MOST_TOKENS, "YAML tokens");
    }
    return tokens;
}

interface Extent {
    values: number;
    depth: number;
}

/** Checks each map's keys, and measures what the aliases would expand to without expanding them. */
export class TreeCheck {
    private valuesSoFar = 0;
    private readonly anchors = new Map<string, Extent | undefined>();

    constructor(
        private readonly refuse: Refuse,
        private readonly uniqueKeys: boolean,
    ) {}

    add(document: YAML.Document.Parsed): void {
        this.anchors.clear();
        this.valuesSoFar += this.measure(document.contents).values;
    }

    private measure(node: unknown): Extent {
        const { isAlias, isCollection, isMap, isNode, isPair } = yamlLibrary();
        if (!isNode(node)) return { values: 1, depth: 0 };
        const offset = node.range?.[0] ?? 0;
        if (isAlias(node)) {
            const extent = this.anchors.get(node.source);
            if (!extent) throw this.refuse(offset, "this alias has no complete anchor before it");
            return extent;
        }
        if (node.anchor) this.anchors.set(node.anchor, undefined);
        if (isMap(node)) this.checkKeys(node, offset);
        const extent = { values: 1, depth: 0 };
        const children = isCollection(node)
            ? node.items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item]))
            : [];
        for (const child of children) {
            const { values, depth } = this.measure(child);
            extent.values += values;
            extent.depth = Math.max(extent.depth, depth + 1);
        }
        if (this.valuesSoFar + extent.values > MOST_VALUES)
            throw this.refuse(offset, `expands to more than ${MOST_VALUES} values`);
        if (extent.depth > DEEPEST) throw this.refuse(offset, `nested more than ${DEEPEST} deep`);
        if (node.anchor) this.anchors.set(node.anchor, extent);
        return extent;
    }

    /** The library's own check for repeats compares every key with every other. */
    private checkKeys({ items }: YAML.YAMLMap, offset: number): void {
        const { isCollection, isScalar } = yamlLibrary();
        const seen = new Set<unknown>();
        for (const { key } of items) {
            if (isCollection(key)) {
                const cure = "If this is a template's {{ … }}, fill it in or quote it";
                throw this.refuse(offset, `a list or map is used as a key. ${cure}`);
            }
            if (!this.uniqueKeys || !isScalar(key)) continue;
            if (seen.has(key.value)) throw this.refuse(key.range?.[0] ?? offset, "map keys must be unique");
            seen.add(key.value);
        }
    }
}
