import { spawnSync } from "node:child_process";
import { ROOT } from "./paths";

/** Chooses the samples of faults and of histories. It varies with the commit, so that in time every case has its turn. */
export const SEED =
    process.env.SEED ??
    (spawnSync("git", ["rev-parse", "--short=7", "HEAD"], { cwd: ROOT, encoding: "utf8" }).stdout?.trim() || "1");
