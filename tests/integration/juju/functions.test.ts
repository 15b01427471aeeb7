import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { runQuery } from "../../../providers/core/query";
import * as queries from "../../../providers/juju/functions";
import { stageEach } from "../../support/juju/suites";

describe("Juju's getX functions", () => {
    let connection, stage, model;
    stageEach((set) => ({ connection, stage, model } = set));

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
