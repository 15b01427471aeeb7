import assert from "node:assert/strict";
import { machine } from "../../../providers/juju/resources/machine";
import { Driver } from "../../support/driver";
import { simulated } from "../../support/juju/controller";
import { jujuLifecycle, onTheSimulator } from "../../support/juju/suites";

describe("juju.Machine", () => {
    jujuLifecycle(machine);

    onTheSimulator(() => {
        it("takes a denied reading of its annotations for absence only once it has gone", async () => {
            const { connection, operator, simulator } = await simulated();
            const [model, box] = [await operator.addModel("boxes"), new Driver(machine)];
            await box.up({ connection, model, annotations: { role: "spare" } });
            let goes = false;
            simulator.intercept = (method, params) => {
                if (method !== "Annotations.Get" || params.entities[0].tag !== "machine-0") return undefined;
                if (goes) simulator.models.get(model).machines.delete("0");
                const error = { message: "permission denied", code: "unauthorized access" };
                return { results: [{ entity: "machine-0", annotations: {}, error: { error } }] };
            };
            await assert.rejects(box.refresh(), /permission denied/);
            goes = true;
            await box.refresh();
            assert.equal(box.state, undefined);
        });
    });
});
