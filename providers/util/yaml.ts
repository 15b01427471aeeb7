/** The one place where users' YAML is read, so that its limits and messages are the same everywhere. */
import type * as YAML from "yaml";
import { ConfirmedError } from "./errors";
import { formatSize } from "./size";
import { shortenStackTraces } from "./stack-traces";
import { cleanText, LARGEST_TEXT } from "./text";
import { DEEPEST, tokensOf, TreeCheck, yamlLibrary } from "./yaml-limits";

export { yamlLibrary };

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
    const { Composer, LineCounter, Parser, isScalar } = yamlLibrary();
    const text = cleanText(source);

    const lines = new LineCounter();
    const position = (offset: number) => `line ${lines.linePos(offset).line}, column ${lines.linePos(offset).col}`;
    const refuse = (offset: number, reason: string) => new ConfirmedError(`${what}, ${position(offset)}: ${reason}`);

    function* tokens() {
        const parser = new Parser(lines.addNewLine);
        lines.addNewLine(0);
        for (const lexeme of tokensOf(text, what)) {
            yield* parser.next(lexeme);
            if (parser.stack.length > DEEPEST) throw refuse(parser.offset, `nested more than ${DEEPEST} deep`);
        }
        yield* parser.end();
    }

    const composer = new Composer({ merge: true, ...options, uniqueKeys: false });
    const trees = new TreeCheck(refuse, options.uniqueKeys !== false);
    const documents: YAML.Document.Parsed[] = [];
    for (const document of withoutStacks(() => [...composer.compose(untilError(tokens()), true, text.length)])) {
        const [error] = document.errors;
        if (error)
            throw refuse(error.pos[0], pasteMistakeIn(text) ?? error.message.replace(/(?::| token)? ".*$|: .*$/s, ""));
        trees.add(document);
        documents.push(document);
    }
    const isBlank = ({ contents }: YAML.Document.Parsed) =>
        !contents || (isScalar(contents) && contents.source === "" && contents.type === "PLAIN");
    return { documents: documents.filter((document) => !isBlank(document)), position };
}

/** A file that is no YAML at all can have an error in every character. */
function withoutStacks<T>(work: () => T): T {
    const restore = shortenStackTraces(0);
    try {
        return work();
    } finally {
        restore();
    }
}

function* untilError(tokens: Iterable<YAML.CST.Token>): Generator<YAML.CST.Token> {
    for (const token of tokens) {
        yield token;
        if (token.type === "error") return;
    }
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
