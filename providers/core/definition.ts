import type { Problem } from "../util/parse";
import type * as z from "../util/zod";
import type { System } from "./system";
import type { Verdict } from "./verdict";

/** The types of one resource. A definition names them once, in an interface that extends this one. */
export interface Shape {
    /** The parsed inputs. With `naming`, the core adds the physical `name`. */
    want: object;
    /** One reading of the object. */
    seen: unknown;
    outputs: object;
    client: unknown;
    /** JSON that the resource keeps in state for itself. It is not encrypted. */
    memo: object;
    /** What one operation keeps between its readings and steps. */
    notes: object;
}

/**
 * One resource. It never sleeps or loops: the core observes, asks for a verdict, runs the write that the verdict
 * names, and observes again. `docs/adding-a-resource.md` walks through one.
 */
export interface Definition<S extends Shape = Shape> {
    /** `<system>:<Class>`. Part of the state format. */
    token: string;
    /** What messages call it: "pool". */
    noun: string;
    system: System<S["client"]>;

    /** A strict object. `field` says of each property whether it is secret and what a change does. */
    inputs: z.ZodType<Omit<S["want"], "name">>;
    /** Checks across fields. One that reads a value still unknown in preview is put off until the value is known. */
    rules?: Rule<S["want"]>[];
    /** What a change does, where that depends on the values. Each is asked on every diff, and overrides `field`. */
    changes?: Record<string, Comparison<S>>;
    /** The inputs that name other resources, by path; `*` stands for every item. The first lends its connection. */
    references?: Record<string, Reference>;
    /**
     * The inputs whose resources cannot be deleted while this object uses them. When one of those must go before its
     * replacement is made, this object is replaced with it. Any other change of them is judged as usual.
     */
    goesWith?(want: S["want"]): string[];
    /** What plain names find this resource by, where its name is not enough. Parts of `args` may be outputs. */
    knownAs?(args: Record<string, unknown>): string | undefined;
    /** Every output. One that shares its key with an input only fills that input in when it was left out. */
    outputs: Record<keyof S["outputs"], "plain" | "secret">;

    naming?: Naming;
    /** Whether the old object must go before its replacement is made. Default: unless its name is drawn at random. */
    exclusive?: boolean;
    /** Whether an object whose creation was never confirmed holds no data, so that replacing it needs no consent. */
    disposableUntilConfirmed?: boolean;
    /** Limits in milliseconds for when the user sets no `customTimeouts`. Default: five minutes each. */
    timeouts?: Partial<Timeouts>;

    /** What tells this object from all others of its kind on the server. It is Pulumi's id too, unless `id` is given. */
    key(want: S["want"]): string;
    /** Pulumi's id, where only the server can give it. It can never change. */
    id?(want: S["want"], seen: S["seen"]): string;
    /** The inputs and outputs that a key or an id holds. `get` observes with these alone. */
    locate(id: string): Partial<S["want"] & S["outputs"]>;
    /** The outputs that `locate` finds in the id. They stay known while an update is previewed. */
    outputsInId?: string[];

    /** The server's own identity for the object, which tells it from a later one of the same name. */
    uid?(seen: S["seen"]): string | undefined;
    /** Whether no two objects of any kind share a `uid`. It then tells that two resources mean one object. */
    uidIsUnique?: boolean;
    /** Whose object this is, where a mark on it says so. A `leaving` one is waited for. Otherwise state decides. */
    ownership?(want: S["want"], seen: S["seen"], attempt: Attempt<S>): "ours" | "foreign" | "leaving" | undefined;
    /** Where a create leaves word of itself. Without it, a create that was killed needs `ownership` or `adopt`. */
    intents?: Intents<S["client"], S["want"]>;
    /** Other proof that this is the server in state, asked when its identity has changed and no `uid` settles it. */
    recognisesServer?(client: S["client"], want: S["want"], attempt: Attempt<S>): Promise<boolean>;
    /** Whether others still point at a lost object. It then stays in state, and `up` restores it under its name. */
    stillNeeded?(client: S["client"], want: S["want"], attempt: Attempt<S>): Promise<boolean>;
    /** Whether a delete only forgets the object, without calling the server. */
    leftOnDelete?(want: S["want"]): boolean;

