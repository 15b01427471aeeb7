/** OpenSSH's client configuration: which options apply to a host. */
import { readdirSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import path from "node:path";
import { ConfirmedError } from "../../../../util/errors";
import { expandHome } from "../../../../util/text";
import { readSshFile } from "./files";
import { matchesList, matchesPattern } from "./patterns";

const SYSTEM_CONFIG = "/etc/ssh/ssh_config";
const MOST_FILES = 1000;
const DEEPEST_INCLUDE = 16;
/** Their value is a command line, which a shell splits. */
const COMMANDS = /^(proxy|local|remote|knownhosts)command$/;

export interface Option {
    words: string[];
    /** "/etc/ssh/ssh_config, line 3". */
    origin: string;
}

/** By keyword, in lower case. */
export type Options = Map<string, Option>;

export function localUser(): string {
    try {
        return userInfo().username;
    } catch {
        // Containers often run as a uid that has no account.
        return process.env.USER ?? process.env.LOGNAME ?? "";
    }
}

/** The first value found for an option holds. With `file`, only that is read, as by `ssh -F`. */
export function optionsFor(alias: string, user: string | undefined, file?: string): Options {
    const search = new Search(alias, user);
    const userFolder = path.join(homedir(), ".ssh");
    const readAll = () => {
        search.read(file ?? path.join(userFolder, "config"), userFolder);
        if (file === undefined) search.read(SYSTEM_CONFIG, path.dirname(SYSTEM_CONFIG));
    };
    readAll();
    if (search.beginFinalPass()) readAll();
    return search.options;
}

export function hostNameIn(options: Options, alias: string): string {
    const name = options.get("hostname")?.words[0] ?? "%h";
    return name.replace(/%[h%]/g, (token) => (token === "%h" ? alias : "%"));
}

class Search {
    readonly options: Options = new Map();
    private wantsFinalPass = false;
    /** What `Host` lines are matched against in the final pass. */
    private finalName: string | undefined;
    private filesRead = 0;

    constructor(
        private readonly alias: string,
        private readonly user: string | undefined,
    ) {}

    beginFinalPass(): boolean {
        this.finalName = hostNameIn(this.options, this.alias);
        return this.wantsFinalPass;
    }

    /** `folder` is where relative includes start. */
    read(file: string, folder: string, depth = 0): void {
        if (depth > DEEPEST_INCLUDE || ++this.filesRead > MOST_FILES) {
            throw new ConfirmedError(`${file}: too many files are included. Does one include itself?`);
        }
        let applies = true;
        for (const [index, line] of (readSshFile(file) ?? "").split("\n").entries()) {
            const origin = `${file}, line ${index + 1}`;
            const [keyword, ...words] = parseLine(line.trim(), origin);
            if (keyword === "host") applies = matchesList(words, this.finalName ?? this.alias);
            else if (keyword === "match") applies = this.matches(words, origin);
            else if (!keyword || !applies) continue;
            else if (keyword !== "include") this.set(keyword, { words, origin });
            else for (const included of filesMatching(words, folder)) this.read(included, folder, depth + 1);
        }
    }

    private set(keyword: string, option: Option): void {
        const first = this.options.get(keyword);
        const isProxy = (name: string) => name === "proxyjump" || name === "proxycommand";
        if (isProxy(keyword) && [...this.options.keys()].some(isProxy)) return;
        if (!first) this.options.set(keyword, option);
        else if (keyword === "identityfile") first.words = [...new Set([...first.words, ...option.words])];
    }

    private matches(words: string[], origin: string): boolean {
        const subjects = new Map([
            ["host", hostNameIn(this.options, this.alias)],
            ["originalhost", this.alias],
            ["user", this.user ?? this.options.get("user")?.words[0] ?? localUser()],
            ["localuser", localUser()],
        ]);
        const rest = words.flatMap((word) => /^(!?[a-z]+)=(.*)$/i.exec(word)?.slice(1) ?? word);
        let result = true;
        for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
            const isNegated = word.startsWith("!");
            const criterion = word.slice(Number(isNegated)).toLowerCase();
            let holds: boolean;
            if (criterion === "all") holds = true;
            else if (criterion === "final" || criterion === "canonical") {
                this.wantsFinalPass ||= criterion === "final";
                holds = this.finalName !== undefined;
            } else {
                const [patterns, subject] = [rest.shift(), subjects.get(criterion)];
                if (patterns === undefined) throw new ConfirmedError(`${origin}: Match ${criterion} needs a value`);
                // A block that depends on `exec` or the like never applies, negated or not.
                holds = subject === undefined ? isNegated : matchesList(patterns.split(","), subject);
            }
            result &&= holds !== isNegated;
        }
        return result;
    }
}

/** The keyword and its arguments; nothing for a blank line or a comment. */
function parseLine(line: string, origin: string): string[] {
    if (!line || line.startsWith("#")) return [];
    const [start, written] = /^([a-z\d]+)(?:\s*=\s*|\s+|$)/i.exec(line) ?? [];
    if (!start || !written) throw new ConfirmedError(`${origin}: expected a keyword and its value, as in "Port 22"`);
    const [keyword, rest] = [written.toLowerCase(), line.slice(start.length)];
    const words = rest && COMMANDS.test(keyword) ? [rest] : splitWords(rest, origin);
    if (words.length === 0) throw new ConfirmedError(`${origin}: ${written} needs a value`);
    return [keyword, ...words];
}

function splitWords(text: string, origin: string): string[] {
    const words: string[] = [];
    let word: string | undefined;
    let quote: string | undefined;
    for (let at = 0; at < text.length; at++) {
        const [char, next] = [text.charAt(at), text.charAt(at + 1)];
        if (!quote && /\s/.test(char)) {
            if (word !== undefined) words.push(word);
            word = undefined;
            continue;
        }
        if (word === undefined && char === "#") break;
        word ??= "";
        if (char === "\\" && (/["'\\]/.test(next) || (next === " " && !quote))) word += text.charAt(++at);
        else if (char === quote) quote = undefined;
        else if (!quote && /["']/.test(char)) quote = char;
        else word += char;
    }
    if (quote) throw new ConfirmedError(`${origin}: a quote is not closed`);
    return word === undefined ? words : [...words, word];
}

function filesMatching(patterns: string[], folder: string): string[] {
    return patterns.flatMap((pattern) => glob(path.resolve(folder, expandHome(pattern))));
}

function glob(pattern: string): string[] {
    if (!/[*?]/.test(pattern)) return [pattern];
    const last = path.basename(pattern);
    const isWanted = (name: string) => matchesPattern(last, name) && (!name.startsWith(".") || last.startsWith("."));
    return glob(path.dirname(pattern)).flatMap((folder) =>
        namesIn(folder)
            .filter(isWanted)
            .map((name) => path.join(folder, name)),
    );
}

function namesIn(folder: string): string[] {
    try {
        return readdirSync(folder).sort();
    } catch {
        return [];
    }
}
