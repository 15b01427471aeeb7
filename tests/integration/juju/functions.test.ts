import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { runQuery } from "../../../providers/core/query";
import * as queries from "../../../providers/juju/functions";
import { startCharmhub } from "../../support/juju/charmhub";
import { stageEach } from "../../support/juju/suites";

describe("Juju's getX functions", () => {
    let connection, simulator, stage, model;
    stageEach((set) => ({ connection, simulator, stage, model } = set));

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
        // The model has the one charm, and Charmhub is asked about the other.
        if (simulator) simulator.models.get(model).config["charmhub-url"] = await startCharmhub();
        for (const [name, role, resources] of [
            ["client", "requirer", {}],
            ["server", "provider", { image: "oci-image", bundle: "file" }],
        ]) {
            const charm = await ask(queries.getCharm, { model, name });
            assert.deepEqual(
                [
                    (charm.endpoints as { name: string }[]).find(({ name }) => name === "port3"),
                    charm.options["workers"],
                    charm.resources,
                ],
                [{ name: "port3", role, interface: "protocol3" }, { type: "int", default: 1 }, resources],
            );
        }
        await assert.rejects(ask(queries.getOffer, { url: stage.url(9) }), /there is no offer/);
        deployment.close();
    });
});
