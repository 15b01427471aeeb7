import path from "node:path";
import { ROOT } from "../paths";
import { tryRun } from "../processes";
import { labOf, SYSTEMS } from "../systems";
import { pulumiBinary } from "../tools/pulumi";

export async function installAllTools(): Promise<void> {
    await pulumiBinary();
    for (const system of SYSTEMS) await labOf(system).installTools();
}

export async function mocha(args: string[], env: Record<string, string> = {}): Promise<number> {
    const program = path.join(ROOT, "node_modules/mocha/bin/mocha.js");
    const options = { cwd: ROOT, stdio: "inherit" as const, env: { ...process.env, ...env } };
    return (await tryRun(process.execPath, [program, ...args], options)).code ?? 1;
}

export const ALL_TESTS = ["--parallel", "--jobs=3", "tests/**/*.test.ts"];

/** In the title of a test that takes too long for every run. */
export const LONG = "--fgrep=@long";

/** Lint, then the tests; the build before it has checked the types. Arguments go to mocha, and leave out the lint. */
export async function main(args: string[]): Promise<number> {
    await installAllTools();
    if (args.length > 0) return mocha(args);
    const lint = await tryRun("npm", ["run", "--silent", "lint"], { cwd: ROOT, stdio: "inherit" });
    if (lint.code !== 0) return 1;
    return mocha([...ALL_TESTS, LONG, "--invert"]);
}
