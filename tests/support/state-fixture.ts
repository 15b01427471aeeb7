/** Exported stacks in `tests/fixtures/state-N`, each beside the program that made it. */
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Stack, type StackOptions } from "./engine";
import { ROOT } from "./paths";

export interface Fixture {
    /** When it was made: certificates in it expire. */
    recordedAt: string;
    /** What the program itself reads. Connections are left out, since a preview needs none. */
    config: Record<string, string>;
    stack: { deployment: { resources: { type: string }[]; secrets_providers: { state: { salt: string } } } };
}

export const fixtureFile = (version: number, name: string) => path.join(ROOT, `tests/fixtures/state-${version}`, name);

export function readFixture(version: number): Fixture {
    return JSON.parse(readFileSync(fixtureFile(version, "stack.json"), "utf8"));
}

export function writeFixture(version: number, fixture: Fixture): void {
    writeFileSync(fixtureFile(version, "stack.json"), `${JSON.stringify(fixture, null, 1)}\n`);
}

export async function fixtureStack(version: number, options: StackOptions): Promise<Stack> {
    const stack = await Stack.create({ ...options, program: "" });
    copyFileSync(fixtureFile(version, "program.js"), path.join(stack.folder, "index.js"));
    return stack;
}
