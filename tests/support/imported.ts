/** Runs the programs that `import` and `convert` print. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { mapValues } from "../../providers/util/values";
import type { Listing } from "../../sdk/inventory";
import { projectFolder } from "./engine";
import { stackWith } from "./histories/story";
import { compile } from "./package";

export const asText = (config: object) =>
    mapValues({ ...config }, (value) => (typeof value === "string" ? value : JSON.stringify(value)));

/** As the engine in this process takes it: with the modules in scope, and the secrets at hand. */
export function asScript({ program, secrets }: Listing): string {
    const config = `{ requireSecret: (key) => pulumi.secret(${JSON.stringify(secrets)}[key]) }`;
    return program
        .replace(/^import .*$/gm, "")
        .replace(/^export /gm, "")
        .replace("new pulumi.Config()", () => config);
}

/** Brings the program up, and holds that a refresh then finds nothing to do. */
export async function adoptAll(listing: Listing, config: object) {
    const stack = await stackWith(asText(config), { patience: 200 });
    await stack.up(asScript(listing)).catch((error) => assert.fail(`${error.message}\n${listing.program}`));
    assert.deepEqual((await stack.up(undefined, { refresh: true })).steps, []);
    return stack;
}

/** With `tsc --strict`, against the built package. */
export function compileAll(programs: string[]): Promise<unknown> {
    const folder = projectFolder();
    programs.forEach((program, at) => writeFileSync(path.join(folder, `program-${at}.ts`), `${program}\nexport {};`));
    return compile(folder);
}
