import { setTimeout as sleep } from "node:timers/promises";
import { ConfirmedError } from "./errors";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

export interface Clock {
    now(): number;
    sleep(milliseconds: number): Promise<void>;
}

export const realClock: Clock = { now: () => performance.now(), sleep: (milliseconds) => sleep(milliseconds) };

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** Milliseconds, from the form that Pulumi's `customTimeouts` takes: "90s", "1h30m". */
export function parseDuration(text: string): number {
    const parts = text.length <= 64 ? [...text.matchAll(PART)] : [];
    if (text !== "0" && (parts.length === 0 || parts.map(([whole]) => whole).join("") !== text)) {
        throw new ConfirmedError(`"${text.slice(0, 64)}" is not a duration. Write it like "90s", "5m" or "1h30m"`);
    }
    return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
}

export function formatDuration(milliseconds: number): string {
    if (milliseconds < 10 * SECOND) return `${Math.round(milliseconds / 100) / 10}s`;
    const seconds = Math.round(milliseconds / SECOND);
    return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ""}`;
}

/** The longest delay that a timer takes; a longer one would fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** The work's result, or the error that `onExpiry` makes once the time is up. The work itself is not stopped. */
export async function within<T>(milliseconds: number, work: Promise<T>, onExpiry: () => Error): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const expiry = new Promise<never>((_, reject) => {
        timer = setTimeout(() => reject(onExpiry()), Math.min(milliseconds, LONGEST_TIMER));
    });
    try {
        return await Promise.race([work, expiry]);
    } finally {
        clearTimeout(timer);
    }
}

/** The work's result, or the signal's reason once it is aborted. The work itself is not stopped. */
export function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
        const abort = () => reject(signal.reason as Error);
        if (signal.aborted) abort();
        signal.addEventListener("abort", abort);
        void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
}
