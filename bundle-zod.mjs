// Runs after tsc. All of zod is a hundred files and sixty languages, which every program and provider would load.
import { buildSync } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";

const built = "dist/providers/util/zod.js";
const { outputFiles } = buildSync({
    entryPoints: ["providers/util/zod.ts"],
    bundle: true,
    platform: "node",
    banner: { js: `/* zod\n\n${readFileSync("node_modules/zod/LICENSE", "utf8")}*/` },
    write: false,
});
// Tests build while other tests load the package.
if (readFileSync(built, "utf8") !== outputFiles[0].text) writeFileSync(built, outputFiles[0].text);
