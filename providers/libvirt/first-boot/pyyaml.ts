/** YAML as cloud-init's PyYAML reads it. What the library writes well stays as it is, since those bytes are on servers. */
import type { ScalarTag } from "yaml";
import type { Bag } from "../../util/values";
import { yamlLibrary } from "../../util/yaml";

/** `no` is false, `0644` is octal, and of two equal keys the later wins. */
export const DIALECT = { version: "1.1", uniqueKeys: false } as const;

/** PyYAML refuses these, or takes them for line breaks. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Text that PyYAML would refuse, or read as something else, if it stood as the library writes it. */
const MISREAD = [
    /^(=|<<)$/,
    /^\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?$/,
    new RegExp(UNPRINTABLE.source),
];

class Verbatim {
    constructor(readonly text: string) {}
}

const VERBATIM: ScalarTag = {
    tag: "!verbatim",
    default: true,
    identify: (value) => value instanceof Verbatim,
    resolve: (text) => text,
    stringify: ({ value }) => (value as Verbatim).text,
};

function respelt(value: unknown): string | undefined {
    // A number with an exponent is text to PyYAML unless it has a point.
    if (typeof value === "number") return /^-?\de/.test(String(value)) ? String(value).replace("e", ".0e") : undefined;
    if (typeof value !== "string") return undefined;
    const hasBareTab = value.includes("\t") && !/^- ["'|>]/.test(yamlLibrary().stringify([value], DIALECT));
    if (!hasBareTab && !MISREAD.some((pattern) => pattern.test(value))) return undefined;
    return JSON.stringify(value).replace(UNPRINTABLE, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function asYaml(data: Bag): string {
    const { Document, visit } = yamlLibrary();
    const document = new Document(data, { ...DIALECT, sortMapEntries: true, customTags: [VERBATIM] });
    visit(document, {
        Scalar(_key, node) {
            const text = respelt(node.value);
            if (text !== undefined) node.value = new Verbatim(text);
        },
    });
    return document.toString({ lineWidth: 0, directives: false });
}
