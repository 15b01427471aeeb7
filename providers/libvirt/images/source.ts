/** A volume's `source`: where it is, and whether it still is what was uploaded. */
import { fileURLToPath } from "node:url";
import type { Effect } from "../../core/fields";
import { ConfirmedError } from "../../util/errors";
import { expandHome } from "../../util/text";
import { fingerprintOf, sha256Of, stampOf } from "./local-file";

/** What state keeps of an uploaded source. */
export interface Origin {
    /** Of a download, or where it was declared. */
    sha256?: string;
    /** Of a local file. */
    fingerprint?: string;
    stamp?: string;
}

export interface Sourced {
    source?: string;
    sha256?: string;
}

/** A URL to download, or the path of a local file. */
export function locateSource(source: string): URL | string {
    if (!/^[a-z][a-z0-9+.-]+:\/\//i.test(source)) return expandHome(source);
    const url = URL.canParse(source) ? new URL(source) : undefined;
    if (url?.protocol === "file:") return fileURLToPath(url);
    if (url?.protocol === "http:" || url?.protocol === "https:") return url;
    throw new ConfirmedError("must be a path, or a valid file, http or https URL");
}

/** The same content from another place is no reason to make the volume anew; nor is no longer naming a source. */
export async function compareSources(before: Sourced, after: Sourced, origin: Origin | undefined): Promise<Effect> {
    const renamed = before.source !== after.source;
    const unchanged = renamed || before.sha256 !== after.sha256 ? "update" : "none";
    if (after.source === undefined) return unchanged;
    // An adopted volume, or one that was not made from a source.
    if (!origin) return renamed ? "discard" : unchanged;

    const path = locateSource(after.source);
    const file = typeof path === "string" ? await stampOf(path) : undefined;
    if (typeof path === "string" && file) {
        // Two files can have one size and one time.
        const same = (!renamed && file.stamp === origin.stamp) || (await hasContent(path, origin));
        const verified = after.sha256 === undefined || (same && after.sha256 === origin.sha256);
        const actual = verified ? after.sha256 : await sha256Of(path);
        if (actual !== after.sha256) return { refuse: `${path} has the SHA-256 ${actual}, not the one in sha256` };
        return same ? unchanged : "discard";
    }
    if (after.sha256 !== undefined && origin.sha256 !== undefined)
        return after.sha256 === origin.sha256 ? unchanged : "discard";
    return renamed ? "discard" : unchanged;
}

async function hasContent(path: string, { fingerprint, sha256 }: Origin): Promise<boolean> {
    return fingerprint === undefined ? (await sha256Of(path)) === sha256 : (await fingerprintOf(path)) === fingerprint;
}

/** Whether two uploads are known to have had different content. */
export function differ(one: Origin, other: Origin): boolean {
    return (["sha256", "fingerprint"] as const).some((key) => one[key] && other[key] && one[key] !== other[key]);
}

/** Whether the source is a URL with a login or a signature in it. */
export function holdsCredentials(source: unknown): boolean {
    const url = typeof source === "string" && URL.canParse(source) ? new URL(source) : undefined;
    return !!url && (url.username + url.password !== "" || /token|sig|key|secret|auth|pass/i.test(url.search));
}
