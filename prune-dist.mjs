// tsc leaves the output of a source that has moved. It would be packed, and would shadow a folder of its name.
import { existsSync, readdirSync, rmSync } from "node:fs";
import path from "node:path";

const OUTPUT = /\.(js|d\.ts)$/;

for (const file of readdirSync("dist", { recursive: true }))
    if (OUTPUT.test(file) && !existsSync(file.replace(OUTPUT, ".ts"))) rmSync(path.join("dist", file));
