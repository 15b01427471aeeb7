/** `waitFor` and `failOn`: what users say of fields and conditions. */
import { failed, pending, settled, type Failed, type Pending, type Settled } from "../../core/verdict";
import { ConfirmedError, messageOf } from "../../util/errors";
import { keysOfPath } from "../../util/values";
import * as z from "../../util/zod";
import { conditionOf, isKind, member, quote, VIRTUAL_MACHINE, type Live } from "./object";

/** The keys in `status.addresses[0].ip` or `metadata.labels["example.com/tier"]`. */
export function parsePath(path: string): (string | number)[] {
    const keys = keysOfPath(path);
    if (!keys || path.includes("[*]")) {
        throw new ConfirmedError('is not a path like status.phase, status.addresses[0].ip or metadata.labels["a.b/c"]');
    }
    return keys;
}

const fields = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).superRefine((all, context) => {
    for (const path of Object.keys(all)) {
        try {
            parsePath(path);
        } catch (error) {
            context.addIssue({ code: "custom", path: [path], message: messageOf(error) });
        }
    }
});

export const expectations = z.strictObject({
    fields: fields.optional(),
    conditions: z.record(z.string(), z.enum(["True", "False", "Unknown"])).optional(),
});

export type Expectations = z.output<typeof expectations>;

/** Stands for any value that is not empty. */
export const ANY = "*";

function valueAt(object: Live, path: string): unknown {
    const step = (value: unknown, key: string | number): unknown =>
        Array.isArray(value) ? value[Number(key)] : member(value, String(key));
    return parsePath(path).reduce(step, object);
}

const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

function readings({ fields = {}, conditions = {} }: Expectations, object: Live) {
    const ofFields = Object.entries(fields).map(([path, wanted]) => {
        const value = valueAt(object, path);
        // Go leaves out what is false, zero or empty.
        const isEmpty = value == null || ["", "[]", "{}"].includes(asText(value));
        const met = wanted === ANY ? !isEmpty : value == null ? !wanted : asText(value) === String(wanted);
        return { met, wanted, text: `${path} is ${value == null ? "not set" : asText(value).slice(0, 200)}` };
    });
    const ofConditions = Object.entries(conditions).map(([type, wanted]) => {
        const condition = conditionOf(object, type);
        const isOld = (condition?.observedGeneration ?? Infinity) < (object.metadata.generation ?? 0);
        const state = isOld ? "from before the last change" : (condition?.status ?? "not set");
        const why = quote(condition) && ` (${quote(condition)})`;
        return { met: state === wanted, wanted, text: `the condition ${type} is ${state}${why}` };
    });
    return [...ofFields, ...ofConditions];
}

/** Whether the status speaks of the object as it is now. */
export function isStatusCurrent(object: Live): boolean {
    const { created, desiredGeneration, observedGeneration } = object.status ?? {};
    // A VM's observedGeneration is the one that its guest was started from, and neither number moves without a guest.
    const seen = isKind(object, VIRTUAL_MACHINE) ? created && desiredGeneration : observedGeneration;
    return typeof seen !== "number" || seen >= (object.metadata.generation ?? 0);
}

export const NOT_SEEN_YET = pending("its controller has not seen the last change yet");

export function judgeExpectations(
    object: Live,
    waitFor?: Expectations,
    failOn?: Expectations,
): Settled | Pending | Failed {
    if (!waitFor && !failOn) return settled();
    if (!isStatusCurrent(object)) return NOT_SEEN_YET;
    const failure = readings(failOn ?? {}, object).find(({ met }) => met);
    if (failure) {
        const message = object.status?.message;
        return failed(`failOn matched: ${failure.text}${typeof message === "string" ? ` (${message})` : ""}`);
    }
    const open = readings(waitFor ?? {}, object).filter(({ met }) => !met);
    return open.length > 0 ? pending(open.map(({ text, wanted }) => `${text}, not ${wanted}`).join("; ")) : settled();
}

/** For mocks: a status that meets what is waited for. */
export function sampleStatus({ fields = {}, conditions = {} }: Expectations = {}): Record<string, unknown> {
    type Tree = Record<string | number, unknown>;
    const put = (tree: unknown, [key, ...rest]: (string | number)[], value: unknown): unknown => {
        if (key === undefined) return value;
        const child = { [key]: put((tree as Tree | undefined)?.[key], rest, value) };
        return typeof key === "number" ? Object.assign([], tree, child) : { ...(tree as Tree), ...child };
    };
    const listed = Object.entries(conditions).map(([type, status]) => ({ type, status }));
    const object = Object.entries(fields).reduce<unknown>(
        (tree, [path, value]) => put(tree, parsePath(path), value === ANY ? "sample" : value),
        { status: listed.length > 0 ? { conditions: listed } : {} },
    );
    return member(object, "status") as Tree;
}
