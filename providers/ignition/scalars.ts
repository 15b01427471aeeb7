/** YAML scalars as Butane reads them: by the field's type, with YAML 1.1's octal numbers and booleans. */
import type * as YAML from "yaml";
import type { Field } from "./fields";

const CORE_TAG = /^tag:yaml\.org,2002:(str|int|bool|null|float|binary)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;

export function isNull({ type, tag, value }: YAML.Scalar): boolean {
    return type === "PLAIN" && (!tag || tag.endsWith(":null")) && /^(|~|null|Null|NULL)$/.test(String(value));
}

export function readScalar(node: YAML.Scalar, { kind }: Field, refuse: (reason: string) => undefined): unknown {
    const tag = node.tag === undefined ? "" : CORE_TAG.exec(node.tag)?.[1];
    if (tag === undefined) return refuse("has a YAML tag that Butane does not know. Quote text that starts with !");
    const text = String(node.value);
    if (kind === "bytes") return Buffer.from(text, tag === "binary" ? "base64" : "utf8");
    if (kind === "text") return tag === "binary" ? Buffer.from(text, "base64").toString() : text;
    const value = node.type !== "PLAIN" ? undefined : kind === "integer" ? readInteger(text) : readBoolean(text);
    const expected = kind === "integer" ? "a whole number (octal if it starts with 0)" : "true or false";
    return value ?? refuse(`must be ${expected}, without quotes`);
}

function readInteger(text: string): number | undefined {
    const [, sign, digits] = INTEGER.exec(text.replaceAll("_", "")) ?? [];
    const size = Number(digits?.replace(/^0(?=\d)/, "0o"));
    if (!Number.isSafeInteger(size)) return undefined;
    return sign === "-" ? -size : size;
}

function readBoolean(text: string): boolean | undefined {
    if (/^(true|yes|y|on)$/i.test(text)) return true;
    return /^(false|no|n|off)$/i.test(text) ? false : undefined;
}
