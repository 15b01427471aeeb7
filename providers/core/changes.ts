import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../util/parse";
import { shapeOf } from "../util/schema";
import { containsUnknown, guarded, UNKNOWN, unlessUnknown } from "../util/unknown";
import { asJson, isBag, type Bag } from "../util/values";
import type * as z from "../util/zod";
import type { Definition } from "./definition";
import { comparisonsIn, rulesOf, type Effect } from "./fields";
import { wantOf } from "./naming";
import type { Placement } from "./placement";
import type { State } from "./state";

export interface Plan {
    changes: boolean;
    replaces: string[];
    refusals: Problem[];
    /** Something is sure to change, and nothing is sure to replace the object. */
    mayOnlyUpdate: boolean;
}

/** An effect that rests on a value which is not known yet is only a guess. */
type Change = { effect: Effect; guessed: boolean };

/** The changes that the fields' own rules describe, by dotted path. */
function fieldChanges(schema: z.core.$ZodType, before: unknown, after: unknown, path: string[]): [string, Change][] {
    if (isDeepStrictEqual(asJson(before), asJson(after))) return [];
    const { onChange } = rulesOf(schema);
    const part = (value: unknown, key: string) => (isBag(value) ? value[key] : value === UNKNOWN ? value : undefined);
    const below = Object.entries(onChange ? {} : (shapeOf(schema) ?? {})).flatMap(([key, child]) =>
        fieldChanges(child, part(before, key), part(after, key), [...path, key]),
    );
    if (path.length === 0) return below;
    // An object can hold keys that its shape does not list.
    const unlisted = (value: unknown) =>
        Object.entries(isBag(value) ? value : {}).filter(([key]) => !shapeOf(schema)?.[key]);
    if (below.length > 0 && isDeepStrictEqual(unlisted(before), unlisted(after))) return below;
    return [...below, [path.join("."), { effect: onChange ?? "update", guessed: containsUnknown(after) }]];
}

async function allChanges(definition: Definition, state: State, before: Bag, after: Bag) {
    const changes = new Map(fieldChanges(definition.inputs, before, after, []));
    const stored = { outputs: state.outputs, memo: state.entry.memo ?? {} };
    for (const [property, compare] of comparisonsIn(definition.inputs)) {
        const effect = await unlessUnknown<Effect | undefined>(
            () => compare(before as never, guarded(after) as never, stored as never),
            undefined,
        );
        changes.set(property, { effect: effect ?? changes.get(property)?.effect ?? "none", guessed: !effect });
    }
    return changes;
}

/** What it takes to get from state to the declared inputs. */
export async function plan(definition: Definition, state: State, declared: Bag, placement: Placement): Promise<Plan> {
    const before = wantOf(definition, state.declared, state.outputs.name);
    const after = wantOf(definition, declared, state.outputs.name);
    const { unfinished, wasConfirmed } = state.entry;
    const isDisposable = unfinished && !wasConfirmed && definition.recovery?.disposableUntilConfirmed;
    const mayDiscard = after.allowDataLoss === true || isDisposable;
    const { logicalName, memo = {} } = state.entry;
    const hasStaleName =
        logicalName !== placement.logicalName && definition.removal?.readsName?.(before, logicalName, memo);
    const isDue =
        !!hasStaleName || !!state.entry.unsettled || !isDeepStrictEqual(state.entry.timeouts, placement.timeouts);
    const changes = [...(await allChanges(definition, state, before, after))].filter(
        ([, one]) => one.effect !== "none",
    );
    const certain = changes.flatMap(([, { effect, guessed }]) => (guessed ? [] : [effect]));
    const result: Plan = {
        changes: isDue || changes.length > 0,
        replaces: [],
        refusals: [],
        mayOnlyUpdate: (isDue || certain.length > 0) && certain.every((effect) => effect === "update"),
    };
    for (const [property, { effect, guessed }] of changes) {
        if (typeof effect === "object") {
            result.refusals.push({ property, reason: effect.refuse });
        } else if (effect === "replace") {
            result.replaces.push(property);
        } else if (effect === "discard" && mayDiscard) {
            // No data goes on a guess, unless the guess is that what the object stands on is being replaced.
            if (!guessed || definition.sdk.references?.[property]) result.replaces.push(property);
        } else if (effect === "discard" && !guessed) {
            const reason = `this change would replace the ${definition.noun} and discard its data. Undo it, or set allowDataLoss: true`;
            result.refusals.push({ property, reason });
        }
    }
    return result;
}

/** The inputs that take the object along. The engine asks by making unknown what it is about to delete. */
export function takenAlongBy(definition: Definition, state: State, declared: Bag): string[] {
    const want = wantOf(definition, state.declared, state.outputs.name);
    const inputs = Object.entries(definition.sdk.references ?? {}).flatMap(([path, reference]) =>
        reference.goesWith?.(want, state.entry.memo ?? {}) ? path.split(".", 1) : [],
    );
    return inputs.filter((input) => declared[input] === UNKNOWN);
}

/** The paths at which two sets of inputs differ, as deep as a harm's `askedBy` goes. */
export function changedInputs(before: unknown, after: unknown, path: string[] = []): string[] {
    if (isDeepStrictEqual(asJson(before), asJson(after))) return [];
    if (path.length === 2 || !isBag(before) || !isBag(after)) return [path.join(".")];
    return Object.keys({ ...before, ...after }).flatMap((key) =>
        changedInputs(before[key], after[key], [...path, key]),
    );
}
