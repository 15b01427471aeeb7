import type { Problem } from "../util/parse";
import type { Bag } from "../util/values";
import type * as z from "../util/zod";
import type { Attempt, Shape, View } from "./attempt";
import type { Stored } from "./fields";
import type { Change, Forecast, Outlook } from "./forecast";
import type { Dependant, Timeouts } from "./placement";
import type { System } from "./system";
import type { Verdict } from "./verdict";

/**
 * One resource. It never sleeps or loops: the core observes, asks for a verdict, runs the write that the verdict
 * names, and observes again. What does not apply is left out. `docs/adding-a-resource.md` walks through one.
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
    /** Limits in milliseconds for when the user sets no `customTimeouts`. Default: five minutes each. */
    timeouts?: Partial<Timeouts>;
    identity: Identity<S>;
    recovery?: Recovery<S>;

    /** Reads the object and writes nothing. `undefined` is proven absence; "could not look" throws. */
    observe: Observe<S>;
    /** In place of `observe`, for `X.get`, which knows only what the id holds, and for a refresh. */
    observeFor?: { get?: Observe<S>; refresh?: Observe<S> };
    /** Pure. The next move towards `want`. Refresh asks too, and marks the resource for repair on `act` or `failed`. */
    judge(want: S["want"], seen: S["seen"] | undefined, view: View<S>): Verdict<S>;
    /** Pure. The declared inputs that no longer hold, with their live values, as a user would write them. */
    drift?(want: S["want"], seen: S["seen"], view: View<S>): Partial<Record<keyof S["want"], unknown>>;
    /** Pure. Where an input that `drift` names differs within, for a text that holds a whole document. */
    contrast?: { [Input in keyof S["want"]]?: (live: never, declared: never) => Change[] };
    /**
     * What a preview says besides the verdict's harm and warnings. It may ask the server, as for a dry run, and writes
     * nothing. A new object is not looked for if its name is random, not known yet, or that of the one it replaces;
     * `seen` is then undefined. In a create, reading a part of `want` that is not known yet ends the call quietly.
     */
    foresee?(
        client: S["client"],
        want: S["want"],
        seen: S["seen"] | undefined,
        outlook: Outlook<S>,
    ): Forecast | Promise<Forecast>;
    /** Pure. The outputs. */
    describe(want: S["want"], seen: S["seen"], view: View<S>): S["outputs"];
    /** Without it, a delete only forgets the object, which is then nobody's own. */
    removal?: Removal<S>;
    sdk: ForSdk<S>;
}

export type Observe<S extends Shape, Seen = S["seen"]> = {
    read(client: S["client"], want: S["want"], attempt: Attempt<S>): Promise<Seen | undefined>;
}["read"];

/** Which object is meant, and whose it is. */
export interface Identity<S extends Shape> {
    naming?: Naming;
    /** Whether the old object must go before its replacement is made. Default: unless its name is drawn at random. */
    exclusive?: boolean;
    /** What tells this object from all others of its kind on the server. It is Pulumi's id too, unless `id` is given. */
    key(want: S["want"]): string;
    /** Pulumi's id, where only the server can give it. It can never change. */
    id?(want: S["want"], seen: S["seen"]): string;
    /** The inputs and outputs that a key or an id holds. `get` observes with these alone. */
    locate(id: string): Partial<S["want"] & S["outputs"]>;
    /** The server's own identity for the object, which tells it from all others, and from a later one of its name. */
    uid?(seen: S["seen"]): string | undefined;
    /** Without a `uid`, where a `key` can be spelt in several ways: the same from what was read, as state holds it. */
    place?(want: S["want"], stored: Stored<S["outputs"], S["memo"]>): string | undefined;
    /** Whose object this is, where a mark on it says so. A `leaving` one is waited for. Otherwise state decides. */
    ownership?(want: S["want"], seen: S["seen"], view: View<S>): "ours" | "foreign" | "leaving" | undefined;
}

/** How work that was cut short, or an object that was lost, is taken up again. */
export interface Recovery<S extends Shape> {
    /** Where a create leaves word of itself, so that the next run finds what a killed one made. */
    intents: Intents<S["client"], S["want"]>;
    /** Whether others still point at a lost object. It then stays in state, and `up` restores it under its name. */
    stillNeeded?(client: S["client"], want: S["want"], view: View<S>): Promise<boolean>;
    /** Whether an object whose creation was never confirmed holds no data, so that replacing it needs no consent. */
    disposableUntilConfirmed?: boolean;
}

export interface Removal<S extends Shape> {
    /** In place of `observe`. It should need nothing but the object, since all else may be gone by now. */
    observe?: Observe<S, S["seen"] & S["atRemoval"]>;
    /** Pure. The next move towards absence. `settled` leaves the object where it is. */
    judge(want: S["want"], seen: S["seen"] & S["atRemoval"], view: View<S>): Verdict<S>;
    /** Whether the inputs ask that a delete only forget the object, without calling the server. */
    skipped?(want: S["want"]): boolean;
    /** Whether others' data may go with it. Its removal is then judged before a replacement deletes anything. */
    takesAlong?(want: S["want"]): boolean;
    /** Whether `judge` reads this logical name. An alias then shows as an update, by which state learns the new one. */
    readsName?(want: S["want"], logicalName: string, memo: Partial<S["memo"]>): boolean;
}

/** What the resource's class and its mocks need. */
export interface ForSdk<S extends Shape> {
    /**
     * Every output. One that shares its key with an input only fills that input in when it was left out. One that
     * `locate` finds "in id" stays known while an update is previewed.
     */
    outputs: Record<keyof S["outputs"], "plain" | "secret" | "in id">;
    /** The inputs that name other resources, by path; `*` stands for every item. The first lends its connection. */
    references?: Record<string, Reference<S["want"]>>;
    /** Whether some reference to this kind has `standsOn`. Its resources then wait a moment, to learn who uses them. */
    isStoodOn?: boolean;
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

export interface Reference<Want = object> {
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
    /**
     * Whether the other resource cannot be deleted while this object uses it. If that one must go before its
     * replacement is made, this object is replaced with it. Any other change of the input is judged as usual.
     */
    goesWith?(want: Want, memo: Bag): boolean;
    /**
     * Whether this object's data goes when the other is replaced, or only when that gets another name. Without this
     * one's `allowDataLoss`, the other then refuses to be replaced. Parts of `args` may be outputs.
     */
    standsOn?(args: Bag): Dependant["standsOn"] | undefined;
}

/** Word left on the server that the resource at `address` is making the object with this key. */
export interface Intents<Client, Want> {
    /** Only word from an earlier run matters, so it may miss what was put in the last second. */
    find(client: Client, address: string, want: Want): Promise<string | undefined>;
    put(client: Client, address: string, want: Want, key: string): Promise<void>;
    /** Succeeds when there is none. */
    clear(client: Client, address: string, want: Want): Promise<void>;
}
