import assert from "node:assert/strict";
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Deployment } from "../../../providers/core/deployment";
import { application } from "../../../providers/juju/resources/application";
import { integration } from "../../../providers/juju/resources/integration";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { stableHex } from "../../../providers/util/stable";
import { hurried } from "../../support/clocks";
import { Driver } from "../../support/driver";
import { checkFrames, isReal, simulated } from "../../support/juju/controller";
import { assertComplete, integrateAll, OFFERS, pair, setStage, WANTED } from "../../support/juju/report";
import { itBefore4, jujuLifecycle, onTheSimulator, staged, stageEach } from "../../support/juju/suites";
import { until } from "../../support/processes";

describe("juju.Integration", () => {
    jujuLifecycle(integration);

    describe("on the simulator or the real API server", () => {
        let controller, connection, operator, stage, model, settleTime, toOffer;
        stageEach((set) => ({ controller, connection, operator, stage, model, settleTime, toOffer } = set));

        it("is not replaced when its ends are swapped and spelt out", async () => {
            const [resource, args] = [new Driver(integration), toOffer(0)];
            await resource.up(args);
            const { relations } = await operator.status(model);
            const [application, offer] = args.endpoints;
            assert.equal(
                await resource.up({ ...args, endpoints: [{ ...offer, endpoint: "port0" }, application] }),
                "update",
            );
            assert.equal((await operator.status(model)).relations[0].id, relations[0].id);
        });

        it("is there and registered, with all the others, when three applications consume three offers", async () => {
            assert.deepEqual(
                (await integrateAll(controller, stage)).filter((line) => line.startsWith("warning")),
                [],
            );
            await assertComplete(controller, stage);
        });

        itBefore4("is so too when the versions were skewed", async () => {
            for (const at of [0, 1, 2]) await stage.skew(at, at + 1);
            const printed = await integrateAll(controller, stage, undefined, settleTime);
            await assertComplete(controller, stage);
            assert.match(printed.join("\n"), /consumed in this model more than once/);
        });

        itBefore4("brings back a relation that was made by hand", async () => {
            await Promise.all([stage.skew(0, 1), stage.skew(1, 2)]);
            await stage.integrate("hydra", 0);
            await new Driver(integration).up(toOffer(1));
            assert.deepEqual(await operator.relations(model), [pair("hydra", 0), pair("hydra", 1)]);
            assert.deepEqual([await stage.connections(0), await stage.connections(1)], [1, 1]);
        });

        it("relates two applications of one model, and can be read by its id", async () => {
            await operator.deploy(model, "server", "server", 0);
            const resource = new Driver(integration);
            await resource.up({
                connection,
                model,
                endpoints: [{ application: "server", endpoint: "port3" }, { application: "ui" }],
            });
            assert.equal(resource.state.id, `${model}:server:port3:ui:port3`);
            assert.equal((await resource.get(resource.state.id, { connection })).interface, "protocol3");
            await resource.destroy();
            assert.deepEqual(await operator.relations(model), []);
        });

        it("names an unknown endpoint and an ambiguous relation, and leaves nothing in state", async () => {
            await operator.deploy(model, "server", "server", 0);
            const resource = new Driver(integration);
            const up = (endpoint?: string) =>
                resource.up({
                    connection,
                    model,
                    endpoints: [{ application: "server", endpoint }, { application: "ui" }],
                });
            await assert.rejects(up("nope"), /(has no "nope" relation|endpoint not found).*Check the endpoints/);
            await assert.rejects(up(), /ambiguous relation.*Say which endpoints/);
            assert.equal(resource.state, undefined);
        });
    });

    onTheSimulator(() => {
        for (const version of ["3.6", "4.0"]) {
            it(`waits for a dying relation, application and model of the same name, on ${version}`, async () => {
                const { connection, operator, simulator, model, core, skew, integrate, toOffer, connections } =
                    await staged({ version });
                await skew(0, 1);
                await integrate("hydra", 0);
                simulator.delay = (kind) => (kind === "die" ? 400 : 2);
                await operator.removeRelation(model, "hydra", "offer0");
                await new Driver(integration).up(toOffer(0));
                await operator.removeApplication(model, "ui");
                await new Driver(application, { name: "ui" }).up({ connection, model, charm: "server" });
                await simulator.quiet();
                assert.deepEqual([await operator.relations(model), await connections(0)], [[pair("hydra", 0)], 1]);
                assert.equal(simulator.models.get(model).application("ui").charmName, "server");

                const again = new Driver(modelDefinition, { name: simulator.models.get(core).name });
                await operator.destroyModel(core);
                await again.up({ connection });
                assert.deepEqual([simulator.models.has(core), simulator.models.has(again.state.id)], [false, true]);
            });
        }

        it("does not report an integration that the offering side never registers", async () => {
            const { simulator, toOffer } = await staged();
            simulator.delay = (kind) => (kind === "register" ? 1e7 : 1);
            await assert.rejects(
                new Driver(integration, { timeouts: { create: 2000 } }).up(toOffer(0)),
                /has not registered hydra:port0 offer0:port0 yet.*kept in state/,
            );
        });

        it("does not make one application wait for another's turn", async () => {
            const { simulator, toOffer, operator, model } = await staged();
            const deployment = new Deployment(() => undefined);
            const slow = new Driver(integration, { deployment })
                .up({ ...toOffer(0), settleTime: "1h" })
                .catch(() => undefined);
            await until("the first relation", async () => (await operator.relations(model)).length === 1);
            await new Driver(integration, { deployment }).up(toOffer(0, "kratos"));
            assert.equal(simulator.count("Application.Consume"), 1);
            deployment.close();
            await slow;
        });

        it("brings back, with its via, a relation destroyed while the provider was dead", async () => {
            const { simulator, operator, model, skew, toOffer } = await staged();
            await Promise.all([skew(0, 1), skew(1, 2)]);
            await new Driver(integration).up({ ...toOffer(0), via: ["10.0.0.0/8"] });
            const resource = new Driver(integration);
            simulator.intercept = (method) => void (method === "Application.AddRelation" && resource.kill());
            await assert.rejects(resource.up(toOffer(1)));
            simulator.intercept = undefined;
            await simulator.quiet();
            assert.deepEqual(await operator.relations(model), [pair("hydra", 1)]);

            await resource.up(toOffer(1));
            assert.deepEqual(
                [...simulator.models.get(model).relations].map(({ via }) => via),
                [undefined, ["10.0.0.0/8"]],
            );
        });

        it("removes stranded connections with a model's last integration to the offer, and none before", async () => {
            const { connections, toOffer } = await staged({ strandsConnections: true });
            const [hydra, kratos] = [new Driver(integration), new Driver(integration)];
            await hydra.up(toOffer(0));
            await kratos.up(toOffer(0, "kratos"));
            await hydra.destroy();
            assert.equal(await connections(0), 2);
            await kratos.destroy();
            assert.equal(await connections(0), 0);
        });

        it("confirms a relation that takes over its stranded connection", async () => {
            const { operator, model, connections, toOffer } = await staged({ strandsConnections: true });
            await new Driver(integration).up(toOffer(0));
            await operator.removeRelation(model, "hydra", "offer0");
            await new Driver(integration, { clock: hurried, timeouts: { create: 120_000 } }).up(toOffer(0));
            assert.deepEqual([await operator.relations(model), await connections(0)], [[pair("hydra", 0)], 1]);
        });

        it("gives a SAAS another name when an application has the offer's", async () => {
            const { operator, model, toOffer } = await staged();
            await operator.deploy(model, "offer0", "client", 0);
            const resource = new Driver(integration);
            await resource.up(toOffer(0));
            assert.match(resource.outputs.key, /^hydra:port0 offer0-x[\da-f]{6}:port0$/);
            await resource.destroy();
            assert.deepEqual(await operator.relations(model), []);
        });
    });
});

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
    if (isReal) return;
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

    it("are all there, and registered, after each of 200, half of them already skewed @long", async function () {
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
