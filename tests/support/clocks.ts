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
