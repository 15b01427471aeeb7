/** The one place where users' YAML is read, so that its limits and messages are the same everywhere. */
import type * as YAML from "yaml";
import { ConfirmedError } from "./errors";
import { formatSize } from "./size";
import { cleanText, LARGEST_TEXT } from "./text";
import { lazy } from "./values";

export const yamlLibrary = lazy(() => require("yaml") as typeof YAML);

const DEEPEST = 200;
/** Values in a document once its aliases are expanded. */
const MOST_VALUES = 1_000_000;

export type YamlOptions = YAML.ParseOptions & YAML.DocumentOptions & YAML.SchemaOptions;

export interface YamlFile {
    /** Every document that is not blank. */
    documents: YAML.Document.Parsed[];
    /** "line 3, column 5", for an offset from a node's `range`. */
    position(offset: number): string;
}

/** Parses and checks the limits. Errors give the line, but never quote it: it may hold a secret. */
export function parseYaml(source: string, what: string, options: YamlOptions = {}): YamlFile {
    if (source.length > LARGEST_TEXT) throw new ConfirmedError(`${what} is over ${formatSize(LARGEST_TEXT)}`);
    if (source.includes("\0")) throw new ConfirmedError(`${what} holds NUL characters. Save it as UTF-8, not UTF-16`);
    const { Composer, Lexer, LineCounter, Parser, isScalar } = yamlLibrary();
    const text = cleanText(source);
    const lines = new LineCounter();
    const position = (offset: number) => `line ${lines.linePos(offset).line}, column ${lines.linePos(offset).col}`;
    const refuse = (offset: number, reason: string) => new ConfirmedError(`${what}, ${position(offset)}: ${reason}`);

    function* tokens() {
        const parser = new Parser(lines.addNewLine);
        lines.addNewLine(0);
        for (const lexeme of new Lexer().lex(text)) {
            yield* parser.next(lexeme);
            if (parser.stack.length > DEEPEST) throw refuse(parser.offset, `nested more than ${DEEPEST} deep`);
        }
        yield* parser.end();
    }

    const documents = [...new Composer({ merge: true, ...options }).compose(tokens(), true, text.length)];
    for (const document of documents) {
        const [error] = document.errors;
        if (error)
            throw refuse(error.pos[0], pasteMistakeIn(text) ?? error.message.replace(/(?::| token)? ".*$|: .*$/s, ""));
        checkAliases(document, refuse);
    }
    const isBlank = ({ contents }: YAML.Document.Parsed) =>
        !contents || (isScalar(contents) && contents.source === "" && contents.type === "PLAIN");
    return { documents: documents.filter((document) => !isBlank(document)), position };
}

/** What copying from a web page or a chat leaves behind, and the parser would only call bad indentation. */
function pasteMistakeIn(text: string): string | undefined {
    if (/^```/m.test(text)) return "it holds a Markdown code fence. Remove the lines that begin with ```";
    return /^ *\u00A0|[:-]\u00A0/m.test(text) ? "it holds no-break spaces. Replace them with plain ones" : undefined;
}

/** The documents as plain values. */
export function readYaml(source: string, what: string, options?: YamlOptions): unknown[] {
    return parseYaml(source, what, options).documents.map((document) => {
        try {
            return document.toJS({ maxAliasCount: -1 }) as unknown;
        } catch (error) {
            throw new ConfirmedError(`${what}: ${(error as Error).message}`);
        }
    });
}

/** Measures what the aliases would expand to, without expanding them. */
function checkAliases(document: YAML.Document.Parsed, refuse: (offset: number, reason: string) => Error): void {
    const { isAlias, isCollection, isMap, isNode, isPair } = yamlLibrary();
    type Extent = { values: number; depth: number };
    const anchors = new Map<string, Extent | undefined>();

    function measure(node: unknown): Extent {
        if (!isNode(node)) return { values: 1, depth: 0 };
        const offset = node.range?.[0] ?? 0;
        if (isAlias(node)) {
            const extent = anchors.get(node.source);
            if (!extent) throw refuse(offset, "this alias has no complete anchor before it");
            return extent;
        }
        if (node.anchor) anchors.set(node.anchor, undefined);
        if (isMap(node) && node.items.some(({ key }) => isCollection(key))) {
            throw refuse(
                offset,
                "a list or map is used as a key. If this is a template's {{ … }}, fill it in or quote it",
            );
        }
        const extent = { values: 1, depth: 0 };
        const children = isCollection(node)
            ? node.items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item]))
            : [];
        for (const { values, depth } of children.map(measure)) {
            extent.values += values;
            extent.depth = Math.max(extent.depth, depth + 1);
        }
        if (extent.values > MOST_VALUES) throw refuse(offset, `expands to more than ${MOST_VALUES} values`);
        if (extent.depth > DEEPEST) throw refuse(offset, `nested more than ${DEEPEST} deep`);
        if (node.anchor) anchors.set(node.anchor, extent);
        return extent;
    }

    measure(document.contents);
}
