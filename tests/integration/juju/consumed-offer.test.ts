import assert from "node:assert/strict";
import { consumedOffer } from "../../../providers/juju/resources/consumed-offer";
import { Driver } from "../../support/driver";
import { isRealJuju4 } from "../../support/juju/controller";
import { jujuLifecycle, stageEach } from "../../support/juju/suites";

describe("juju.ConsumedOffer", () => {
    jujuLifecycle(consumedOffer);

    describe("on the simulator or the real API server", () => {
        let connection, operator, stage, model;
        stageEach((set) => ({ connection, operator, stage, model } = set));

        it("is renewed after its offer was recreated", async () => {
            const [resource, args] = [
                new Driver(consumedOffer, { name: "db" }),
                { connection, model, offer: stage.url(0) },
            ];
            await resource.up(args);
            await operator.removeOffer(stage.url(0));
            await operator.offer(stage.core, "offer0", "server", "port7");
            await resource.refresh();
            // Juju 4 may have removed the old one by now.
            assert.match(await resource.up(args), isRealJuju4 ? /update|create/ : /update/);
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
});
