/** Constraints as the CLI takes them ("cores=2 mem=4G"), and as they travel. */
import { ConfirmedError } from "../../util/errors";
import { MiB, parseSize } from "../../util/size";
import { validFor } from "./names";
import { driftOf, entriesToSet, keysToUnset } from "./settings-map";

export type Constraints = Record<string, string | number | boolean | string[]>;

/** Juju counts in MiB, and takes a bare number as that. */
export function parseMebibytes(text: string): number {
    return Math.ceil(parseSize(/^[\d.]+$/.test(text) ? `${text}M` : text) / MiB);
}

function count(text: string): number {
    if (/^\d{1,9}$/.test(text)) return Number(text);
    throw new ConfirmedError(`"${text.slice(0, 40)}" is not a whole number`);
}

function flag(text: string): boolean {
    if (/^(true|false)$/i.test(text)) return /^t/i.test(text);
    throw new ConfirmedError(`"${text.slice(0, 40)}" is neither true nor false`);
}

const list = (text: string) => text.split(",").filter(Boolean);

const PARSERS = new Map<string, (text: string) => Constraints[string]>([
    ["allocate-public-ip", flag],
    ["arch", String],
    ["container", String],
    ["cores", count],
    ["cpu-power", count],
    ["image-id", String],
    ["instance-role", String],
    ["instance-type", String],
    ["mem", parseMebibytes],
    ["root-disk", parseMebibytes],
    ["root-disk-source", String],
    ["spaces", list],
    ["tags", list],
    ["virt-type", String],
    ["zones", list],
]);

export function parseConstraints(text: string): Constraints {
    const parsed: Constraints = {};
    // A backslash keeps a space inside a value.
    for (const word of text.split(/(?<!\\)\s/).filter(Boolean)) {
        const [, given = "", value = ""] = /^([^=]*)=(.*)$/s.exec(word) ?? [];
        const key = given === "cpu-cores" ? "cores" : given;
        const parse = PARSERS.get(key);
        if (!parse) {
            const known = [...PARSERS.keys()].join(", ");
            throw new ConfirmedError(
                `"${word.slice(0, 40)}" is not a constraint. Write key=value, with one of: ${known}`,
            );
        }
        if (key in parsed) throw new ConfirmedError(`the constraint ${key} is given twice`);
        const isNumeric = parse === count || parse === parseMebibytes;
        parsed[key] = parse(value === "" && isNumeric ? "0" : value.replaceAll("\\ ", " "));
    }
    return parsed;
}

export function formatConstraints(values: Record<string, unknown>): string {
    const unit = (key: string) => (PARSERS.get(key) === parseMebibytes ? "M" : "");
    return Object.entries(values)
        .filter(([, value]) => value != null)
        .map(([key, value]) => `${key}=${String(value).replaceAll(" ", "\\ ")}${unit(key)}`)
        .join(" ");
}

export const constraints = validFor(parseConstraints).default("");

/** What to send, since a write replaces all constraints and Juju adds some of its own. Nothing if they hold. */
export function constraintsToSet(
    text: string,
    live: Constraints,
    managed: readonly string[] | undefined,
): Constraints | undefined {
    const declared = parseConstraints(text);
    const dropped = keysToUnset(managed, declared);
    if (dropped.length === 0 && !entriesToSet(declared, live)) return undefined;
    return { ...Object.fromEntries(Object.entries(live).filter(([key]) => !dropped.includes(key))), ...declared };
}

export function constraintsDrift(text: string, live: Constraints): string | undefined {
    const drift = driftOf(parseConstraints(text), live);
    return drift && formatConstraints(drift);
}
