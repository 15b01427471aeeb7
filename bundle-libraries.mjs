// Runs after tsc. All of zod is a hundred files and sixty languages, which every program and provider would load, and
// the text decoder is an ES module, which the first releases of Node 20 cannot require.
import { buildSync } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";

for (const [file, library] of Object.entries({ zod: "zod", decoder: "@exodus/bytes" })) {
    const built = `dist/providers/util/${file}.js`;
    const { outputFiles } = buildSync({
        entryPoints: [`providers/util/${file}.ts`],
        bundle: true,
        platform: "node",
        banner: { js: `/* ${library}\n\n${readFileSync(`node_modules/${library}/LICENSE`, "utf8")}*/` },
        write: false,
    });
    // Tests build while other tests load the package.
    if (readFileSync(built, "utf8") !== outputFiles[0].text) writeFileSync(built, outputFiles[0].text);
}
