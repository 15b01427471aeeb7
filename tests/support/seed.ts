import { spawnSync } from "node:child_process";
import { ROOT } from "./paths";

/** Chooses the sample of faults, and a full run's histories. It varies with the commit, so that in time every case has its turn. */
export const SEED =
    process.env.SEED ??
    (spawnSync("git", ["rev-parse", "--short=7", "HEAD"], { cwd: ROOT, encoding: "utf8" }).stdout?.trim() || "1");
