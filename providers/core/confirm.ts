import { BusyError, ConfirmedError, messageOf, PassingError } from "../util/errors";
import { formatDuration, MINUTE, SECOND, within, type Clock } from "../util/time";
import type { Shape, Steps } from "./attempt";
import { explain, pending, type Act, type Verdict } from "./verdict";

/** Consecutive settled readings that make a confirmation. */
const STREAK = 2;
const FIRST_PAUSE = 4;
const LONGEST_PAUSE = 300;
const LONGEST_READ = MINUTE;
/** What a read or a write is given even when time is up, so that a short timeout still ends on a real answer. */
const LAST_CHANCE = SECOND;
const REPORT_AFTER = 10 * SECOND;
/** A wait speaks when its reason changes, but no more often than this. */
const REPORT_EVERY = 10 * SECOND;
/** So that a long wait with one reason does not look hung. */
const REPEAT_EVERY = 5 * MINUTE;

export class TimeoutError extends ConfirmedError {}

/** One wait for one goal. */
export interface Wait {
    /** Completes "waiting for it to …". */
    goal: string;
    timeout: number;
    /** Where the timeout is set, for the message. */
    timeoutOption?: string;
    /** Milliseconds that one reading may take. Default: a minute. */
    longestRead?: number;
    /** Consecutive settled readings that end it. Default: two. */
    streak?: number;
    clock: Clock;
    steps: StepLog;
    /** Aborted when time runs out in a write. Aborting it from outside ends the wait. */
    abort: AbortController;
    /** Milliseconds for which reads may keep failing. */
    patience(): number;
    read(): Promise<Verdict<Shape>>;
    write(act: Act<Shape>): Promise<unknown>;
    /** Takes a lock until the operation ends. False if it was held already. */
    lock(name: string): Promise<boolean>;
    /** Resolves when there is reason to read again at once. */
    woken?(): Promise<void>;
    report(text: string): void;
}

export class StepLog implements Steps {
    private readonly times = new Map<string, number[]>();

    constructor(private readonly clock: Clock) {}

    has = (step: string): boolean => this.times.has(step);
    count = (step: string): number => this.times.get(step)?.length ?? 0;
    since = (step: string): number => this.clock.now() - (this.times.get(step)?.[0] ?? this.clock.now());

    record(step: string): void {
        this.times.set(step, [...(this.times.get(step) ?? []), this.clock.now()]);
    }
}

/** Reads, and runs the writes that the verdicts name, until consecutive readings are settled. */
export function confirm(wait: Wait): Promise<void> {
    return new Confirmation(wait).run();
}

class Confirmation {
    private readonly startedAt: number;
    private deadline: number;
    private pause = FIRST_PAUSE;
    private streak = { length: 0, since: 0 };
    private failing = { total: 0, lastAt: undefined as number | undefined };
    private blindSince: number | undefined;
    private reportAt: number;
    private reported: { gist: string; at: number } | undefined;
    /** Per step: when it may be sent again, how many readings must still ask for it, and how it last failed. */
    private readonly sent = new Map<string, { notBefore: number; doubts: number; errors: number; error?: string }>();

    constructor(private readonly wait: Wait) {
        this.startedAt = this.now;
        this.deadline = this.startedAt + wait.timeout;
        this.reportAt = this.startedAt + REPORT_AFTER;
    }

    private get now(): number {
        return this.wait.clock.now();
    }

    async run(): Promise<void> {
        for (;;) {
            this.wait.abort.signal.throwIfAborted();
            const woken = this.wait.woken?.();
            const verdict = await this.read();
            if (this.isConfirmed(verdict)) return;
            this.sitOutFailure(verdict);
            // The second reading only guards against a wrong answer. What takes time to show has `holdFor`.
            if (this.streak.length === 1) continue;
            const reading = this.describe(verdict);
            if (this.now >= this.deadline)
                throw this.timeout(reading, verdict.kind === "pending" ? verdict.evidence?.() : undefined);
            if (verdict.kind === "act" && this.isDue(verdict)) await this.write(verdict);
            else await this.rest(verdict, reading, woken);
        }
    }

    private async read(): Promise<Verdict<Shape>> {
        const askedAt = this.now;
        const limit = Math.max(LAST_CHANCE, Math.min(this.wait.longestRead ?? LONGEST_READ, this.deadline - askedAt));
        try {
            const silence = () => new PassingError(`the server gave no answer in ${formatDuration(limit)}`);
            const verdict = await within(limit, this.wait.read(), silence);
            this.blindSince = undefined;
            return verdict;
        } catch (error) {
            if (!(error instanceof PassingError)) throw error;
            if (error instanceof BusyError) this.blindSince = undefined;
            const blindFor = this.now - (this.blindSince ??= askedAt);
            if (blindFor < this.wait.patience()) return pending(`could not query the server: ${messageOf(error)}`);
            throw new ConfirmedError(`could not query the server for ${formatDuration(blindFor)}: ${messageOf(error)}`);
        }
    }

