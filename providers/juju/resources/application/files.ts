/** The local files that an application's inputs name. A new content is a change, though no input's text is. */
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Comparison, Stored } from "../../../core/fields";
import { expandHome } from "../../../util/text";
import { fileContent, isPath } from "../../charms/content";
import { readLocalCharm } from "../../charms/local";

interface Inputs {
    charm: string;
    resources: Record<string, string | number>;
}

/** What the files hold. */
export interface Files {
    charm?: { name: string; digest: string };
    /** Fingerprints, as Juju gives them, by resource. */
    resources: Record<string, string>;
}

/** What the application was last seen to have of them. */
export interface FilesMemo {
    /** Juju 3.6 packs a charm anew, so only this tells which file a revision came from. */
    localCharm?: { name: string; digest: string; revision: number };
    localResources?: Record<string, string>;
}

const fingerprintOf = async (path: string) => (await fileContent(path)).sha384.toString("base64");

/** A file that is missing may be built later in the run, or elsewhere. Whoever needs it says so. */
const isThere = (value: unknown): boolean => isPath(value) && existsSync(expandHome(value as string));

export async function readFiles({ charm, resources }: Inputs): Promise<Files> {
    const files: Files = { resources: {} };
    if (isThere(charm)) files.charm = await readLocalCharm(charm);
    for (const [name, path] of Object.entries(resources))
        if (isThere(path)) files.resources[name] = await fingerprintOf(String(path));
    return files;
}

/** Another source for a charm of the same name is a refresh. */
export const compareCharms: Comparison<Inputs, Stored<object, FilesMemo>> = async (before, after, { memo }) => {
    const file = isThere(after.charm) ? await readLocalCharm(after.charm) : undefined;
    const was = isPath(before.charm) ? memo.localCharm?.name : before.charm;
    const is = isPath(after.charm) ? file?.name : after.charm;
    if (was !== undefined && is !== undefined && was !== is) return "replace";
    return before.charm === after.charm && (!file || file.digest === memo.localCharm?.digest) ? "none" : "update";
};

export const compareResources: Comparison<Inputs, Stored<object, FilesMemo>> = async (before, after, { memo }) => {
    if (!isDeepStrictEqual(Object.entries(before.resources).sort(), Object.entries(after.resources).sort()))
        return "update";
    const { resources } = await readFiles({ charm: "", resources: after.resources });
    return Object.entries(resources).every(([name, now]) => now === memo.localResources?.[name]) ? "none" : "update";
};
