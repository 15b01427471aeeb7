/** What a history needs to know of one system. Each is in `worlds/`. */
import type { Wire } from "../faults/wire";
import type { Declaration, Program } from "./program";
import type { Run, Stated } from "./runner";

/** It must never be seen in state or output. */
export const CANARY = "canary-s3cret";

/** Marked data, as the server itself shows it. */
export interface Holding {
    mark: string;
    /** The objects with any of which it may go, as `objectOf` names them. The first holds it. */
    within: string[];
    /** Someone else's, and how it looks. */
    foreign?: string;
}

/** One run, for a world to say whether the program agreed to a loss in it. */
export interface Circumstances {
    program: Program;
    before: Stated[];
    command: Run["command"];
    refreshed: boolean;
    deleted: string[];
}

/** Something that is done behind the stack's back. */
export interface OutsideAct {
    story: string;
    /** What a person would do about it, once an error matches. */
    remedy?: [RegExp, () => Promise<unknown>];
}

export interface World {
    config: Record<string, string>;
    wire: Wire;

    /** For `skippingClock`. */
    patience?: number;
    program: Program;
    /** Groups of resources that may be added. */
    extras: Program[];
    /** For each logical name as it first was, the values that its inputs may be given, by dotted path. */
    edits: Record<string, Record<string, unknown[]>>;
    /** A resource whose create always fails. */
    saboteur: Declaration;
    /** What a second stack declares. */
    rival?: Program;
    /** Each gives nothing where it does not apply. */
    outside: ((resources: Stated[], choice: number) => Promise<OutsideAct | undefined>)[];

    objectOf(resource: Stated): string;
    /** The arguments with which another logical name takes the object over. */
    adoption(resource: Stated): Record<string, unknown> | undefined;
    /** Marks each disk, claim or unit that has no mark yet, and lists all marks. */
    holdings(): Promise<Holding[]>;
    /** Consent other than Pulumi's delete or replacement. False overrules those. */
    consented?(lost: Holding, circumstances: Circumstances): boolean | undefined;
    /** Throws unless the server has the object as declared. */
    verify(resource: Stated, declaration: Declaration | undefined): Promise<void>;
    dispose(): Promise<unknown>;
}

export const pick = <Item>(items: Item[], choice: number): Item | undefined => items[choice % items.length];

/** The name that a resource first had, before `_` and a number were added by renames. */
export const stemOf = (name: string) => name.replace(/_\d+/g, "");

export const named = (resources: Stated[], stem: string) =>
    resources.findLast(({ name, pendingReplacement }) => stemOf(name) === stem && !pendingReplacement);
