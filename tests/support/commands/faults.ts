import { SYSTEMS } from "../systems";
import { installAllTools, mocha } from "./test";

/** Every fault at every request. The first argument may be a system or a token; the rest go to mocha. */
export async function main([only = "", ...args]: string[]): Promise<number> {
    await installAllTools();
    const files = SYSTEMS.filter((system) => !only || only.startsWith(system)).map(
        (system) => `tests/faults/${system}.test.ts`,
    );
    return mocha([...(files.length > 1 ? ["--parallel", `--jobs=${files.length}`] : []), ...files, ...args], {
        FAULTS: only,
    });
}
