import { writeFileSync } from "node:fs";
import { ENTRY_POINTS, reportFile, reportOf } from "../public-api";

/** Writes the reports in `api/` anew, after a change of the public types that was meant. */
export async function main(): Promise<number> {
    for (const entry of ENTRY_POINTS) writeFileSync(reportFile(entry), reportOf(entry));
    return 0;
}
