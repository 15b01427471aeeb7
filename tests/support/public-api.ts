/** The public types of each entry point, as API Extractor reports them. */
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { readFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "./cleanup";
import { manifest } from "./package";
import { ROOT } from "./paths";

export const ENTRY_POINTS = Object.keys(manifest.exports).filter((entry) => manifest.exports[entry].types);

export const reportFile = (entry: string) => path.join(ROOT, "api", `${entry.slice(2) || "index"}.api.md`);

const typesOf = (entry: string) => path.join(ROOT, manifest.exports[entry].types);

/** One compilation serves every entry point. */
let compilerState: CompilerState | undefined;

/** The report for the package as it is built now. */
export function reportOf(entry: string): string {
    const types = typesOf(entry);
    // The extractor would repeat every system's report under the entry that only names them.
    if (entry === ".") return `\`\`\`ts\n${readFileSync(types, "utf8").replace(/\/\*.*?\*\/\n/s, "")}\`\`\`\n`;
    const folder = scratchFolder("api");
    const quiet = { default: { logLevel: "none" as never } };
    const config = ExtractorConfig.prepare({
        configObjectFullPath: undefined,
        packageJsonFullPath: path.join(ROOT, "package.json"),
        configObject: {
            projectFolder: ROOT,
            mainEntryPointFilePath: types,
            newlineKind: "lf",
            compiler: {
                overrideTsconfig: { files: [types], compilerOptions: { module: "node16", strict: true, types: [] } },
            },
            apiReport: {
                enabled: true,
                reportFileName: "entry",
                reportFolder: folder,
                reportTempFolder: folder,
                includeForgottenExports: true,
            },
            messages: {
                compilerMessageReporting: quiet,
                extractorMessageReporting: quiet,
                tsdocMessageReporting: quiet,
            },
        },
    });
    compilerState ??= CompilerState.create(config, { additionalEntryPoints: ENTRY_POINTS.map(typesOf) });
    Extractor.invoke(config, {
        compilerState,
        localBuild: true,
        messageCallback: (message) => (message.handled = true),
    });
    return readFileSync(path.join(folder, "entry.api.md"), "utf8");
}
