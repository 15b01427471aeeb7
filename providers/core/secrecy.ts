/** Which values may be shown to people. */
import { pathInWords, pathsOverlap, type Path } from "../util/differences";
import { redact } from "../util/errors";
import { leavesIn, valuesAt, type Bag } from "../util/values";
import type { Definition } from "./definition";
import { secretFields } from "./fields";
import type { Change } from "./forecast";
import type { Marked } from "./placement";

export const NOTHING_MARKED: Marked = { paths: [], texts: [] };

const LONGEST_VALUE = 60;

export function markedTexts({ paths, texts }: Marked, declared: Bag): string[] {
    const values = paths.flatMap((path) => leavesIn(valuesAt(declared, path.map(String))));
    return [...texts, ...values.filter((value) => typeof value === "string")];
}

/** Whether the definition keeps this part of the inputs secret, or may. */
export function isSecretField({ inputs }: Definition, path: Path): boolean {
    return secretFields(inputs).some((field) => pathsOverlap(field.path, path));
}

/** The two values of a change as text, or nothing if either is or may be a secret. */
export function valuesInWords(change: Change, marked: Marked, secrets: string[]): [string, string] | undefined {
    const leaves = leavesIn([change.from, change.to]).map(String);
    const isHidden =
        !change.isPublic ||
        marked.paths.some((path) => pathsOverlap(path, change.path)) ||
        leaves.some((leaf) => redact(leaf, secrets) !== leaf || marked.texts.some((text) => text.includes(leaf)));
    const inWords = (value: unknown) => {
        const text = JSON.stringify(value ?? undefined) ?? "nothing";
        return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
    };
    return isHidden ? undefined : [inWords(change.from), inWords(change.to)];
}

/** `memory: "1GiB" → "2GiB"`, or `password: changed`. */
export function changeInWords(change: Change, marked: Marked, secrets: string[]): string {
    const { path, from, to } = change;
    const [before, after] = valuesInWords(change, marked, secrets) ?? [];
    const values = from == null || change.hidesFrom ? after : after && `${before} → ${after}`;
    return `${pathInWords(path)}: ${to == null ? "removed" : (values ?? (from == null ? "added" : "changed"))}`;
}
