import assert from "node:assert/strict";
import { SEED } from "../seed";
import { live, type Lived } from "./history";
import { InProcessEngine } from "./in-process-engine";
import { realEngine } from "./real-engine";
import { historyFor, shrink, type Step } from "./steps";
import type { World } from "./world";

/** `npm run test:histories` sets it, to a factor for the full counts. */
const SCALE = Number(process.env.HISTORIES ?? 0);
const QUICK = 6;

/** Each world has a random name. */
const withoutIds = (line: string) => line.replace(/\bh-x?[\da-f]{6}/g, "h");

const told = ({ story, violation }: Lived) =>
    `${story.map((line, at) => `${at + 1}. ${line}`).join("\n")}\n=> ${violation?.rule}: ${violation?.message}`;

/** @param full How many histories a full run has, in this process and under the real engine. */
export function historySuite(
    system: string,
    makeWorld: () => Promise<World>,
    full: { inProcess: number; real: number },
): void {
    const inProcess = (steps: Step[]) => live(makeWorld, new InProcessEngine(), steps);
    const underEngine = async (steps: Step[]) => live(makeWorld, await realEngine(), steps);

    async function assertHolds(steps: Step[]): Promise<Lived> {
        const lived = await inProcess(steps);
        if (!lived.violation) return lived;
        if (process.env.UNSHRUNK) assert.fail(told(lived));
        let shortest = lived;
        const short = await shrink(steps, async (fewer) => {
            const again = await inProcess(fewer);
            return again.violation?.rule === lived.violation.rule && !!(shortest = again);
        });
        const real = await underEngine(short);
        assert.fail(
            `${told(shortest)}\n${real.violation?.rule === lived.violation.rule ? "The real engine agrees." : `But under the real engine:\n${told(real)}`}`,
        );
    }

    describe(`histories of ${system}`, function () {
        this.timeout(600_000);
        for (let at = 0; at < (SCALE ? full.inProcess * SCALE : QUICK); at++) {
            const isCompared = at < full.real * SCALE && !process.env.UNSHRUNK;
            it(`#${at} of SEED=${SEED} holds${isCompared ? ", and the real engine agrees" : ""}`, async () => {
                const steps = historyFor(`${SEED} ${system} ${at}`);
                const lived = await assertHolds(steps);
                if (!isCompared) return;
                const real = await underEngine(steps);
                assert.ok(!real.violation, `under the real engine:\n${told(real)}`);
                assert.deepEqual(lived.trace.map(withoutIds), real.trace.map(withoutIds));
            });
        }
    });
}
