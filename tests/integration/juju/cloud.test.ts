import assert from "node:assert/strict";
import { application } from "../../../providers/juju/resources/application";
import { cloud } from "../../../providers/juju/resources/cloud";
import { credential } from "../../../providers/juju/resources/credential";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { Driver } from "../../support/driver";
import { simulated } from "../../support/juju/controller";
import { jujuLifecycle, onTheSimulator } from "../../support/juju/suites";

describe("juju.Cloud", () => {
    jujuLifecycle(cloud);

    onTheSimulator(() => {
        it("scales on Kubernetes, in a cloud and with a credential from a kubeconfig", async () => {
            const { connection, simulator } = await simulated();
            const kubeconfig = JSON.stringify({
                contexts: [{ name: "lab", context: { cluster: "lab", user: "juju" } }],
                clusters: [
                    {
                        name: "lab",
                        cluster: { server: "https://127.0.0.1:1", "certificate-authority-data": btoa("the CA") },
                    },
                ],
                users: [{ name: "juju", user: { token: "the-token" } }],
            });
            const [login, model, web] = [
                new Driver(credential),
                new Driver(modelDefinition),
                new Driver(application, { name: "web" }),
            ];
            await new Driver(cloud, { name: "lab" }).up({ connection, kubeconfig });
            await login.up({ connection, cloud: "lab", kubeconfig });
            await model.up({ connection, credential: login.state.id });
            assert.deepEqual(
                [model.outputs.type, simulator.clouds.get("lab")["ca-certificates"]],
                ["caas", ["the CA"]],
            );
            assert.deepEqual(
                [...simulator.credentials.values()],
                [{ "auth-type": "oauth2", attrs: { Token: "the-token" } }],
            );
            for (const units of [3, 1]) {
                await web.up({ connection, model: model.state.id, charm: "server", units, waitForActive: true });
                assert.equal(simulator.models.get(model.state.id).application("web").units.size, units);
            }
        });
    });
});
