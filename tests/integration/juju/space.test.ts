import assert from "node:assert/strict";
import { application } from "../../../providers/juju/resources/application";
import { space } from "../../../providers/juju/resources/space";
import { Driver } from "../../support/driver";
import { jujuLifecycle, onEachVersion } from "../../support/juju/suites";

describe("juju.Space", () => {
    jujuLifecycle(space);

    onEachVersion(({ stage }) => {
        it("names a subnet that the model lacks, and makes nothing", async () => {
            const { connection, operator, model } = await stage();
            const args = { connection, model, cidrs: ["203.0.113.0/24"] };
            assert.match(await new Driver(space).foresee(args), /^warning: the model has no subnet "203.0.113.0\/24"/);
            await assert.rejects(new Driver(space).up(args), /has no subnet/);
            assert.equal((await operator.call(model, "Spaces.ListSpaces")).results.length, 1);
        });

        it("leaves its subnets to the model", async () => {
            const { connection, operator, model } = await stage();
            const [cidrs, internal] = [await operator.subnets(model), new Driver(space)];
            await internal.up({ connection, model, cidrs });
            await internal.destroy();
            assert.deepEqual(await operator.subnets(model), cidrs);
        });

        it("is not removed while an application is bound to it", async () => {
            const { connection, model } = await stage();
            const [internal, web] = [new Driver(space, { name: "internal" }), new Driver(application, { name: "web" })];
            await internal.up({ connection, model });
            await web.up({ connection, model, charm: "server", units: 0, bindings: { port0: "internal" } });
            await assert.rejects(internal.destroy(), /still used by "web"/);
            for (const resource of [web, internal]) await resource.destroy();
        });
    });
});
