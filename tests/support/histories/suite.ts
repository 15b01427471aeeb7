import assert from "node:assert/strict";
import { SEED as SEED_OF_COMMIT } from "../seed";
import { live, type Lived } from "./history";
import { InProcessEngine } from "./in-process-engine";
import { realEngine } from "./real-engine";
import { historyFor, shrink, type Step } from "./steps";
import type { World } from "./world";

/** `npm run test:histories` sets it, to a factor for the full counts. */
const SCALE = Number(process.env.HISTORIES ?? 0);
const QUICK = 6;
/** The quick sample guards against regressions. A full run looks for what is new. */
const SEED = SCALE ? SEED_OF_COMMIT : (process.env.SEED ?? "1");
const LONGEST_COMPARED = 5;

/** Each world has a random name. */
const withoutIds = (line: string) => line.replace(/\bh-x?[\da-f]{6}/g, "h");

const told = ({ story, violation }: Lived) =>
    `${story.map((line, at) => `${at + 1}. ${line}`).join("\n")}\n=> ${violation?.rule}: ${violation?.message}`;

type MakeWorld = () => Promise<World>;

const inProcess = (makeWorld: MakeWorld, steps: Step[]) => live(makeWorld, new InProcessEngine(), steps);
const underEngine = async (makeWorld: MakeWorld, steps: Step[]) => live(makeWorld, await realEngine(), steps);

async function assertHolds(makeWorld: MakeWorld, steps: Step[]): Promise<Lived> {
    const lived = await inProcess(makeWorld, steps);
    if (!lived.violation) return lived;
    if (process.env.UNSHRUNK) assert.fail(told(lived));
    let shortest = lived;
    const short = await shrink(steps, async (fewer) => {
        const again = await inProcess(makeWorld, fewer);
        return again.violation?.rule === lived.violation.rule && !!(shortest = again);
    });
    const real = await underEngine(makeWorld, short);
    assert.fail(
        `${told(shortest)}\n${real.violation?.rule === lived.violation.rule ? "The real engine agrees." : `But under the real engine:\n${told(real)}`}`,
    );
}

/** @param count How many histories a full run has. */
export function historySuite(system: string, makeWorld: MakeWorld, count: number): void {
    describe(`histories of ${system}`, function () {
        this.timeout(600_000);
        for (let at = 0; at < (SCALE ? count * SCALE : QUICK); at++)
            it(`#${at} of SEED=${SEED} holds`, () => assertHolds(makeWorld, historyFor(`${SEED} ${system} ${at}`)));
    });
}

/** Only in a full run, and only short histories: each of the engine's commands takes seconds. */
export function comparisonSuite(system: string, makeWorld: MakeWorld, count: number): void {
    describe(`short histories of ${system}`, function () {
        this.timeout(600_000);
        for (let [at, left] = [0, count * SCALE]; left > 0; at++) {
            const steps = historyFor(`${SEED} ${system} compared ${at}`);
            if (steps.length > LONGEST_COMPARED) continue;
            left--;
            it(`#${at} of SEED=${SEED} holds, and the real engine agrees`, async () => {
                const [lived, real] = [await assertHolds(makeWorld, steps), await underEngine(makeWorld, steps)];
                assert.ok(!real.violation, `under the real engine:\n${told(real)}`);
                const both = `${lived.story.join("\n")}\nBut under the real engine:\n${real.story.join("\n")}`;
                assert.deepEqual(lived.trace.map(withoutIds), real.trace.map(withoutIds), both);
            });
        }
    });
}
