import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import type * as Glob from "tinyglobby";
import { ConfirmedError } from "../../providers/util/errors";
import { expandHome } from "../../providers/util/text";

/** As `kubectl apply -f` reads a folder. */
const MANIFEST = /^[^.].*\.(ya?ml|json)$/;

const statOf = (file: string) => (existsSync(expandHome(file)) ? statSync(expandHome(file)) : undefined);

/**
 * The files that paths, folders and globs name, each once. What names none is an error, since going on would delete
 * all that it named before.
 *
 * @internal
 */
export function filesAt(patterns: string[], subject: string): string[] {
    const files = patterns.flatMap((pattern) => {
        const found = expand(pattern);
        if (found.length > 0) return found;
        const problem = statOf(pattern) ? "the folder has no .yaml, .yml or .json file" : "there is no such file";
        throw new ConfirmedError(`${subject}: "${pattern}" in files: ${problem}. Paths count from ${process.cwd()}`);
    });
    return [...new Map(files.map((file) => [path.resolve(expandHome(file)), file])).values()];
}

function expand(pattern: string): string[] {
    const stats = statOf(pattern);
    if (stats?.isDirectory()) {
        const names = readdirSync(expandHome(pattern)).filter((name) => MANIFEST.test(name));
        return names
            .sort()
            .map((name) => path.join(pattern, name))
            .filter((file) => !statOf(file)?.isDirectory());
    }
    if (stats || !pattern) return stats ? [pattern] : [];
    const { globSync } = require("tinyglobby") as typeof Glob;
    return globSync(expandHome(pattern), { expandDirectories: false }).sort();
}
