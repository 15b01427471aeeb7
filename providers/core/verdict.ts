import type { Attempt, Frozen, Shape, View } from "./attempt";
import type { Harm } from "./harm";

/** What a definition makes of one reading. */
export type Verdict<S extends Shape> = (Settled | Pending | Failed | Act<S>) & Asides<S>;

/** What the core does with any verdict, so that the definition itself changes and prints nothing. */
export interface Asides<S extends Shape> {
    /** Laid over `memo`. */
    remember?: Frozen<Partial<S["memo"]>>;
    /** Each is printed once per operation. */
    warnings?: string[];
    /** The harm of writes that are to follow, so that a refusal comes before the first write. */
    ahead?: Harm[];
}

export interface Settled {
    kind: "settled";
    /** Milliseconds for which the readings must stay settled, for results that can be undone a moment later. */
    holdFor?: number;
}

export interface Pending {
    kind: "pending";
    reason: string;
    /** Lines for a timeout's message, such as a log's last ones. Progress lines go without them. */
    evidence?(): string;
    /** Milliseconds between readings, on a beat that all such waits share, so that many cost one waking. */
    beat?: number;
}

export interface Failed {
    kind: "failed";
    reason: string;
    /** Milliseconds of failed readings to sit out, for faults that the server keeps retrying. They add up. */
    grace?: number;
}

export interface Act<S extends Shape> extends ActOptions {
    kind: "act";
    /** What the write does, as an order ("start the pool"). It is shown to people and is the key in `done`. */
    step: string;
    run(client: S["client"], attempt: Attempt<S>): Promise<unknown>;
}

export interface ActOptions {
    /** Left out where the write neither loses nor interrupts anything. */
    harm?: Harm;
    /**
     * A write to an absent object counts as its create, and what is there afterwards as ours. This one only prepares
     * that, or sends it by `attempt.create` once it has.
     */
    createsLater?: boolean;
    /** It writes nothing but our own mark, so an exact adoption may run it. */
    marksOnly?: boolean;
    /** A lock to take first and keep until the operation ends. The object is read again once the lock is held. */
    lock?: string;
    /** Milliseconds to give the write to show before it is sent again. Default 2000. */
    repeatAfter?: number;
    /** The write never shows at once, like an install. Readings then come at their slowest pace from the first. */
    slow?: boolean;
    /** How often the write may succeed without effect before the operation fails. Default 5. */
    maxRuns?: number;
    /** A refresh does not ask for this write, but keeps it open where a failed update still owes it. */
    noRepair?: boolean;
}

export const settled = (options: Pick<Settled, "holdFor"> = {}): Settled => ({ kind: "settled", ...options });

export const pending = (reason: string, options: Pick<Pending, "evidence" | "beat"> = {}): Pending => ({
    kind: "pending",
    reason,
    ...options,
});

export const failed = (reason: string, options: Pick<Failed, "grace"> = {}): Failed => ({
    kind: "failed",
    reason,
    ...options,
});

export const act = <S extends Shape>(step: string, run: Act<S>["run"], options: ActOptions = {}): Act<S> => ({
    kind: "act",
    step,
    run,
    ...options,
});

export function remembering<S extends Shape>(memo: NoInfer<Asides<S>["remember"]>, verdict: Verdict<S>): Verdict<S> {
    return { ...verdict, remember: { ...memo, ...verdict.remember } as Asides<S>["remember"] };
}

/** The verdict, with the warning if there is one. */
export function warning<S extends Shape>(text: string | false | undefined, verdict: Verdict<S>): Verdict<S> {
    return text ? { ...verdict, warnings: [text, ...(verdict.warnings ?? [])] } : verdict;
}

export function harmsOf(verdict: Verdict<Shape>): Harm[] {
    return [...(verdict.kind === "act" && verdict.harm ? [verdict.harm] : []), ...(verdict.ahead ?? [])];
}

/** A warning if the verdict's write undoes what was done behind Pulumi's back, at a cost that nothing asked for. */
export function unaskedFor(verdict: Verdict<Shape>, view: View<Shape>): string | undefined {
    const harm = harmsOf(verdict).find((one) => !view.allows(one) && !one.askedBy?.some((input) => view.asks(input)));
    if (!harm || !view.before) return undefined;
    return `it is left as it was found, since the diff did not show that the update would ${harm.what}. \`pulumi up --refresh\` does`;
}

/** The verdict in words, for progress lines and timeouts. */
export function explain(verdict: Verdict<Shape>): string {
    if (verdict.kind === "settled") return "it is as declared, and must stay so a little longer to be confirmed";
    return verdict.kind === "act" ? `still has to ${verdict.step}` : verdict.reason;
}
