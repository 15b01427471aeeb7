/** The cloud-init data that stands inline in a VM's volumes. */
import { isDeepStrictEqual } from "node:util";
import type { SecretPart } from "../../core/fields";
import type { Difference } from "../../util/differences";
import { readDocuments } from "../../util/kubernetes-yaml";
import type { Bag } from "../../util/values";
import { member } from "./object";

const SOURCES = ["cloudInitNoCloud", "cloudInitConfigDrive"];
const FIELDS = ["userData", "userDataBase64", "networkData", "networkDataBase64"];

/** The first-boot data in the spec of an instance that is at this path. */
export function firstBootData(...instanceSpec: string[]): SecretPart[] {
    return SOURCES.flatMap((source) => FIELDS.map((key) => ({ path: [...instanceSpec, "volumes", "*", source, key] })));
}

/** A change of first-boot data, told by its topmost keys. Those further down may be the user's own words. */
export function changedKeys(change: Difference): Difference[] {
    const [source = "", field = ""] = change.path.slice(-2).map(String);
    if (!SOURCES.includes(source) || !FIELDS.includes(field)) return [change];
    const [from, to] = [change.from, change.to].map((data) => settingsIn(field, data));
    if (!from || !to) return [change];
    const changes = Object.keys({ ...from, ...to })
        .map((key) => ({ path: [...change.path, key], from: member(from, key), to: member(to, key) }))
        .filter((one) => !isDeepStrictEqual(one.from, one.to));
    return changes.length > 0 ? changes : [change];
}

/** Nothing for a script, whose lines could pass for keys. */
function settingsIn(field: string, data: unknown): Bag | undefined {
    if (typeof data !== "string") return undefined;
    const text = field.endsWith("Base64") ? Buffer.from(data, "base64").toString() : data;
    if (field.startsWith("user") && !/^\s*(#cloud-config\s|\{)/.test(text)) return undefined;
    try {
        const [settings = {}] = readDocuments(text, field);
        return Object.keys(settings).every((key) => /^[a-z][a-z\d_-]*$/.test(key)) ? settings : undefined;
    } catch {
        return undefined;
    }
}
