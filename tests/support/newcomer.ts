/** What a new user has: the current long-term Node, the newest Pulumi SDK, and a test runner of their choice. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { snippetsOf } from "./package";
import { run, tryRun } from "./processes";
import { condaPackages } from "./tools/packages";

const LONG_TERM_NODE = 24;

export const NEWEST_PEERS = ["@pulumi/pulumi@latest", "typescript@5", `@types/node@${LONG_TERM_NODE}`];

/** A PATH on which that Node comes first. */
export async function withCurrentNode(rest = process.env.PATH): Promise<string> {
    return [path.join(await condaPackages(`nodejs=${LONG_TERM_NODE}`), "bin"), rest].join(path.delimiter);
}

const RUNNERS = {
    mocha: ["mocha", "--require=tsx/cjs", "--timeout=60000", "site.test.ts"],
    jest: ["jest", "--preset=ts-jest", "--testTimeout=60000"],
    vitest: ["vitest", "run", "--globals", "--testTimeout=60000"],
};

/** Runs the tests of the manual's page on testing under each runner, in a project that has the package. */
export async function runManualsTests(cwd: string): Promise<string[]> {
    const options = { cwd, env: { ...process.env, PATH: await withCurrentNode(), NO_COLOR: "1" } };
    await run(
        "npm",
        ["install", "--ignore-scripts", "mocha", "tsx", "jest", "ts-jest", "@types/jest", "vitest"],
        options,
    );
    writeFileSync(path.join(cwd, "site.test.ts"), snippetsOf("docs/testing.md", "ts").join("\n"));
    const compilerOptions = {
        strict: true,
        target: "es2022",
        module: "commonjs",
        esModuleInterop: true,
        skipLibCheck: true,
    };
    writeFileSync(path.join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    for (const command of Object.values(RUNNERS)) {
        const { code, output } = await tryRun("npx", ["--no", "--", ...command], options);
        assert.ok(code === 0 && /\b3 pass/.test(output), output);
    }
    return Object.keys(RUNNERS);
}
