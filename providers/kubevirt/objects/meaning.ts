/** What a KubeVirt or CDI spec means, whatever its spelling. */
import { isBag, mapValues } from "../../util/values";
import { member } from "./object";
import { billionths } from "./quantity";

const QUANTITY_AT = /(?:^|\.)(?:(?:requests|limits)\.[^.]+|memory\.(?:guest|maxGuest)|capacity)$/;

/** A copy in which equal quantities are spelt alike. */
export function withPlainQuantities(value: unknown, path = ""): unknown {
    if (Array.isArray(value)) return value.map((item) => withPlainQuantities(item, path));
    if (isBag(value)) return mapValues(value, (part, key) => withPlainQuantities(part, `${path}.${key}`));
    const amount = QUANTITY_AT.test(path) ? billionths(value) : undefined;
    return amount === undefined ? value : `${amount}n`;
}

/** The path of the first declared value that `live` lacks. Go leaves out what is false, zero or empty. */
export function firstMismatch(declared: unknown, live: unknown, path: string): string | undefined {
    function find(ours: unknown, theirs: unknown, at: string): string | undefined {
        if (Array.isArray(ours)) {
            const items: unknown[] = Array.isArray(theirs) ? theirs : [];
            if (items.length !== ours.length) return at;
            return ours.map((item, index) => find(item, items[index], `${at}[${index}]`)).find(Boolean);
        }
        if (!isBag(ours)) return ours === theirs || (!ours && theirs == null) ? undefined : at;
        if (!isBag(theirs)) return at;
        return Object.keys(ours)
            .map((key) => find(ours[key], member(theirs, key), `${at}.${key}`))
            .find(Boolean);
    }
    return find(withPlainQuantities(declared), withPlainQuantities(live), path);
}
