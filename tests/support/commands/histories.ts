import { SYSTEMS } from "../systems";
import { installAllTools, mocha } from "./test";

/**
 * Generated histories. The first argument may be a system, or `engine` for the comparison with Pulumi's engine; the
 * rest go to mocha. `HISTORIES=0.1` runs a tenth.
 */
export async function main([only = "", ...args]: string[]): Promise<number> {
    await installAllTools();
    const parts = [...SYSTEMS, "engine"].filter((part) => !only || only === part);
    const files = parts.map((part) => `tests/histories/${part}.test.ts`);
    const parallel = files.length > 1 ? ["--parallel", `--jobs=${files.length}`] : [];
    return mocha([...parallel, ...files, ...args], { HISTORIES: process.env.HISTORIES ?? "1" });
}
