/** The one place where users' YAML is read, so that its limits and messages are the same everywhere. */
import type * as YAML from "yaml";
import { ConfirmedError } from "./errors";
import { formatSize } from "./size";
import { cleanText, LARGEST_TEXT } from "./text";
import { checkLength, DEEPEST, TreeCheck, yamlLibrary } from "./yaml-limits";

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
    const { Composer, Lexer, LineCounter, Parser, isScalar } = yamlLibrary();
    const text = cleanText(source);
    checkLength(text, what);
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

    const composer = keepingFirstError(new Composer({ merge: true, ...options, uniqueKeys: false }));
    const trees = new TreeCheck(refuse, options.uniqueKeys !== false);
    const documents: YAML.Document.Parsed[] = [];
    for (const document of composer.compose(untilError(tokens()), true, text.length)) {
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

/** An error is costly to make, and a file that is no YAML at all can have one in every character. */
function keepingFirstError(composer: YAML.Composer): YAML.Composer {
    const inner = composer as unknown as { errors: unknown[]; onError: (...details: unknown[]) => void };
    const record = inner.onError;
    inner.onError = (source, code, message, isWarning) => {
        if (!isWarning && inner.errors.length === 0) record(source, code, message);
    };
    return composer;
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
