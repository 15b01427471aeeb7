/** The founding report, under Pulumi's own engine. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { Stack } from "../../support/engine";
import { localCharm } from "../../support/juju/charm-archive";
import { hasAgents, sharedController } from "../../support/juju/controller";
import { stackConfig } from "../../support/juju/scale";
import { until } from "../../support/processes";

const CONSUMERS = ["hydra", "kratos", "ui"];

describe("three applications that consume three offers of one model", function () {
    this.timeout(1_200_000);

    it(`are all integrated after one up${hasAgents ? ", and each relation carries data" : ""}`, async () => {
        const { connection, operator } = await sharedController();
        const [server, client] = ["server", "client"].map((name) => JSON.stringify(localCharm(name).file));
        const program = `const core = new juju.Model("report-core", { destroyStorage: true }), model = new juju.Model("report-apps", {});
            const units = ${hasAgents ? 1 : 0}, services = [0, 1, 2].map((at) => new juju.Application("service" + at, { model: core, charm: ${server}, units }));
            const offers = services.map((application, at) => new juju.Offer("offer" + at, { model: core, application, endpoints: ["port" + at] }));
            for (const name of ${JSON.stringify(CONSUMERS)}) {
                const application = new juju.Application(name, { model, charm: ${client}, units });
                const after = offers.map((offer, at) => new juju.Integration(name + at, { model, endpoints: [{ application }, { offer }] }));
                if (units) new juju.Ready(name + "-ready", { model, applications: [application], after });
            }`;
        const stack = await Stack.create({ program, config: stackConfig(connection) });
        await stack.up();
        const model = stack.resource("report-apps").id;
        assert.equal((await operator.relations(model)).length, 9);
        for (const at of [0, 1, 2])
            assert.equal((await operator.showOffer(`admin/report-core.offer${at}`)).connections.length, 3);

        const wanted = { port0: "service0/0", port1: "service1/0", port2: "service2/0" };
        for (const name of hasAgents ? CONSUMERS : []) {
            // Units join a relation in their own time, after the controllers have it.
            const heard = async () => (await operator.run(model, `${name}/0`, "report")).heard;
            await until(
                `${name} to hear from all three`,
                async () => isDeepStrictEqual(await heard(), wanted),
                300_000,
            );
        }

        await stack.destroy();
        assert.deepEqual(
            (await operator.models()).filter(({ name }) => name.startsWith("report-")),
            [],
        );
    });
});
