import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

export const ROOT = path.resolve(__dirname, "../..");

/** Tools live outside the checkout, so that a fresh clone finds them. */
export const CACHE = path.join(process.env.XDG_CACHE_HOME ?? path.join(homedir(), ".cache"), "pulumi-confirmed");

/** A file of outside schemas, if they lie beside the checkout. Says so when they do not. */
export function sharedData(name: string): string | undefined {
    const file = path.join(ROOT, "../shared/data", name);
    if (existsSync(file)) return file;
    console.log(`    (../shared/data/${name} is absent: the checks against it are skipped)`);
    return undefined;
}
