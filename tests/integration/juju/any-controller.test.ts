/** What holds on the simulator and, under `npm run test:juju-real`, on Juju's own API server. */
import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { runQuery } from "../../../providers/core/query";
import { application } from "../../../providers/juju/resources/application";
import { consumedOffer } from "../../../providers/juju/resources/consumed-offer";
import { integration } from "../../../providers/juju/resources/integration";
import { machine } from "../../../providers/juju/resources/machine";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { offer } from "../../../providers/juju/resources/offer";
import { offerAccess } from "../../../providers/juju/resources/offer-access";
import * as queries from "../../../providers/juju/functions";
import { Driver, uniqueName } from "../../support/driver";
import { checkFrames, isReal, sharedController, type Controller } from "../../support/juju/controller";
import { assertComplete, integrateAll, pair, setStage, type Stage } from "../../support/juju/report";
import { until } from "../../support/processes";

/** Beside the real API server no machine starts, and no charm is downloaded. */
const itWithAgents = isReal ? it.skip : it;

describe("Juju, on any controller", function () {
    checkFrames();
    let controller: Controller, connection, operator, stage: Stage, model: string;
    const settleTime = isReal ? "2s" : "0";

    before(async () => ({ connection, operator } = controller = await sharedController()));
    beforeEach(async () => ({ model } = stage = await setStage(controller)));
    afterEach(() => Promise.all([model, stage.core].map(operator.destroyModel)));

    const toOffer = (at: number) => ({
        connection,
        model,
        settleTime,
        endpoints: [{ application: "hydra" }, { offer: stage.url(at) }],
    });

    describe("the controller itself", () => {
        it("counts consumptions of each offer", async () => {
            await stage.skew(0, 3);
            const { sequences } = await operator.call(model, "ModelConfig.Sequences");
            assert.equal(sequences[(await operator.showOffer(stage.url(0)))["offer-uuid"]], 4);
        });

        it("destroys an application's earlier relation when a later one has a higher consume version", async () => {
            await Promise.all([stage.skew(0, 1), stage.skew(1, 2)]);
            await stage.integrate("hydra", 0);
            await stage.integrate("kratos", 0);
            await stage.integrate("hydra", 1);
            await until("the loss", async () => (await operator.relations(model)).length === 2);
            assert.deepEqual(await operator.relations(model), [pair("hydra", 1), pair("kratos", 0)]);
        });
    });

    describe("an integration", () => {
        it("is there and registered, with all the others, when three applications consume three offers", async () => {
            assert.deepEqual(
                (await integrateAll(controller, stage)).filter((line) => line.startsWith("warning")),
                [],
            );
            await assertComplete(controller, stage);
        });

        it("is so too when the versions were skewed", async () => {
            for (const at of [0, 1, 2]) await stage.skew(at, at + 1);
            const printed = await integrateAll(controller, stage, undefined, settleTime);
            await assertComplete(controller, stage);
            assert.match(printed.join("\n"), /consumed in this model more than once/);
        });

        it("brings back a relation that was made by hand", async () => {
            await Promise.all([stage.skew(0, 1), stage.skew(1, 2)]);
            await stage.integrate("hydra", 0);
            await new Driver(integration).up(toOffer(1));
            assert.deepEqual(await operator.relations(model), [pair("hydra", 0), pair("hydra", 1)]);
            assert.deepEqual([await stage.connections(0), await stage.connections(1)], [1, 1]);
        });

        it("renews the SAAS of an offer that was recreated", async () => {
            const resource = new Driver(integration);
            await resource.up(toOffer(0));
            await operator.removeOffer(stage.url(0), true);
            await until("the relation to go", async () => (await operator.relations(model)).length === 0);
            await until("the offer to go", async () => !(await operator.showOffer(stage.url(0))));
            await operator.offer(stage.core, "offer0", "server", "port0");
            await resource.refresh();
            assert.equal(await resource.up(toOffer(0)), "create");
            assert.equal(await stage.connections(0), 1);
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
            await assert.rejects(up("nope"), /has no "nope" relation.*Check the endpoints/);
            await assert.rejects(up(), /ambiguous relation.*Say which endpoints/);
            assert.equal(resource.state, undefined);
        });
    });

    describe("a consumed offer", () => {
        it("is renewed after its offer was recreated", async () => {
            const [resource, args] = [
                new Driver(consumedOffer, { name: "db" }),
                { connection, model, offer: stage.url(0) },
            ];
            await resource.up(args);
            await operator.removeOffer(stage.url(0));
            await operator.offer(stage.core, "offer0", "server", "port7");
            await resource.refresh();
            assert.equal(await resource.up(args), "update");
            assert.deepEqual(resource.outputs.endpoints, ["port7"]);
        });

        it("refuses to be a second name for an offer", async () => {
            await stage.skew(0, 1);
            await assert.rejects(
                new Driver(consumedOffer).up({ connection, model, offer: stage.url(0) }),
                /already consumes .* as "offer0"/,
            );
        });
    });

    describe("an offer", () => {
        it("is not removed while it has connections, and says whose", async () => {
            const resource = new Driver(offer, { name: "offer0" });
            await resource.up({
                connection,
                model: stage.core,
                application: "server",
                endpoints: ["port0"],
                adopt: true,
            });
            const consumer = new Driver(integration);
            await consumer.up(toOffer(0));
            resource.outputs.__confirmed.timeouts = { delete: 1500 };
            await assert.rejects(resource.destroy(), new RegExp(`1 connection.*admin in model ${model}`));
            await consumer.destroy();
            delete resource.outputs.__confirmed.timeouts;
            await resource.destroy();
            assert.equal(await operator.showOffer(stage.url(0)), undefined);
        });

        it("lets everyone consume, and goes back to letting them read", async () => {
            const level = async () =>
                (await operator.showOffer(stage.url(0))).users.find(({ user }) => user === "everyone@external").access;
            const resource = new Driver(offerAccess);
            await resource.up({ connection, offer: stage.url(0), user: "everyone@external", access: "consume" });
            assert.equal(await level(), "consume");
            await resource.destroy();
            assert.equal(await level(), "read");
        });
    });

    describe("an application", () => {
        const live = async (name: string) => (await operator.status(model)).applications[name];
        /** Brings it up in place, and shows that a refresh then finds no drift. */
        async function changer(args: object) {
            const resource = new Driver(application, { name: "web" });
            const up = async (overrides: object, step = "update") => {
                assert.equal(await resource.up({ connection, model, ...args, ...overrides }), step);
                await resource.refresh();
                assert.equal(await resource.preview({ connection, model, ...args, ...overrides }), "same");
            };
            await up({}, "create");
            return up;
        }

        it("follows a channel or a revision, and keeps the installed one when that is left out", async () => {
            const up = await changer({ charm: "server", channel: "latest/stable", revision: 7 });
            const revisions = [(await live("web"))["charm-rev"]];
            for (const overrides of [
                { revision: undefined },
                { revision: 8 },
                { channel: "2/edge", revision: undefined },
            ]) {
                await up(overrides);
                revisions.push((await live("web"))["charm-rev"]);
            }
            assert.deepEqual([revisions, (await live("web"))["charm-channel"]], [[7, 7, 8, 13], "2/edge"]);
        });

        itWithAgents("changes its base, constraints, exposure, storage and count in place", async () => {
            const up = await changer({
                charm: "server",
                base: "ubuntu@22.04",
                constraints: "mem=1G",
                units: 3,
                config: { ratio: "1.0", debug: true },
                storage: { data: "rootfs,1G" },
            });
            await up({
                base: "ubuntu@24.04",
                constraints: "cores=2",
                units: 1,
                storage: { data: "2G" },
                expose: { port0: { cidrs: ["10.0.0.0/8"] }, "": {} },
                bindings: { port0: "alpha" },
            });
            const { base, units, "exposed-endpoints": exposed } = await live("web");
            assert.deepEqual(
                [base.channel, Object.keys(units), exposed.port0["expose-to-cidrs"]],
                ["24.04/stable", ["web/0"], ["10.0.0.0/8"]],
            );
            assert.deepEqual((await operator.call(model, "Application.Get", { application: "web" })).constraints, {
                arch: "amd64",
                cores: 2,
            });
            const { results } = await operator.call(model, "Application.GetApplicationStorage", {
                entities: [{ tag: "application-web" }],
            });
            assert.equal(results[0]["storage-constraints"].data.size, 2048);
            await up({ base: undefined, units: 1, expose: { port0: { cidrs: ["10.0.0.0/8"] } } });
            assert.deepEqual(Object.keys((await live("web"))["exposed-endpoints"]), ["port0"]);
            await up({ base: undefined, units: 1 });
            assert.equal((await live("web")).exposed, false);
        });

        it("takes resources by revision and as images", async () => {
            const up = await changer({ charm: "server", resources: { bundle: 2, image: "example.invalid/web:1" } });
            const resources = async () => {
                const { results } = await operator.call(model, "Resources.ListResources", {
                    entities: [{ tag: "application-web" }],
                });
                return Object.fromEntries(results[0].resources.map((resource) => [resource.name, resource]));
            };
            const before = await resources();
            await up({ resources: { bundle: 3, image: "example.invalid/web:2" } });
            const after = await resources();
            assert.deepEqual([before.bundle.revision, after.bundle.revision, after.image.origin], [2, 3, "upload"]);
            assert.notEqual(after.image.fingerprint, before.image.fingerprint);
        });

        itWithAgents("moves from a machine to a container", async () => {
            const machines = [new Driver(machine), new Driver(machine)];
            await Promise.all(
                machines.map((one, at) =>
                    one.up({
                        connection,
                        model,
                        base: "ubuntu@24.04",
                        waitForStart: false,
                        placement: at ? "lxd" : undefined,
                    }),
                ),
            );
            const [first, second] = machines.map(({ outputs }) => outputs.machineId);
            const up = await changer({ charm: "client", placement: [first] });
            await up({ placement: [second] });
            assert.deepEqual(
                Object.values<{ machine: string }>((await live("web")).units).map((unit) => unit.machine),
                [second],
            );
        });

        it("has no unit count if it is a subordinate", async () => {
            const resource = new Driver(application);
            await resource.up({ connection, model, charm: "sidecar" });
            assert.equal(resource.outputs.units, 0);
            await assert.rejects(resource.up({ connection, model, charm: "sidecar", units: 2 }), /subordinate charm/);
        });

        it("names an unknown charm and an unknown option", async () => {
            const resource = new Driver(application);
            await assert.rejects(resource.up({ connection, model, charm: "nope" }), /charm "nope".*not found/);
            await assert.rejects(
                resource.up({ connection, model, charm: "client", config: { colour: "red" } }),
                /unknown option "colour"/,
            );
            assert.equal(resource.state, undefined);
        });

        it("is not replaced when its model is named in another way", async () => {
            const { name } = (await operator.models()).find(({ uuid }) => uuid === model);
            const up = await changer({ charm: "client", units: 0 });
            for (const reference of [name, `admin/${name}`, model]) await up({ model: reference });
        });
    });

    it("never confuses two owners' models of one name", async () => {
        const [owner, name] = [uniqueName("ana"), uniqueName("twin")];
        await operator.addUser(owner);
        const theirs = await operator.addModel(name, { owner });
        await assert.rejects(
            new Driver(application).up({ connection, model: name, charm: "client" }),
            /there is no model/,
        );
        const ours = new Driver(modelDefinition, { name });
        await ours.up({ connection });
        assert.equal((await ours.get(`${owner}/${name}`, { connection })).uuid, theirs);
        assert.equal((await ours.get(theirs, { connection })).name, name);
        await ours.destroy();
        assert.deepEqual(
            (await operator.models()).filter((one) => one.name === name).map(({ uuid }) => uuid),
            [theirs],
        );
    });

    it("makes a model for another owner, though that gives no access to it", async () => {
        const [owner, resource] = [uniqueName("bo"), new Driver(modelDefinition)];
        await operator.addUser(owner);
        await resource.up({ connection, owner, config: { "ftp-proxy": "ftp://one" } });
        assert.equal((await resource.get(`${owner}/${resource.name}`, { connection })).uuid, resource.state.id);
        await resource.destroy();
    });

    it("names a wrong password without showing it", async () => {
        const up = new Driver(modelDefinition).up({ connection: { ...connection, password: "not-the-password" } });
        await assert.rejects(
            up,
            ({ message }) =>
                /cannot log in .* as admin: invalid entity name or password/.test(message) &&
                !message.includes("not-the-password"),
        );
    });

    it("answers the getX functions", async () => {
        const deployment = new Deployment();
        const ask = (query, args: object) =>
            runQuery<object, Record<string, unknown>, unknown>(query, { connection, ...args }, deployment, {
                get: () => undefined,
            });
        assert.equal((await ask(queries.getModel, { model })).owner, "admin");
        assert.equal((await ask(queries.getApplication, { model, name: "hydra" })).charm, "client");
        assert.deepEqual((await ask(queries.getOffer, { url: stage.url(1) })).endpoints, [
            { name: "port1", role: "provider", interface: "protocol1" },
        ]);
        assert.equal((await ask(queries.getCharm, { model, name: "server", channel: "latest/edge" })).revision, 13);
        await assert.rejects(ask(queries.getOffer, { url: stage.url(9) }), /there is no offer/);
        deployment.close();
    });
});
