/** Logical names, variables and config keys that are valid and unique, whatever the objects are called. */
import { Keyed } from "../../providers/util/shared-read";

const RESERVED = `any arguments as async await boolean break case catch class config const continue debugger default delete do
    else enum eval export exports extends false finally for fs function global globalThis if implements import in instanceof
    interface juju kubeconfig kubevirt let libvirt module new null package private process protected public pulumi require
    return static super switch talos talosconfig this throw true try typeof undefined var void while with yield`;

/** Hands out each name once. */
export class Names {
    private readonly taken: Set<string>;

    constructor(reserved: string[] = []) {
        this.taken = new Set(reserved);
    }

    /** The first that is free, or else the last with a number. */
    take(choices: string[], joiner = ""): string {
        let name = choices.find((choice) => !this.taken.has(choice));
        for (let count = 2; name === undefined || this.taken.has(name); count++)
            name = `${choices.at(-1)}${joiner}${count}`;
        this.taken.add(name);
        return name;
    }
}

export const variableNames = (): Names => new Names(RESERVED.split(/\s+/));

export const logicalNames = (): Keyed<Names> => new Keyed(() => new Names());

/** "web-01.example" gives "web01Example". Nothing that is not ASCII stays, and a digit does not begin it. */
export function camelCase(text: string, otherwise: string): string {
    const words =
        text
            .normalize("NFKD")
            .replace(/\p{M}/gu, "")
            .match(/[A-Za-z\d]+/g) ?? [];
    const parts = (/^[A-Za-z]/.test(words[0] ?? "") ? words : [otherwise, ...words]).map((word) =>
        /[a-z]/.test(word) ? word : word.toLowerCase(),
    );
    return parts
        .map((word, at) => (at === 0 ? word.charAt(0).toLowerCase() : word.charAt(0).toUpperCase()) + word.slice(1))
        .join("");
}

/** Pulumi keeps `::` for its URNs. */
export const asLogicalName = (label: string): string =>
    label.replace(/:{2,}/g, "-").replace(/^:|:$/g, "-") || "unnamed";
