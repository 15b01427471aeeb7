/** What a definition is told of the operation that is running. */
import type { Harm } from "./harm";
import type { Member } from "./roster";
import type { StackConfig } from "./system";

/** The types of one resource. A definition names them once, in an interface that extends this one. */
export interface Shape {
    /** The parsed inputs. With `naming`, the core adds the physical `name`. */
    want: object;
    /** One reading of the object. */
    seen: unknown;
    /** What `removal.observe` reads besides. */
    atRemoval: unknown;
    outputs: object;
    client: unknown;
    /** JSON that the resource keeps in state for itself. It is not encrypted. */
    memo: object;
    /** What one operation keeps between its readings and steps. */
    notes: object;
}

export type Operation = "create" | "update" | "refresh" | "get" | "delete";

/** The writes that have succeeded in this operation. */
export interface Steps {
    has(step: string): boolean;
    count(step: string): number;
    /** Milliseconds since the step first succeeded; 0 if it has not. */
    since(step: string): number;
}

export type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

/** What the pure members of a definition get. Nothing can be changed, printed or awaited through it. */
export interface View<S extends Shape> {
    /** A hash of the resource's place in its stack, in 32 hex digits. It survives a crash. */
    readonly address: string;
    readonly logicalName: string;
    /** When this run of the engine began, in milliseconds since 1970. */
    readonly runStartedAt: number;
    /** Random, and the same throughout the operation. */
    readonly nonce: string;
    /** What state held, if anything. After a failed update these are its inputs: keep what must be undone in `memo`. */
    readonly before: { readonly inputs: S["want"]; readonly outputs: Readonly<Partial<S["outputs"]>> } | undefined;
    /** An earlier run began to make this object and never confirmed it. */
    readonly resumed: boolean;
    /** A create of ours has taken effect, or may have, in this run or an earlier one, and is not confirmed. */
    readonly making: boolean;
    /** No run has confirmed an object for this resource. */
    readonly neverConfirmed: boolean;
    readonly done: Steps;
    /** Milliseconds since the operation began. */
    readonly elapsed: number;
    readonly memo: Frozen<Partial<S["memo"]>>;
    readonly notes: Readonly<Partial<S["notes"]>>;
    /** Whether the diff showed this input to change, a refresh found it amiss, or a failed run still owes it. */
    asks(input: string): boolean;
    /** Whether the core would let a write with this harm run. Ask where the part can be left alone instead. */
    allows(harm: Harm): boolean;
    /** The resources that the program has declared so far in this run. None in a destroy. */
    stack(): readonly Frozen<Member>[];
}

/** What readings and writes get. */
export interface Attempt<S extends Shape> extends Omit<
    View<S>,
    "memo" | "notes" | "runStartedAt" | "asks" | "allows" | "stack"
> {
    /** Where another reading is needed, supply it by name instead: `observeFor`, `removal.observe`. */
    readonly operation: Operation;
    readonly memo: Partial<S["memo"]>;
    readonly notes: Partial<S["notes"]>;
    /** Aborted when time runs out. Long steps must heed it. */
    readonly signal: AbortSignal;
    /** Sends the one request that brings the object into being, for a write with `createsLater`. */
    create<T>(send: () => Promise<T>): Promise<T>;
    /** The last reading gave nothing to do but wait. Only then may the next rest on a watch that has seen no change. */
    readonly isWaiting: boolean;
    /** Ends the pause before the next reading, as when a watch has seen the object change. */
    wake(): void;
    /** What `make` gives, made once for all resources of this run, whatever their server. */
    shared<T extends { close(): void }>(make: (config: StackConfig) => T): T;
    /** Prints a line, at most one every few seconds. */
    progress(text: string): void;
    /** Prints a line, once per operation. */
    warn(text: string): void;
    /** Keeps a secret learnt on the way out of messages. */
    conceal(secret: string): void;
}
