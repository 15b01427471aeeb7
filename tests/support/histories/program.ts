/** A small program as data, which can be edited, and printed for either engine. */

export interface Declaration {
    name: string;
    /** "libvirt.Volume". */
    type: string;
    args: Record<string, unknown>;
    options?: {
        aliases?: { name: string }[];
        ignoreChanges?: string[];
        dependsOn?: Ref[];
        replacementTrigger?: unknown;
    };
}

export type Program = Declaration[];

/** Another resource of the program. In its place may stand one of its outputs, or its name as plain text. */
export interface Ref {
    ref: string;
    output?: string;
    plain?: string;
}

export const ref = (name: string, output?: string): Ref => ({ ref: name, output });

/** An expression, as it is written. */
export const code = (text: string) => ({ code: text });

export function refsIn(value): Ref[] {
    if (typeof value !== "object" || value === null) return [];
    return "ref" in value ? [value] : Object.values(value).flatMap(refsIn);
}

export function print(value): string {
    if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "undefined";
    if (Array.isArray(value)) return `[${value.map(print).join(", ")}]`;
    if ("code" in value) return value.code;
    if ("ref" in value) return value.plain ? print(value.plain) : [value.ref, value.output].filter(Boolean).join(".");
    const entries = Object.entries(value).filter(([, part]) => part !== undefined);
    return `{ ${entries.map(([key, part]) => `${/^\w+$/.test(key) ? key : print(key)}: ${print(part)}`).join(", ")} }`;
}

export function sourceOf(program: Program): string {
    const line = ({ name, type, args, options = {} }: Declaration) =>
        `const ${name} = new ${type}("${name}", ${print(args)}, ${print(options)});`;
    return program.map(line).join("\n");
}
