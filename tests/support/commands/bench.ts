import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import path from "node:path";
import { missedTargets } from "../../bench/measure";
import { cleanUp } from "../cleanup";
import { ROOT } from "../paths";
import { installAllTools } from "./test";

/** Runs each `tests/bench/*.bench.ts` whose name begins with one of the arguments, or all of them. */
export async function main(names: string[]): Promise<number> {
    await installAllTools();
    console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
    const folder = path.join(ROOT, "tests/bench");
    for (const file of readdirSync(folder).filter((name) => name.endsWith(".bench.ts"))) {
        if (names.length > 0 && !names.some((name) => file.startsWith(name))) continue;
        console.log(`\n## ${file.replace(".bench.ts", "")}`);
        await require(path.join(folder, file)).bench();
        await cleanUp();
    }
    console.log(`\n${missedTargets.length} targets missed${missedTargets.map((what) => `\n- ${what}`).join("")}`);
    return 0;
}
