/** Talos's strategic merge. Nothing here changes its arguments. */
import { isDeepStrictEqual } from "node:util";
import { isBag, type Bag } from "../../util/values";
import { formOf, identityOf, kindOf, pathName, problemAt } from "./documents";
import { isFreeForm, isOpenMap, KEYED_LISTS, REPLACED, REPLACED_ITEMS, type Path } from "./fields";

function isDeletion(value: unknown): value is Bag & { $patch: unknown } {
    if (!isBag(value) || !("$patch" in value)) return false;
    if (value.$patch === "delete") return true;
    throw problemAt(value, 'the only value of $patch that Talos knows is "delete"');
}

const onlyDeletes = (value: unknown): boolean => {
    const parts = isBag(value) || Array.isArray(value) ? Object.values(value) : [];
    return isDeletion(value) || (parts.length > 0 && parts.every(onlyDeletes));
};

export function mergeDocuments(config: Bag[], patch: Bag[]): Bag[] {
    const merged = new Map(config.map((document) => [identityOf(document), document]));
    for (const document of patch) {
        const identity = identityOf(document);
        if (!isDeletion(document))
            merged.set(identity, mergeObjects(merged.get(identity), document, [kindOf(document)]));
        else if (kindOf(document)) merged.delete(identity);
        else throw problemAt(document, "the main document cannot be deleted");
    }
    return [...merged.values()];
}

function mergeObjects(base: Bag | undefined, patch: Bag, path: Path): Bag {
    const merged = new Map(Object.entries(base ?? {}));
    const open = isOpenMap(path);
    for (const [key, value] of Object.entries(patch)) {
        const at = [...path, key];
        const old = merged.get(key) ?? undefined;
        if (isDeletion(value)) {
            if (!merged.delete(key) && (open || !base)) throw problemAt(value, `there is no ${pathName(at)} to delete`);
        } else if (value === null || value === "" || (value === 0 && old !== undefined)) {
            // Go cannot tell a zero value from one that was left out.
            if (open && old === undefined) merged.set(key, isFreeForm(path) ? value : "");
        } else if (old !== undefined && formOf(old) !== formOf(value) && path.at(-1) !== "extraArgs") {
            throw problemAt(patch, `${pathName(at)} is ${formOf(old)}, but the patch gives ${formOf(value)}`);
        } else {
            // Talos takes an object that is new as it is, so the items of its lists are not matched with each other.
            const keys = (base && KEYED_LISTS[at.join(".")]) ?? [];
            merged.set(key, mergeValues(old, value, at, keys));
        }
    }
    return Object.fromEntries(merged);
}

function mergeValues(base: unknown, patch: unknown, path: Path, keys: string[]): unknown {
    if (path.at(-2) === "extraArgs") return patch;
    const isReplaced = REPLACED.has(path.join(".")) && !onlyDeletes(patch);
    if (Array.isArray(patch)) return mergeLists(isReplaced ? [] : ((base ?? []) as unknown[]), patch, path, keys);
    if (!isBag(patch)) return patch;
    if (isReplaced) return Object.keys(patch).length > 0 ? patch : base;
    return mergeObjects(base as Bag | undefined, patch, path);
}

function mergeLists(base: unknown[], patch: unknown[], path: Path, keys: string[]): unknown[] {
    const merged = [...base];
    const indexBy = (key: string | undefined, item: Bag) =>
        key === undefined ? -1 : merged.findIndex((one) => isBag(one) && isDeepStrictEqual(one[key], item[key]));

    for (const item of patch.filter(isDeletion)) {
        const key = Object.keys(item).find((one) => one !== "$patch");
        const at = indexBy(key, item);
        if (at < 0) throw problemAt(item, `${pathName(path)} has no item with this ${key ?? "key"} to delete`);
        merged.splice(at, 1);
    }
    for (const item of patch.filter((one) => !isDeletion(one))) {
        if (!isBag(item)) {
            if (item !== null || isFreeForm(path)) merged.push(item);
            continue;
        }
        refuseInnerDeletions(item, path);
        const at = indexBy(
            keys.find((key) => item[key]),
            item,
        );
        if (at < 0) merged.push(mergeObjects(undefined, item, path));
        else merged[at] = REPLACED_ITEMS.has(path.join(".")) ? item : mergeObjects(merged[at] as Bag, item, path);
    }
    return merged;
}

function refuseInnerDeletions(value: unknown, path: Path): void {
    if (isDeletion(value)) throw problemAt(value, `Talos cannot delete a part of an item of ${pathName(path)}`);
    if (isBag(value) || Array.isArray(value)) for (const part of Object.values(value)) refuseInnerDeletions(part, path);
}