    private isConfirmed(verdict: Verdict<Shape>): boolean {
        if (verdict.kind !== "settled") {
            this.streak.length = 0;
            return false;
        }
        if (this.streak.length++ === 0) {
            this.streak.since = this.now;
            this.pause = FIRST_PAUSE;
        }
        return (
            this.streak.length >= (this.wait.streak ?? STREAK) && this.now - this.streak.since >= (verdict.holdFor ?? 0)
        );
    }

    private sitOutFailure(verdict: Verdict<Shape>): void {
        const { failing } = this;
        failing.total += this.now - (failing.lastAt ?? this.now);
        failing.lastAt = verdict.kind === "failed" ? this.now : undefined;
        if (verdict.kind === "failed" && failing.total >= (verdict.grace ?? 0))
            throw new ConfirmedError(verdict.reason);
    }

    /** A write is never sent again on one reading, which may be from before the write. */
    private isDue({ step, maxRuns = 5 }: Act<Shape>): boolean {
        const sent = this.sent.get(step);
        if (sent && (sent.doubts-- > 0 || this.now < sent.notBefore)) return false;
        if (this.wait.steps.count(step) < maxRuns) return true;
        throw new ConfirmedError(
            `the server accepted the request to ${step} ${maxRuns} times, but nothing changed. ` +
                `Something else may be undoing it`,
        );
    }

    private async write(act: Act<Shape>): Promise<void> {
        const askedAt = this.now;
        if (act.lock && (await this.wait.lock(act.lock))) {
            // Waiting for a turn is not this object's slowness, and the reading is old by now.
            this.deadline += this.now - askedAt;
            return;
        }
        this.pause = FIRST_PAUSE;
        try {
            await this.bounded(act);
            this.wait.steps.record(act.step);
            this.sent.set(act.step, { notBefore: this.now + (act.repeatAfter ?? 2 * SECOND), doubts: 1, errors: 0 });
            this.failing.total = 0;
            if (act.slow) await this.wait.clock.sleep((this.pause = LONGEST_PAUSE));
        } catch (error) {
            if (error instanceof TimeoutError) throw error;
            if (!(error instanceof PassingError))
                throw new ConfirmedError(`could not ${act.step}: ${messageOf(error)}`);
            const errors = (this.sent.get(act.step)?.errors ?? 0) + 1;
            const notBefore = this.now + Math.min(2 * SECOND, 25 * 2 ** errors);
            this.sent.set(act.step, { notBefore, doubts: 1, errors, error: messageOf(error) });
        }
    }

    private async bounded(act: Act<Shape>): Promise<void> {
        const writing = this.wait.write(act);
        try {
            const overdue = () => this.timeout(`still trying to ${act.step}`);
            await within(Math.max(LAST_CHANCE, this.deadline - this.now), writing, overdue);
        } catch (error) {
            if (!(error instanceof TimeoutError)) throw error;
            this.wait.abort.abort(error);
            // Let the step clean up after itself.
            await within(LAST_CHANCE, writing, () => error).catch(() => undefined);
            throw error;
        }
    }

    private report(reading: string): void {
        // A figure that moves is no new reason, unless it is a tenth more of the whole.
        const gist = reading.replace(/(\d*)\d(\.\d+)?%|[\d.]+/g, "$1");
        const isKnown = this.reported?.gist === gist && this.now - this.reported.at < REPEAT_EVERY;
        if (this.now < this.reportAt || isKnown) return;
        this.reportAt = this.now + REPORT_EVERY;
        this.reported = { gist, at: this.now };
        // Short, because a terminal shows only the start of the line.
        this.wait.report(`waiting (${formatDuration(this.now - this.startedAt)}): ${reading}`);
    }

    private async rest(verdict: Verdict<Shape>, reading: string, woken: Promise<void> | undefined): Promise<void> {
        if (verdict.kind !== "settled") this.report(reading);
        const beat = verdict.kind === "pending" && this.pause === LONGEST_PAUSE ? verdict.beat : undefined;
        // A timer may fire a little early, which must not count as a beat missed.
        const toNextBeat = beat && beat + FIRST_PAUSE - ((this.now + FIRST_PAUSE) % beat);
        const pause = this.wait.clock.sleep(toNextBeat ?? this.pause * (0.75 + Math.random() / 2));
        await (woken ? Promise.race([pause, woken]) : pause);
        this.pause = Math.min(LONGEST_PAUSE, this.pause * 2);
    }

    private describe(verdict: Verdict<Shape>): string {
        const error = verdict.kind === "act" && this.sent.get(verdict.step)?.error;
        return error ? `${explain(verdict)}, which failed with: ${error}` : explain(verdict);
    }

    private timeout(reading: string, evidence?: string): TimeoutError {
        const { goal, timeoutOption } = this.wait;
        const next = timeoutOption ? `Fix the cause or raise ${timeoutOption}, then run` : "Fix the cause, then run";
        return new TimeoutError(
            `timed out after ${formatDuration(this.now - this.startedAt)} waiting for it to ${goal}. ` +
                `Last reading: ${reading.replace(/\.$/, "")}.${evidence ? `\n${evidence}\n` : " "}${next} the command again`,
        );
    }
}
