/** Talos reads an unquoted YAML scalar by the type of its field: `1.10` is text in a label, `0644` a number in a mode. */
import { BOOLEANS, INTEGERS, isFreeForm, TEXT_MAPS, type Path } from "./fields";

const NULL = /^(|~|null|Null|NULL)$/;
const TRUE = /^(true|True|TRUE)$/;
const FALSE = /^(false|False|FALSE)$/;
const YES = /^(y|Y|yes|Yes|YES|on|On|ON)$/;
const NO = /^(n|N|no|No|NO|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** What Talos may take for a number, a time, a boolean or a merge key, beyond what any reader of YAML 1.2 would. */
export const MAY_NOT_BE_TEXT = /^([-+._]*\d[\w.+: -]*|y|n|yes|no|on|off|<<)$/i;

function numberIn(source: string): number | bigint | undefined {
    const digits = /^[-+.\d]/.test(source) && source.length <= 64 ? source.replaceAll("_", "") : "";
    const [, sign, whole] = INTEGER.exec(digits) ?? [];
    if (!whole) return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
    const integer = BigInt(whole.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
    return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

export function readScalar(source: string, quoted: boolean, path: Path): unknown {
    const key = path.at(-1) ?? "";
    const free = isFreeForm(path);
    if (!quoted && NULL.test(source)) return null;
    if (!free && TEXT_MAPS.has(path.at(-2) ?? "")) return source;
    if (!free && BOOLEANS.has(key) && (YES.test(source) || NO.test(source))) return YES.test(source);
    if (quoted) return source;
    if (TRUE.test(source) || FALSE.test(source)) return TRUE.test(source);
    const number = numberIn(source);
    // A number that is written back as it came reads the same to Talos, whatever the field's type.
    return number !== undefined && (free || INTEGERS.has(key) || String(number) === source) ? number : source;
}
