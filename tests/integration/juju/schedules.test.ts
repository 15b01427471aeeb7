import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { stableHex } from "../../../providers/util/stable";
import { checkFrames, simulated } from "../../support/juju/controller";
import { assertComplete, integrateAll, OFFERS, setStage, WANTED } from "../../support/juju/report";

const draw = (seed: number, what: unknown, below: number) =>
    parseInt(stableHex(`${seed} ${JSON.stringify(what)}`, 6), 16) % below;

/** The seed decides the order of the integrations, how slow each worker is, and each single delay. */
async function schedule(seed: number) {
    const delays = {
        consume: draw(seed, "consume", 8),
        register: draw(seed, "register", 30),
        mirror: draw(seed, "mirror", 30),
    };
    const controller = await simulated({ seed, delays });
    const order = WANTED.toSorted((one, other) => draw(seed, one, 1000) - draw(seed, other, 1000));
    return { controller, stage: await setStage(controller), order };
}

const seeds = (count: number, from = 0) => Array.from({ length: count }, (_, at) => from + at);

describe("Juju integrations over seeded schedules", () => {
    checkFrames();

    it("are lost by a client that consumes in parallel and reads back once", async () => {
        let lossy = 0;
        for (const seed of seeds(20)) {
            const { controller, stage, order } = await schedule(seed);
            const { operator, simulator } = controller;
            const create = async ({ application, at }) => {
                await sleep(draw(seed, [application, at], 4));
                await operator
                    .consume(stage.model, stage.url(at))
                    .catch((error) => assert.match(error.message, /already exists/));
                await operator.integrate(stage.model, application, `offer${at}`);
                return (await operator.relations(stage.model)).some((pair) =>
                    pair.includes(`${application}:port${at}`),
                );
            };
            const readBack = await Promise.all(order.map(create));
            await simulator.quiet();
            if (readBack.every(Boolean) && (await operator.relations(stage.model)).length < WANTED.length) lossy++;
            simulator.stop();
        }
        assert.ok(lossy > 0, "no schedule lost an integration that had been read back");
    });

    it("are all there, and registered, after each of 200, half of them already skewed", async function () {
        this.timeout(600_000);
        let repaired = 0;
        const run = async (seed: number) => {
            const { controller, stage, order } = await schedule(seed);
            const { simulator } = controller;
            if (seed % 2) for (const at of OFFERS) await stage.skew(at, 1 + draw(seed, at, 3));
            await integrateAll(controller, stage, order);
            await assertComplete(controller, stage, `seed ${seed}, at once`);
            await simulator.quiet();
            await assertComplete(controller, stage, `seed ${seed}, when the workers have finished`);
            if (seed % 2 === 0) assert.equal(simulator.count("Application.Consume"), OFFERS.length, `seed ${seed}`);
            if (simulator.count("Application.AddRelation") > WANTED.length) repaired++;
            assert.deepEqual(simulator.violations, []);
            simulator.stop();
        };
        for (let from = 0; from < 200; from += 10) await Promise.all(seeds(10, from).map(run));
        assert.ok(repaired > 20, `only ${repaired} schedules needed a repair`);
    });
});
