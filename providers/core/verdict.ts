/** What a definition makes of one reading. */
export type Verdict<Client> = Settled | Pending | Failed | Act<Client>;

export interface Settled {
    kind: "settled";
    /** Milliseconds for which the readings must stay settled, for results that can be undone a moment later. */
    holdFor?: number;
}

export interface Pending {
    kind: "pending";
    reason: string;
}

export interface Failed {
    kind: "failed";
    reason: string;
    /** Milliseconds of failed readings to sit out, for faults that the server keeps retrying. They add up. */
    grace?: number;
}

export interface Act<Client> extends ActOptions {
    kind: "act";
    /** What the write does, as an order ("start the pool"). It is shown to people and is the key in `done`. */
    step: string;
    run(client: Client): Promise<unknown>;
}

export interface ActOptions {
    /** A lock to take first and keep until the operation ends. The object is read again once the lock is held. */
    lock?: string;
    /** Milliseconds to give the write to show before it is sent again. Default 2000. */
    repeatAfter?: number;
    /** The write never shows at once, like an install. Readings then come at their slowest pace from the first. */
    slow?: boolean;
    /** How often the write may succeed without effect before the operation fails. Default 5. */
    maxRuns?: number;
}

export const settled = (options: Pick<Settled, "holdFor"> = {}): Settled => ({ kind: "settled", ...options });

export const pending = (reason: string): Pending => ({ kind: "pending", reason });

export const failed = (reason: string, options: Pick<Failed, "grace"> = {}): Failed => ({
    kind: "failed",
    reason,
    ...options,
});

export const act = <Client>(step: string, run: Act<Client>["run"], options: ActOptions = {}): Act<Client> => ({
    kind: "act",
    step,
    run,
    ...options,
});

/** The verdict in words, for progress lines and timeouts. */
export function explain(verdict: Verdict<never>): string {
    if (verdict.kind === "settled") return "as wanted, but not yet for long enough";
    return verdict.kind === "act" ? `still has to ${verdict.step}` : verdict.reason;
}
