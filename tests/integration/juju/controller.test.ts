import assert from "node:assert/strict";
import { pair } from "../../support/juju/report";
import { itBefore4, stageEach } from "../../support/juju/suites";
import { until } from "../../support/processes";

describe("a Juju controller itself", () => {
    let operator, stage, model;
    stageEach((set) => ({ operator, stage, model } = set));

    itBefore4("counts consumptions of each offer", async () => {
        await stage.skew(0, 3);
        const { sequences } = await operator.call(model, "ModelConfig.Sequences");
        assert.equal(sequences[(await operator.showOffer(stage.url(0)))["offer-uuid"]], 4);
    });

    itBefore4("destroys an application's earlier relation when a later one has a higher consume version", async () => {
        await Promise.all([stage.skew(0, 1), stage.skew(1, 2)]);
        await stage.integrate("hydra", 0);
        await stage.integrate("kratos", 0);
        await stage.integrate("hydra", 1);
        await until("the loss", async () => (await operator.relations(model)).length === 2);
        assert.deepEqual(await operator.relations(model), [pair("hydra", 1), pair("kratos", 0)]);
    });
});