    /** Reads the object and writes nothing. `undefined` is proven absence; "could not look" throws. */
    observe(client: S["client"], want: S["want"], attempt: Attempt<S>): Promise<S["seen"] | undefined>;
    /** The next move towards `want`. Refresh asks too, and marks the resource for repair on `act` or `failed`. */
    judge(want: S["want"], seen: S["seen"] | undefined, attempt: Attempt<S>): Verdict<S["client"]>;
    /** The next move towards absence. `settled` leaves the object where it is. */
    judgeRemoval(want: S["want"], seen: S["seen"], attempt: Attempt<S>): Verdict<S["client"]>;
    /** The declared inputs that no longer hold, with their live values, as a user would write them. */
    drift(want: S["want"], seen: S["seen"], attempt: Attempt<S>): Partial<Record<keyof S["want"], unknown>>;
    describe(want: S["want"], seen: S["seen"], attempt: Attempt<S>): S["outputs"];
    /** A believable reading of the finished object, the same each time. Mocks are `describe(sample)`. */
    sample(want: S["want"], earlier: Earlier): S["seen"] | Promise<S["seen"]>;
}

/** The outputs of a resource that has been mocked already. */
export type Earlier = (token: string, id: string) => Record<string, unknown> | undefined;

/** The parsed inputs of a resource that has `naming`. */
export type Named<Inputs extends z.ZodType> = z.output<Inputs> & { name: string };

export interface Naming {
    /** Where the user declares the name. Default `name`. */
    path?: string;
    /** The name when none is declared, made from the logical one. */
    from(logicalName: string): string;
    /** Whether a dash and seven random hex digits follow it. */
    random: boolean;
}

// Written as methods so that a definition of any shape is a `Definition`.
export type Rule<Want> = { check(want: Want): Problem | undefined }["check"];
export type Comparison<S extends Shape> = {
    compare(before: S["want"], after: S["want"], stored: Stored<S>): Effect | Promise<Effect>;
}["compare"];

/** `discard` is a replacement that loses data, and needs `allowDataLoss`. */
export type Effect = "none" | "update" | "replace" | "discard" | { refuse: string };

export interface Stored<S extends Shape> {
    outputs: Partial<S["outputs"]>;
    memo: Partial<S["memo"]>;
}

export interface Reference {
    /** Tokens of the resources that a plain name here may mean. */
    to: string[];
    /** The input, such as `pool`, within which the name is unique. It is read from the reference, else from the args. */
    within?: string;
    /** What a plain name here is looked up as, among resources that have `knownAs`. Default: itself. */
    as?(name: string, args: Record<string, unknown>): string;
    /** For text that holds more than a name, such as a URL: the `name` in it, and its `within`. */
    split?(text: string): Record<string, string | undefined> | undefined;
    /** False where the other resource may live on another server. */
    lendsConnection?: boolean;
}

export interface Timeouts {
    create: number;
    update: number;
    delete: number;
}

/** Word left on the server that the resource at `address` is making the object with this key. */
export interface Intents<Client, Want> {
    find(client: Client, address: string, want: Want): Promise<string | undefined>;
    put(client: Client, address: string, want: Want, key: string): Promise<void>;
    /** Succeeds when there is none. */
    clear(client: Client, address: string, want: Want): Promise<void>;
}

export type Operation = "create" | "update" | "refresh" | "get" | "delete";

/** The writes that have succeeded in this operation. */
export interface Steps {
    has(step: string): boolean;
    count(step: string): number;
    /** Milliseconds since the step first succeeded; 0 if it has not. */
    since(step: string): number;
}

/** What a definition knows of the operation that is running. */
export interface Attempt<S extends Shape> {
    readonly operation: Operation;
    /** A hash of the resource's place in its stack, in 32 hex digits. It survives a crash. */
    readonly address: string;
    readonly logicalName: string;
    /** What state held. After a failed update these are that update's inputs: keep what must be undone in `memo`. */
    readonly before: { inputs: S["want"]; outputs: Partial<S["outputs"]> } | undefined;
    /** An earlier run began to make this object and never confirmed it. */
    readonly resumed: boolean;
    readonly done: Steps;
    /** Milliseconds since the operation began. */
    readonly elapsed: number;
    readonly memo: Partial<S["memo"]>;
    readonly notes: Partial<S["notes"]>;
    /** Aborted when time runs out. Long steps must heed it. */
    readonly signal: AbortSignal;
    /** Prints a line, at most one every few seconds. */
    progress(text: string): void;
    /** Prints a line, once per operation. */
    warn(text: string): void;
    /** Keeps a secret learnt on the way out of messages. */
    conceal(secret: string): void;
}
