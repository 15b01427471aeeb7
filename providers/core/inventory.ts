/** Objects that exist, or that another tool's file describes, as the makings of a program. */
import { isBag, mapValues, type Bag } from "../util/values";
import type { StackConfig } from "./system";

export interface Inventory {
    resources: Listed[];
    /** For the head of the program: what was left out, and why. */
    notes: string[];
}

/** One resource. Among another's arguments it is a reference. */
export class Listed {
    /** For comments above it. */
    notes: string[] = [];
    /** Pulumi's resource options. */
    options: Bag = {};
    /** What another tool's state may know it by, among those of its token. */
    handles: string[] = [];
    /** What stands for it among another's arguments if it is left out of the program. Default: its first label. */
    plain: string;
    /** Outputs that the program exports. */
    exports: string[] = [];

    /** @param label What to call it, made unique later. */
    constructor(
        readonly token: string,
        public label: string,
        public args: Bag,
    ) {
        this.plain = label;
    }

    with(more: Partial<Pick<Listed, "label" | "notes" | "options" | "handles" | "plain" | "exports">>): this {
        return Object.assign(this, more);
    }
}

/** One output of a listed resource, and what it is now. */
export class OutputOf {
    constructor(
        readonly resource: Listed,
        readonly output: string,
        readonly plain?: string,
    ) {}
}

/** A secret. The program reads it from stack config, under a key made from the label. */
export class Withheld {
    constructor(
        readonly label: string,
        readonly value?: string,
    ) {}
}

/** A call of a function of `pulumi`, of `fs` or of a system, such as `pulumi.concat`. */
export class Call {
    readonly args: unknown[];

    constructor(
        readonly callee: string,
        ...args: unknown[]
    ) {
        this.args = args;
    }
}

/** Lists what a system has. It only reads. */
export type Lister<Scope = string[]> = (scope: Scope, reach: Reach) => Promise<Inventory>;

export interface Reach {
    config: StackConfig;
    /** The system's client, by stack config and the environment. */
    client: <Client>() => Client;
}

/** A copy with each leaf mapped, the arguments of calls included. */
export function mapParts(
    value: unknown,
    map: (leaf: unknown, path: string[]) => unknown,
    path: string[] = [],
): unknown {
    const below = (part: unknown, key: string | number) => mapParts(part, map, [...path, String(key)]);
    if (value instanceof Call) return new Call(value.callee, ...value.args.map(below));
    if (Array.isArray(value)) return value.map(below);
    return isBag(value) ? mapValues(value, below) : map(value, path);
}

const SECRET_NAME = /pass(word|wd|phrase)|secret|token|credential|(^|[-_.]|private|api|access|ssl)key$|(^|[-_.])auth$/i;
const SECRET_TEXT = /PRIVATE KEY-----|:\/\/[^/\s:@]*:[^/\s@]+@/;

/** For settings that their system does not mark: whether the name or the text looks like a secret's. */
export function looksSecret(name: string, value: unknown): value is string {
    return typeof value === "string" && value !== "" && (SECRET_NAME.test(name) || SECRET_TEXT.test(value));
}
