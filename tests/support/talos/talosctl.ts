/** The real talosctl: the oracle for configs, and the check that the simulator speaks Talos's protocol. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import { parseAllDocuments } from "yaml";
import { oncePerFile, scratchFolder } from "../cleanup";
import { run } from "../processes";
import { condaPackages } from "../tools/packages";

export const TALOSCTL_VERSION = "1.12.6";

export const installTalosctl = () => condaPackages(`talosctl=${TALOSCTL_VERSION}`);

const home = oncePerFile(async () => scratchFolder("talosctl"));
let written = 0;

/** A file for talosctl to read. */
export async function fileOf(content: string): Promise<string> {
    const file = path.join(await home(), `${++written}.yaml`);
    writeFileSync(file, content);
    return file;
}

/** Runs with no config of the user's. */
export async function talosctl(...args: string[]): Promise<string> {
    const HOME = await home();
    return run(path.join(await installTalosctl(), "bin/talosctl"), args, { cwd: HOME, env: { HOME } });
}

export const documentsOf = (text: string) => parseAllDocuments(text, { version: "1.1" }).map((one) => one.toJS());
