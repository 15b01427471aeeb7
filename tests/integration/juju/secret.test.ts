import assert from "node:assert/strict";
import { secret } from "../../../providers/juju/resources/secret";
import { Driver } from "../../support/driver";
import { jujuLifecycle, onTheSimulator, staged } from "../../support/juju/suites";

describe("juju.Secret", () => {
    jujuLifecycle(secret);

    onTheSimulator(() => {
        it("takes up the secret of a killed create, though its id is not its name", async () => {
            const { simulator, connection, model } = await staged();
            const [resource, args] = [new Driver(secret), { connection, model, value: { key: "text" } }];
            simulator.intercept = (method) => void (method === "Secrets.CreateSecrets" && resource.kill());
            await assert.rejects(resource.up(args));
            simulator.intercept = undefined;
            await resource.up(args);
            assert.deepEqual([...simulator.models.get(model).secrets.keys()], [resource.outputs.uri]);
        });
    });
});
