/** A guest may print its first-boot data. Masking all of that would hide the very package or command that failed. */
import type { Shape, View } from "../../core/attempt";
import { redact } from "../../util/errors";
import { isBag, stringsIn } from "../../util/values";
import { seedValues } from "./nocloud";

const SECRET_NAME = /pass(w|phrase|$)|secret|token|credential|private|key$|^content$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*-----|$)/g;
const ASSIGNMENT =
    /((?:passw(?:or)?d|passphrase|secret|token|[_-]key)["']?[ \t]*[=:][ \t]*)("[^"\n]*"|'[^'\n]*'|\S+)/gi;
const DRAWN_PASSWORDS = /('random' passwords\s+)(?:\S+:\S+\s+)+/g;

const looksRandom = (word: string) => word.length >= 8 && /\d/.test(word) && /[a-z]/i.test(word);

function secretsWithin(value: unknown): string[] {
    if (Array.isArray(value)) return value.flatMap(secretsWithin);
    if (isBag(value))
        return Object.entries(value).flatMap(([key, part]) => [
            ...(SECRET_NAME.test(key) ? secretsUnder(part) : []),
            ...secretsWithin(part),
        ]);
    if (typeof value !== "string") return [];
    const assigned = [...value.matchAll(ASSIGNMENT)].map(([, , text = ""]) => text.replace(/^["']|["']$/g, ""));
    return [...assigned, ...value.split(/[\s"'=:;,@/]+/).filter(looksRandom)];
}

/** Whole, by line, and after the colon of `user:password`. */
const secretsUnder = (part: unknown) =>
    stringsIn(typeof part === "number" ? String(part) : part)
        .flatMap((text) => [text, ...text.split("\n")])
        .flatMap((line) => [line.trim(), line.slice(line.indexOf(":") + 1).trim()]);

function secretsOf({ token, declared, marked = [] }: ReturnType<View<Shape>["stack"]>[number]): string[] {
    if (token === "libvirt:Ignition") return [...marked, ...secretsWithin(declared.content)];
    if (token !== "libvirt:CloudInitDisk") return [...marked];
    const { metaData, ...secret } = seedValues(declared);
    return [...marked, ...secretsWithin(secret)];
}

/** Masks what the program marked secret, what in its first-boot data is named or looks like a secret, and keys. */
export function masked(printed: string, view: Pick<View<Shape>, "stack">): string {
    return redact(printed.replaceAll("\r\n", "\n"), view.stack().flatMap(secretsOf))
        .replace(PRIVATE_KEY, "[secret]")
        .replace(DRAWN_PASSWORDS, "$1[secret]\n")
        .replace(ASSIGNMENT, "$1[secret]");
}
