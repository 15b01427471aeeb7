import assert from "node:assert/strict";
import { application } from "../../../providers/juju/resources/application";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { Driver, uniqueName } from "../../support/driver";
import { simulated } from "../../support/juju/controller";
import { jujuLifecycle, onTheSimulator, stageEach } from "../../support/juju/suites";

describe("juju.Model", () => {
    jujuLifecycle(modelDefinition);

    describe("on the simulator or the real API server", () => {
        let connection, operator;
        stageEach((set) => ({ connection, operator } = set));

        it("never confuses two owners' models of one name", async () => {
            const [owner, name] = [uniqueName("ana"), uniqueName("twin")];
            await operator.addUser(owner);
            const theirs = await operator.addModel(name, { owner });
            await assert.rejects(
                new Driver(application).up({ connection, model: name, charm: "client" }),
                /there is no model/,
            );
            const ours = new Driver(modelDefinition, { name });
            await ours.up({ connection });
            assert.equal((await ours.get(`${owner}/${name}`, { connection })).uuid, theirs);
            assert.equal((await ours.get(theirs, { connection })).name, name);
            await ours.destroy();
            assert.deepEqual(
                (await operator.models()).filter((one) => one.name === name).map(({ uuid }) => uuid),
                [theirs],
            );
        });

        it("makes a model for another owner, though that gives no access to it", async () => {
            const [owner, resource] = [uniqueName("bo"), new Driver(modelDefinition)];
            await operator.addUser(owner);
            await resource.up({ connection, owner, config: { "ftp-proxy": "ftp://one" } });
            assert.equal((await resource.get(`${owner}/${resource.name}`, { connection })).uuid, resource.state.id);
            await resource.destroy();
        });

        it("names a wrong password without showing it", async () => {
            const up = new Driver(modelDefinition).up({ connection: { ...connection, password: "not-the-password" } });
            await assert.rejects(
                up,
                ({ message }) =>
                    /cannot log in .* as admin: invalid entity name or password/.test(message) &&
                    !message.includes("not-the-password"),
            );
        });
    });

    onTheSimulator(() => {
        for (const version of ["3.6", "4.0"]) {
            it(`keeps a model's storage until told otherwise, on ${version}`, async () => {
                const { connection, simulator } = await simulated({ version: version as "3.6" });
                const resource = new Driver(modelDefinition);
                await resource.up({ connection });
                simulator.models.get(resource.state.id).hasDetachedStorage = true;
                await assert.rejects(resource.destroy(), /still has.* storage.*destroyStorage: true/);
                await assert.rejects(resource.up({ connection, name: "other" }), /name: .*allowDataLoss/);
                await resource.up({ connection, destroyStorage: true, cloud: "localhost" });
                await resource.destroy();
                assert.equal(simulator.models.size, 1);
            });
        }
    });
});
