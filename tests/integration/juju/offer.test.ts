import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { integration } from "../../../providers/juju/resources/integration";
import { offer } from "../../../providers/juju/resources/offer";
import { Driver } from "../../support/driver";
import { isReal } from "../../support/juju/controller";
import { jujuLifecycle, onTheSimulator, staged, stageEach } from "../../support/juju/suites";

describe("juju.Offer", () => {
    jujuLifecycle(offer);

    describe("on the simulator or the real API server", () => {
        let connection, operator, stage, model, toOffer;
        stageEach((set) => ({ connection, operator, stage, model, toOffer } = set));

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
            const name = `admin/${(await operator.models()).find(({ uuid }) => uuid === model).name}`;
            resource.outputs.__confirmed.timeouts = { delete: isReal ? 10_000 : 1500 };
            await assert.rejects(resource.destroy(), new RegExp(`1 connection.*admin in model ${name}`));
            await consumer.destroy();
            delete resource.outputs.__confirmed.timeouts;
            await resource.destroy();
            assert.equal(await operator.showOffer(stage.url(0)), undefined);
        });
    });

    onTheSimulator(() => {
        it("lets only one of two offers have a name", async () => {
            const { connection, operator, core, url } = await staged();
            const deployment = new Deployment();
            const create = (endpoint: string) =>
                new Driver(offer, { name: "offer9", deployment }).up({
                    connection,
                    model: core,
                    application: "server",
                    endpoints: [endpoint],
                });
            const outcomes = await Promise.allSettled(["port4", "port5"].map(create));
            deployment.close();
            const winners = ["port4", "port5"].filter((_, at) => outcomes[at].status === "fulfilled");
            assert.deepEqual(
                (await operator.showOffer(url(9))).endpoints.map(({ name }) => name),
                winners,
            );
        });
    });
});
