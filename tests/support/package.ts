import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "./cleanup";
import { ROOT } from "./paths";
import { run } from "./processes";

export const manifest = JSON.parse(readFileSync(path.join(ROOT, "package.json"), "utf8"));

/** The path of a tarball of the package as it is built now. */
export async function pack(): Promise<string> {
    const folder = scratchFolder("pack");
    await run("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: ROOT });
    return path.join(folder, `${manifest.name}-${manifest.version}.tgz`);
}

export const devTool = (name: string) => path.join(ROOT, "node_modules/.bin", name);

/** The code blocks of a page that are in this language. */
export function snippetsOf(page: string, language: string): string[] {
    const blocks = readFileSync(path.join(ROOT, page), "utf8").matchAll(/^ *```(\w*)\n(.*?)^ *```$/gms);
    return [...blocks].filter(([, given]) => given === language).map(([, , code]) => code);
}

/** Type-checks a folder of programs, as strictly as a user may. */
export function compile(folder: string): Promise<string> {
    const compilerOptions = {
        strict: true,
        noEmit: true,
        skipLibCheck: true,
        target: "es2022",
        module: "preserve",
        types: ["node", "mocha"],
    };
    writeFileSync(path.join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    return run(devTool("tsc"), [], { cwd: folder });
}
