import fc from "fast-check";
import { stableHex } from "../../../providers/util/stable";

/** What a step is done to is chosen by number once its turn comes, so that any step can be left out of a history. */
export interface Step {
    kind: string;
    choices: number[];
}

const CHANGES = {
    set: 9,
    add: 2,
    remove: 1,
    respell: 1,
    ignore: 1,
    alias: 1,
    adopt: 3,
    rename: 1,
    undo: 1,
    outside: 7,
    rival: 1,
};
const RUNS = {
    up: 9,
    "up --refresh": 3,
    refresh: 1,
    "--target": 1,
    "--replace": 1,
    "--continue-on-error": 2,
    sabotage: 2,
    kill: 2,
    destroy: 1,
};

const stepOf = (weights: Record<string, number>) =>
    fc.record({
        kind: fc.oneof(...Object.entries(weights).map(([kind, weight]) => ({ weight, arbitrary: fc.constant(kind) }))),
        choices: fc.array(fc.nat(9999), { minLength: 2, maxLength: 2 }),
    });

/** One to three changes, then a run. */
const round = fc
    .tuple(fc.array(stepOf(CHANGES), { minLength: 1, maxLength: 3 }), stepOf(RUNS))
    .map((parts) => parts.flat());

const history = fc
    .array(round, { minLength: 2, maxLength: 4 })
    .map((rounds) => rounds.flat())
    .filter(({ length }) => length >= 5 && length <= 15);

export function historyFor(seed: string): Step[] {
    return fc.sample(history, { seed: parseInt(stableHex(seed, 7), 16), numRuns: 1, unbiased: true })[0];
}

/** Leaves out each step without which it still fails. */
export async function shrink(steps: Step[], stillFails: (steps: Step[]) => Promise<boolean>): Promise<Step[]> {
    for (let at = steps.length - 1; at >= 0; at--) {
        if (await stillFails(steps.toSpliced(at, 1))) steps = steps.toSpliced(at, 1);
    }
    return steps;
}
