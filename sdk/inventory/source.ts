/** Values as TypeScript. Users' text is quoted here and nowhere else. */
import { Call, Listed } from "../../providers/core/inventory";
import { isBag } from "../../providers/util/values";

const WIDTH = 120;
const INDENT = "    ";

/** Line breaks of any kind would end a comment, and some editors act on the marks of writing direction. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]/gu;

const escaped = (text: string) =>
    text.replace(UNSEEN, (one) =>
        one
            .split("")
            .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
            .join(""),
    );

export const quoted = (text: string): string => escaped(JSON.stringify(text));

/** A command is not wrapped, so that it can be copied. */
export function comment(text: string, isCommand = false): string {
    const lines = isCommand
        ? [escaped(text)]
        : (escaped(text).match(new RegExp(`\\S.{0,${WIDTH - 4}}(?= |$)|\\S+`, "g")) ?? []);
    return lines.map((line) => `// ${line}\n`).join("");
}

function keyOf(key: string): string {
    // Written plainly, this one would set the prototype.
    if (key === "__proto__") return `[${quoted(key)}]`;
    return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quoted(key);
}

/**
 * On one line where that fits.
 *
 * @param special Gives the source of what is no plain value.
 * @param used How much of the first line is taken.
 */
export function sourceOf(
    value: unknown,
    special: (leaf: unknown) => string | undefined,
    indent = "",
    used = 0,
): string {
    const inner = indent + INDENT;
    const group = (open: string, close: string, items: [lead: string, item: unknown][]) => {
        if (items.length === 0) return open.trim() + close.trim();
        const parts = items.map(([lead, item]) => {
            const text = sourceOf(item, special, inner, inner.length + lead.length);
            return item instanceof Listed && lead === `${text}: ` ? text : lead + text;
        });
        const line = open + parts.join(", ") + close;
        if (used + line.length < WIDTH && !line.includes("\n")) return line;
        return `${open.trim()}\n${parts.map((part) => `${inner}${part},\n`).join("")}${indent}${close.trim()}`;
    };
    const unnamed = (items: unknown[]) => items.map((item): [string, unknown] => ["", item]);
    if (value instanceof Call && value.args.length === 1)
        return `${value.callee}(${sourceOf(value.args[0], special, indent, used + value.callee.length + 2)})`;
    if (value instanceof Call) return group(`${value.callee}(`, ")", unnamed(value.args));
    if (Array.isArray(value)) return group("[", "]", unnamed(value));
    if (!isBag(value)) return special(value) ?? (typeof value === "string" ? quoted(value) : String(value));
    const given = Object.entries(value).filter(([, part]) => part !== undefined);
    return group(
        "{ ",
        " }",
        given.map(([key, part]) => [`${keyOf(key)}: `, part]),
    );
}
