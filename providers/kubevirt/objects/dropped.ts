/**
 * Fields that were declared and no longer are. An apply removes only those that are ours alone, so what another manager
 * holds of them, as after an adoption, is first made ours.
 */
import { isDeepStrictEqual } from "node:util";
import { isBag, type Bag } from "../../util/values";
import { parseJson } from "../client/refusal";
import { isIdentifiedBy } from "./drift";
import { FIELD_MANAGER, member, type Declared, type Live, type ManagedFields } from "./object";

/** A manager's record: `f:name` for a field, `k:{…}` or `v:…` for an item of a list, and `.` for the place itself. */
type Fields = Bag;

/** One place: what was declared there, what is sent now, and our own record of it. */
interface Place {
    was: unknown;
    is: unknown;
    ours: unknown;
    path: string[];
}

/**
 * The records of all managers, with the dropped fields given to us. Nothing if no other holds any.
 *
 * @param previous What the last `up` sent. Without it, a field to which another has given a new value is left to that.
 */
export function takeDropped(live: Live, sent: Declared, previous?: Declared): ManagedFields[] | undefined {
    const entries = live.metadata.managedFields ?? [];
    const own = entries.find(({ manager, operation }) => manager === FIELD_MANAGER && operation === "Apply");
    if (!own) return undefined;
    let taken: Fields = {};
    const others = entries
        .filter((entry) => entry !== own)
        .map((entry) => {
            // A field is dropped so that an autoscaler may have it.
            if (entry.subresource) return entry;
            const parts = split(entry.fieldsV1 ?? {}, { was: previous, is: sent, ours: own.fieldsV1, path: [] });
            taken = merge(taken, parts.dropped);
            return { ...entry, fieldsV1: parts.kept };
        });
    if (isEmpty(taken)) return undefined;
    return [{ ...own, fieldsV1: merge(own.fieldsV1, taken) }, ...others.filter(({ fieldsV1 }) => !isEmpty(fieldsV1))];
}

function split(theirs: Fields, place: Place): { kept: Fields; dropped: Fields } {
    const [kept, dropped]: [Fields, Fields] = [{}, {}];
    for (const [key, fields] of Object.entries(theirs) as [string, Fields][]) {
        const below = {
            was: partAt(place.was, key),
            is: partAt(place.is, key),
            ours: member(place.ours, key),
            path: [...place.path, key],
        };
        const wasDeclared = key !== "." && (below.was !== undefined || below.ours !== undefined);
        if (!wasDeclared) kept[key] = fields;
        else if (below.is === undefined && (isEmpty(fields) || !isSharedMap(below.path))) dropped[key] = fields;
        else {
            const parts = split(fields, below);
            if (!isEmpty(parts.dropped)) dropped[key] = parts.dropped;
            if (!isEmpty(parts.kept) || isEmpty(fields)) kept[key] = parts.kept;
        }
    }
    return { kept, dropped };
}

/** Any other part goes whole, since what is left of it, such as a probe's defaults, may be invalid. */
function isSharedMap(path: string[]): boolean {
    return path.length === 1 || path.slice(-2).includes("f:metadata");
}

function partAt(value: unknown, key: string): unknown {
    if (key.startsWith("f:")) return member(value, key.slice(2));
    const identity = parseJson(key.slice(2));
    return Array.isArray(value) ? value.find((item) => isIdentifiedBy(item, identity)) : undefined;
}

const isEmpty = (fields: Fields | undefined) => isDeepStrictEqual(fields ?? {}, {});

function merge(one: unknown, other: unknown): Fields {
    const [first, second] = [one, other].map((fields) => (isBag(fields) ? fields : {})) as [Fields, Fields];
    const keys = Object.keys({ ...first, ...second });
    return Object.fromEntries(keys.map((key) => [key, merge(first[key], second[key])]));
}
