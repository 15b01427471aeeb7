/** Butane to Ignition: read each text, expand its shorthands, merge them all, check the result. */
import { ConfirmedError } from "../util/errors";
import { isBag } from "../util/values";
import * as z from "../util/zod";
import { checkDevices } from "./checks/devices";
import { checkFedoraCoreos } from "./checks/fedora-coreos";
import { checkNodes } from "./checks/nodes";
import { checkResources } from "./checks/resources";
import { checkDuplicates, checkRequired } from "./checks/shape";
import { checkUnits } from "./checks/units";
import type { Dialect } from "./dialect";
import type { Config } from "./fields";
import { FilesDir } from "./files-dir";
import { mergeConfigs } from "./merge";
import { readButane, type Source } from "./read";
import { Report } from "./report";
import { bootDevice } from "./sugar/boot-device";
import { embedContents } from "./sugar/embed";
import { grubUsers } from "./sugar/grub";
import { mountUnits } from "./sugar/mount-units";
import { expandTrees } from "./sugar/trees";

const butaneText = z.string({ error: "must be Butane as a string. For an Output, use fromButaneOutput" });

export const butaneOptions = z.strictObject({
    filesDir: z.string().optional(),
    strict: z.boolean().default(false),
    snippets: z.array(butaneText).default([]),
    pretty: z.boolean().default(false),
});

const butaneArguments = z.object({ text: butaneText, options: butaneOptions });

export interface Translation {
    json: string;
    warnings: string[];
}

export function translateButane(text: string, options: z.input<typeof butaneOptions> = {}): Translation {
    const parsed = butaneArguments.safeParse({ text, options });
    if (!parsed.success) {
        const problems = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
        throw new ConfirmedError(`fromButane: ${problems.join("; ")}`);
    }
    const { filesDir, strict, snippets, pretty } = parsed.data.options;
    const report = new Report(strict);
    const files = new FilesDir(filesDir, report);

    const main = readButane(text, "Butane config", report);
    const others = snippets.map((snippet, index) => readButane(snippet, `snippets[${index}]`, report, main.dialect));
    const sources = [main, ...others];
    report.settle();

    const config = sources.map((source) => expand(source, files, report)).reduce(mergeConfigs);
    report.settle();

    const { dialect } = sources.reduce((a, b) => (b.dialect.revision > a.dialect.revision ? b : a));
    check(config, dialect, report);
    const warnings = report.settle();

    const { ignition, ...sections } = config;
    const result = canonical({ ignition: { ...ignition, version: dialect.ignition }, ...sections });
    return { json: JSON.stringify(result, undefined, pretty ? 2 : undefined), warnings };
}

/** What the user wrote is merged over what the shorthands give, so that any generated field can be overridden. */
function expand({ config, dialect }: Source, files: FilesDir, report: Report): Config {
    const { bootDevice: boot = {}, grub = {}, ...written } = config;
    const { storage = {} } = written;
    embedContents(written, files, report);
    expandTrees(storage, files, report);
    checkRequired({ grub }, report);
    const generated = [
        grubUsers(grub, report),
        bootDevice(boot, dialect, report),
        mountUnits(storage, dialect, report),
    ];
    // Merging would hide them.
    for (const part of [config, ...generated]) checkDuplicates(part, report);
    return [...generated, written].reduce(mergeConfigs);
}

function check(config: Config, dialect: Dialect, report: Report): void {
    checkRequired(config, report);
    checkResources(config, dialect, report);
    checkDevices(config.storage ?? {}, dialect, report);
    checkNodes(config, dialect, report);
    checkUnits(config.systemd?.units ?? [], report);
    if (dialect.variant === "fcos") checkFedoraCoreos(config, dialect, report);
}

/** With keys in order and empty parts left out, so that only a change of meaning changes the text. */
function canonical(value: unknown): unknown {
    if (Array.isArray(value)) {
        const items = value.map(canonical).filter((item) => item !== undefined);
        return items.length > 0 ? items : undefined;
    }
    if (!isBag(value)) return value;
    const entries = Object.keys(value)
        .sort()
        .map((key) => [key, canonical(value[key])])
        .filter(([, item]) => item !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
