/** What the definitions share, most of it about living in a model. */
import type { Attempt, Operation, Shape, View } from "../../core/attempt";
import type { Reference } from "../../core/definition";
import { adopt, field, type Comparison, type Effect, type Stored } from "../../core/fields";
import type { Forecast } from "../../core/forecast";
import type { Harm } from "../../core/harm";
import { act, failed, type Act, type ActOptions, type Failed } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { parseDuration, SECOND } from "../../util/time";
import type { Bag } from "../../util/values";
import * as z from "../../util/zod";
import type { Controller } from "../client/controller";
import type { ModelSession } from "../client/model";
import { connection } from "../connection";
import { isOfferUrl, modelReference, parseOfferUrl, splitModelPath, validFor } from "../notation/names";

/** How long something that is named, and may be declared later in the program, is given to appear. */
export const TIME_TO_APPEAR = 10 * SECOND;

export const commonInputs = { connection, adopt };

export const fixed = <Schema extends z.ZodType>(schema: Schema): Schema => field(schema, { onChange: "replace" });

/** Naming the same model in another way replaces nothing. */
function modelChange(
    before: { model: string },
    after: { model: string },
    stored: { memo: Partial<ModelMemo> },
): Effect {
    if (before.model === after.model) return "none";
    return stored.memo.model?.includes(after.model) ? "update" : "replace";
}

export const inModelInputs = {
    ...commonInputs,
    model: field(modelReference, { onChange: "replace", compare: modelChange }),
};

export const duration = validFor(parseDuration);

export const toModel: Reference = { to: ["juju:Model"], within: "owner", split: splitModelPath };
export const toApplication: Reference = { to: ["juju:Application"], within: "model" };
export const toUser: Reference = { to: ["juju:User"] };
export const toOffer: Reference = {
    to: ["juju:Offer"],
    within: "model",
    split(url) {
        if (!isOfferUrl(url)) return undefined;
        const { model, name } = parseOfferUrl(url);
        return { model: splitModelPath(model).name, name };
    },
};

export interface OnController extends Shape {
    client: Controller;
}

export interface InModel extends OnController {
    want: { model: string };
    memo: ModelMemo;
}

export interface ModelMemo {
    /** Every way to name the model, its UUID first. */
    model: string[];
}

/** Reads from the resource's model. Nothing if that model is gone. */
export async function observeIn<Seen>(
    client: Controller,
    want: { model: string },
    { memo, operation }: { memo: Partial<ModelMemo>; operation: Operation },
    read: (model: ModelSession) => Promise<Seen | undefined>,
): Promise<Seen | undefined> {
    // By UUID once it is known: a name can pass to a later model, or mean another after a change of user.
    const known = memo.model?.includes(want.model) ? memo.model[0] : undefined;
    const found = await client.readModel(known ?? want.model, async (model) => {
        if (!known) {
            const [entry, { user }] = await Promise.all([client.entryOf(model.uuid), client.about()]);
            const names = entry ? [`${entry.owner}/${entry.name}`, ...(entry.owner === user ? [entry.name] : [])] : [];
            memo.model = [model.uuid, ...names];
        }
        return { seen: await read(model) };
    });
    if (found || !known || operation !== "update") return found?.seen;
    // An update makes the object again, in whichever model has the name now.
    delete memo.model;
    return observeIn(client, want, { memo, operation }, read);
}

/** For an input that cannot change and that Juju fills in: stating what it chose, or ceasing to, replaces nothing. */
export function chosenOnce<Schema extends z.ZodType>(key: string, schema: Schema, onChange: "replace" | "discard") {
    const compare: Comparison<Bag, Stored<Bag>> = (before, after, { outputs }) => {
        if (before[key] === after[key]) return "none";
        return after[key] === undefined || after[key] === outputs[key] ? "update" : onChange;
    };
    return field(schema, { onChange, compare }).optional();
}

export function actIn<S extends OnController>(
    want: { model: string },
    step: string,
    run: (model: ModelSession, attempt: Attempt<S>) => Promise<unknown>,
    options?: ActOptions,
): Act<S> {
    return act<S>(step, async (client, attempt) => run(await client.model(want.model), attempt), options);
}

/** A `foresee` for a kind whose one harm depends on one input. */
export function possibleIfUnknown(input: string, harm: Harm) {
    return (_client: unknown, _want: unknown, seen: unknown, { unknown }: { unknown: string[] }): Forecast =>
        seen !== undefined && unknown.includes(input) ? { possible: [harm] } : {};
}

/** For kinds whose id comes from Juju: one made anew in an update would live on under the old id. */
export function goneInUpdate({ before }: View<Shape>): Failed | undefined {
    if (!before) return undefined;
    return failed("it was removed outside Pulumi. Run `pulumi up --refresh` to create it again");
}

/** The parts of an id like `<model>:<name>`. */
export function idParts<const Names extends string[]>(id: string, ...names: Names): Record<Names[number], string> {
    const parts = id.split(":");
    if (parts.length === names.length && parts.every(Boolean)) {
        return Object.fromEntries(names.map((name, at) => [name, parts[at]])) as Record<Names[number], string>;
    }
    throw new ConfirmedError(`"${id}" is not an id of the form ${names.map((name) => `<${name}>`).join(":")}`);
}

export const sameSet = (one: string[], other: string[]): boolean =>
    String([...new Set(one)].sort()) === String([...new Set(other)].sort());

/** The entries whose value is given. */
export function defined<T extends object>(values: T): Partial<T> {
    return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** For `identity.place`: the model by its UUID, and the parts that were read of the object. */
export function placeIn(
    kind: string,
    { model }: Partial<ModelMemo>,
    ...parts: (string | undefined)[]
): string | undefined {
    return model?.[0] && [kind, model[0], ...parts].join(" ");
}
