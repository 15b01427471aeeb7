import assert from "node:assert/strict";
import { application } from "../../../providers/juju/resources/application";
import { ready } from "../../../providers/juju/resources/ready";
import { Driver } from "../../support/driver";
import { jujuLifecycle, onTheSimulator, staged } from "../../support/juju/suites";

describe("juju.Ready", () => {
    jujuLifecycle(ready);

    onTheSimulator(() => {
        it("confirms a blocked application, and is ready only once it is integrated", async () => {
            const { connection, operator, model } = await staged();
            await new Driver(application, { name: "web" }).up({ connection, model, charm: "hydra" });
            const args = { connection, model, applications: ["web"], settleTime: "0" };
            await assert.rejects(
                new Driver(ready, { timeouts: { create: 1000 } }).up(args),
                /unit web\/0 is blocked: missing integration public-route/,
            );
            await operator.deploy(model, "traefik-k8s");
            await operator.integrate(model, "web", "traefik-k8s");
            await new Driver(ready).up(args);
        });
    });
});
