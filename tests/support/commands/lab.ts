import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { atEnd } from "../cleanup";
import { labOf, SYSTEMS } from "../systems";
import { SetupError } from "../tools/cache";

/** Runs the server that the tests use for a system, until interrupted. */
export async function main([system, given, ...args]: string[]): Promise<number> {
    if (!SYSTEMS.includes(system) || !given)
        throw new SetupError(`Usage: npm run lab -- ${SYSTEMS.join("|")} DIR [options]`);
    // npm runs scripts from the package's root; paths are meant from where the user stands.
    process.chdir(process.env.INIT_CWD ?? ".");
    const folder = path.resolve(given);
    const file = path.join(folder, "lab.json");
    mkdirSync(folder, { recursive: true });
    rmSync(file, { force: true });

    const description = JSON.stringify(await labOf(system).startLab(folder, args), null, 2);
    writeFileSync(`${file}.new`, `${description}\n`);
    renameSync(`${file}.new`, file);
    atEnd(() => rmSync(file, { force: true }));
    console.log(`The ${system} lab is ready; ${file} says how to reach it. Ctrl-C stops it.`);
    return new Promise(() => setInterval(() => undefined, 60_000));
}
