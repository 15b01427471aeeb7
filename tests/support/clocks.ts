/** A clock that never waits. */
export function fakeClock() {
    let time = 0;
    return { now: () => time, sleep: async (milliseconds: number) => void (time += milliseconds) };
}

/** Runs a hundred times as fast, to sit out a period of grace. */
export const hurried = {
    now: () => performance.now() * 100,
    sleep: () => new Promise<void>((resolve) => setTimeout(resolve, 3)),
};
/**
 * A long pause takes a moment and counts in full, so that a server gets some real time and grace periods end soon.
 *
 * @param patience The long pauses in a row after which nothing more will happen, so that time may run out.
 */
export function skippingClock(patience = Infinity) {
    const LONGEST = 12;
    let [skipped, inARow] = [0, 0];
    return {
        now: () => performance.now() + skipped,
        async sleep(milliseconds: number) {
            await new Promise((resolve) => setTimeout(resolve, Math.min(milliseconds, LONGEST)));
            inARow = milliseconds > LONGEST ? inARow + 1 : 0;
            skipped += inARow > patience ? 3_600_000 : Math.max(0, milliseconds - LONGEST);
        },
    };
}
