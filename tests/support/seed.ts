import { spawnSync } from "node:child_process";
import { ROOT } from "./paths";

/** Chooses faults and histories. Fixed, so that `npm test` runs the same cases wherever and whenever it runs. */
export const SEED = process.env.SEED ?? "1";

/** For the long suites, so that each commit tries new cases. */
export function seedOfCommit(): string {
    const { stdout } = spawnSync("git", ["rev-parse", "--short=7", "HEAD"], { cwd: ROOT, encoding: "utf8" });
    return process.env.SEED ?? (stdout?.trim() || SEED);
}
