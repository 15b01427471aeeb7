/**
 * Which declared fields no longer hold.
 *
 * A field holds if the cluster has what was declared, or what the cluster itself made of that when we last applied
 * it: `16Gi` for `16384Mi`, nothing for `false`, a list with defaults filled in. So no rule of any kind has to be known
 * here, and a refresh needs neither webhooks nor the right to write.
 */
import { isDeepStrictEqual } from "node:util";
import { stableHex } from "../../util/stable";
import { isBag, mapValues, type Bag } from "../../util/values";
import { parseJson } from "../client/refusal";
import { member, omit, type Declared, type Live } from "./object";

/** Says what to put in place of a declared value that differs from the live one. */
type Resolve = (fingerprint: string, declared: unknown, live: unknown) => unknown;

/** The same for equal values, whatever the order of their keys. */
export function fingerprint(value: unknown): string {
    const sorted = (_: string, part: unknown) =>
        isBag(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
    return stableHex(JSON.stringify([value], sorted), 16);
}

/** Of the keys alone: it changes when a field is no longer declared, and gives no value away. */
export function outline(declared: Declared): string {
    const blank = (value: unknown): unknown =>
        Array.isArray(value) ? value.map(blank) : isBag(value) ? mapValues(value, blank) : 0;
    return fingerprint(blank({ ...declared, metadata: omit(declared.metadata, "namespace") }));
}

/** A fingerprint for each declared value that the cluster stored in another form. */
export function rewrites(declared: Declared, stored: Live): string[] {
    const found: string[] = [];
    compare(declared, stored, (fingerprint) => found.push(fingerprint));
    return found;
}

/** What was declared, with the live value for each field that no longer holds. */
export function asItIs(declared: Declared, live: Live, accepted: readonly string[] = []): Declared {
    return compare(declared, live, (fingerprint, ours, theirs) => (accepted.includes(fingerprint) ? ours : theirs));
}

function compare(declared: Declared, live: Live, resolve: Resolve): Declared {
    /** `owned` is this place in each manager's record of fields, which shows how a list is merged. */
    function walk(ours: unknown, theirs: unknown, owned: unknown[], path: unknown[]): unknown {
        if (isDeepStrictEqual(ours, theirs)) return ours;
        if (isBag(ours) && (isBag(theirs) || Object.keys(ours).length > 0)) {
            const fields = mapValues(ours, (value, key) =>
                walk(value, member(theirs, key), below(owned, `f:${key}`), [...path, key]),
            );
            return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
        }
        const pairs = Array.isArray(ours) && Array.isArray(theirs) ? pairItems(ours, theirs, owned) : undefined;
        if (pairs) return pairs.map((pair, at) => walk(pair.ours, pair.theirs, below(owned, pair.key), [...path, at]));
        return resolve(fingerprint([path, ours, theirs]), ours, theirs);
    }
    const records = live.metadata.managedFields?.map((entry) => entry.fieldsV1) ?? [];
    return walk(declared, live, records, []) as Declared;
}

function below(records: unknown[], key: string): unknown[] {
    return records.map((record) => member(record, key)).filter((record) => record !== undefined);
}

/**
 * Finds each declared item in a list that is merged item by item, to which others may add. Nothing if the list is
 * replaced whole, or an item is missing or out of order.
 */
function pairItems(ours: unknown[], theirs: unknown[], owned: unknown[]) {
    const keys = owned.flatMap((record) => Object.keys(record as Bag)).filter((key) => /^[kv]:/.test(key));
    const identities = keys.map((key) => ({ key, identity: parseJson(key.slice(2)) }));
    const pairs = [];
    let from = 0;
    for (const item of ours) {
        const found = identities.find(({ identity }) => isIdentifiedBy(item, identity));
        const at = theirs.findIndex((other, index) => index >= from && isIdentifiedBy(other, found?.identity));
        if (!found || at < 0) return undefined;
        pairs.push({ key: found.key, ours: item, theirs: theirs[at] });
        from = at + 1;
    }
    return keys.length > 0 ? pairs : undefined;
}

/** A part of an item's key may be left to its default, as a port's protocol is. */
export function isIdentifiedBy(item: unknown, identity: unknown): boolean {
    if (!isBag(identity)) return isDeepStrictEqual(item, identity);
    return Object.entries(identity).every(([key, value]) => (member(item, key) ?? value) === value);
}
