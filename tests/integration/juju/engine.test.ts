import assert from "node:assert/strict";
import { Stack } from "../../support/engine";
import { checkFrames, simulated } from "../../support/juju/controller";
import { assertComplete, OFFERS, setStage } from "../../support/juju/report";
import { stackConfig } from "../../support/juju/scale";
import { MACAROON } from "../../support/juju/simulator/offers";

describe("Juju under the engine", function () {
    this.timeout(400_000);
    checkFrames();

    it("runs the example: all nine integrations after one up, one restored after a refresh, a clean destroy", async () => {
        const { connection, operator, simulator } = await simulated({
            seed: 1,
            delays: { register: 60, mirror: 60, die: 60 },
        });
        const stack = await Stack.create({
            example: "juju-cross-model",
            config: { ...stackConfig(connection), cloud: "microk8s" },
        });
        await stack.up();
        const model = stack.resources().find(({ name, type }) => name === "iam" && type.endsWith("Model")).id;
        await simulator.quiet();
        const all = await operator.relations(model);
        assert.equal(all.length, 9);
        assert.equal(simulator.sockets.filter((path) => path.includes(model)).length, 1, "one socket for the model");

        await operator.removeRelation(model, "kratos:pg-database", "database");
        await simulator.quiet();
        assert.deepEqual((await stack.refresh()).steps, ["delete kratos-pg-database"]);
        assert.deepEqual((await stack.up()).steps, ["create kratos-pg-database"]);
        assert.deepEqual(await operator.relations(model), all);

        await stack.destroy();
        assert.deepEqual(
            (await operator.models()).map(({ name }) => name),
            ["controller"],
        );
    });

    it("names a wrong password, an unknown charm, an unknown endpoint and an ambiguous relation", async () => {
        const { connection, operator } = await simulated();
        const model = await operator.addModel("mistakes");
        await operator.deploy(model, "server", "server", 0);
        await operator.deploy(model, "ui", "client", 0);
        const program = `const model = "${model}";
            new juju.Model("locked", { connection: { password: "not-the-password" } });
            new juju.Application("misspelt", { model, charm: "nope" });
            for (const endpoint of ["nope", undefined])
                new juju.Integration("to-" + endpoint, { model, endpoints: [{ application: "server", endpoint }, { application: "ui" }] });`;
        const stack = await Stack.create({ program, config: stackConfig(connection) });
        const { output } = await stack.fail("up", /invalid entity name or password/, "--continue-on-error");
        for (const cause of [/charm "nope".*not found/, /has no "nope" relation/, /ambiguous relation/])
            assert.match(output, cause);
        assert.ok(!(output + stack.stateText()).includes("not-the-password"));
        assert.deepEqual(stack.resources(), []);
    });

    for (const seed of [2, 3]) {
        it(`loses nothing when the versions were already skewed, seed ${seed} @long`, async () => {
            const controller = await simulated({ seed, delays: { register: 40, mirror: 40 } });
            const stage = await setStage(controller);
            for (const at of OFFERS) await stage.skew(at, 1 + ((at * (seed - 1)) % 3));
            const program = `for (const application of ["hydra", "kratos", "ui"]) ${JSON.stringify(OFFERS.map(stage.url))}.forEach((offer, at) =>
                new juju.Integration(application + at, { model: "${stage.model}", settleTime: "50ms", endpoints: [{ application }, { offer }] }));`;
            await (await Stack.create({ program, config: stackConfig(controller.connection) })).up();
            await controller.simulator.quiet();
            await assertComplete(controller, stage);
        });
    }

    it("brings back integrations and grants with a replaced application or offer, across controllers, in secret @long", async () => {
        const [here, there] = [await simulated(), await simulated({ version: "4.0" })];
        // Names and URLs come before what they name.
        const program = (charm: string) => `
            const [here, there] = JSON.parse(process.env.CONNECTIONS);
            const model = new juju.Model("apps", { connection: here });
            const far = new juju.Model("far", { connection: there });
            new juju.OfferAccess("grant", { connection: there, offer: "admin/far.db", user: "ana", access: "consume" });
            new juju.SecretAccess("token", { model, secret: "token", application: "web" });
            new juju.User("ana", { connection: there, password: "anas-password" });
            const token = new juju.Secret("token", { model, value: { token: "the-token-itself" } });
            const web = new juju.Application("web", { model, charm: "${charm}", config: { greeting: token.uri } });
            const server = new juju.Application("server", { model: far, charm: "postgresql-k8s" });
            const offer = new juju.Offer("db", { model: far, application: server, endpoints: ["database"] });
            new juju.Integration("web-db", { model, endpoints: [{ application: web }, { offer }] });
            new juju.ConsumedOffer("pg", { model, offer });
            exports.owner = juju.getModelOutput({ model }).owner;`;
        const env = { CONNECTIONS: JSON.stringify([here.connection, there.connection]) };
        const stack = await Stack.create({ program: program("hydra"), env });
        const outputs = [(await stack.up()).output];
        const verify = async () => {
            const model = here.simulator.models.get(stack.resource("apps").id);
            const offer = await there.operator.showOffer("admin/far.db");
            assert.deepEqual(await here.operator.relations(model.uuid), ["pg:database web:pg-database"]);
            assert.deepEqual(
                [offer.connections.length, offer.users.find(({ user }) => user === "ana")?.access],
                [1, "consume"],
            );
            assert.deepEqual(
                [...model.secrets].map(([uri, { grants }]) => [uri, ...grants]),
                [[model.application("web").config.greeting, "web"]],
            );
            return offer["offer-uuid"];
        };
        const first = await verify();

        stack.setProgram(program("kratos"));
        outputs.push((await stack.up(`--replace=${stack.resource("db").urn}`)).output);
        assert.notEqual(await verify(), first);

        const visible = [stack.stateText(), ...outputs].join("\n");
        for (const secret of [
            here.connection.password,
            there.connection.password,
            "anas-password",
            "the-token-itself",
            MACAROON,
        ]) {
            assert.ok(!visible.includes(secret), secret);
        }
        await stack.destroy();
        assert.deepEqual(
            [here.simulator.models.size, there.simulator.models.size, there.simulator.users.size],
            [1, 1, 1],
        );
    });
});
