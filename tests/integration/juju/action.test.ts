import assert from "node:assert/strict";
import { action } from "../../../providers/juju/resources/action";
import { Driver } from "../../support/driver";
import { stackWith } from "../../support/histories/story";
import { hasAgents } from "../../support/juju/controller";
import { stackConfig } from "../../support/juju/scale";
import { jujuLifecycle, onEachVersion, onTheSimulator, staged } from "../../support/juju/suites";

describe("juju.Action", () => {
    jujuLifecycle(action);

    onEachVersion(({ stage }) => {
        if (!hasAgents) return;
        async function onUnit() {
            const { connection, operator, model } = await stage();
            await operator.deploy(model, "db", "client");
            return { connection, model, unit: "db/leader", action: "echo", params: { text: "the-result" } };
        }

        it("runs once, also if state never heard of it, and again when a trigger changes", async () => {
            const [resource, args] = [new Driver(action), { ...(await onUnit()), triggers: [1] }];
            const runsAfter = async (given: object, options?: object) => (
                await resource.up(given, options),
                resource.outputs.results.runs
            );
            await resource.up(args);
            assert.deepEqual(
                [resource.outputs.results, resource.outputs.ranOn],
                [{ text: "the-result", runs: "1" }, "db/0"],
            );
            // As a kill just before Pulumi's checkpoint leaves it.
            resource.state = undefined;
            assert.equal(await resource.foresee(args), "");
            assert.equal(await runsAfter(args), "1");
            assert.equal(await resource.foresee({ ...args, triggers: [2] }), "will run echo on db/leader");
            assert.equal(await runsAfter({ ...args, triggers: [2] }), "2");
            assert.equal(await runsAfter({ ...args, triggers: [2] }, { replace: true }), "3");
            assert.equal((await resource.get(resource.state.id, { connection: args.connection })).results.runs, "3");
        });

        it("fails with the charm's message and log, runs again in the next up, and names an unknown action", async () => {
            const [resource, args] = [new Driver(action), { ...(await onUnit()), action: "stumble", params: {} }];
            await assert.rejects(
                resource.up(args),
                /failed on db\/0, as operation \d+: the disk is full. Its log ends: looking for the disk/,
            );
            assert.equal(await resource.foresee(args), "will run stumble on db/leader");
            assert.equal(await resource.up(args), "update");
            assert.equal(await resource.up(args), "same");

            const unknown = { ...args, action: "nope" };
            assert.match(await new Driver(action).foresee(unknown), /no action "nope". It has: echo, report/);
            await assert.rejects(new Driver(action).up(unknown), /"nope" not defined/);
        });
    });

    onTheSimulator(() => {
        async function withUnit() {
            const set = await staged();
            await set.operator.deploy(set.model, "db", "client");
            const { connection, model, simulator } = set;
            const args = { connection, model, unit: "db/0", action: "echo", params: { text: "the-result" } };
            return { ...set, args, operations: simulator.models.get(model).operations };
        }

        it("finds the run of a killed create among others, and keeps its result when Juju forgets it", async () => {
            const { simulator, args, operations } = await withUnit();
            const theirs = (id: number, text: string) =>
                operations.set(id, { unit: "db/0", name: "echo", parameters: { text }, status: "completed" });
            for (let id = 0; id < 60; id++) theirs(id, "the-result");
            simulator.models.get(args.model).sequences.operation = 50;
            const resource = new Driver(action);
            simulator.intercept = (method) =>
                void (method === "Action.EnqueueOperation" && (theirs(60, "other"), resource.kill()));
            await assert.rejects(resource.up(args));
            simulator.intercept = undefined;
            await resource.up(args);
            assert.deepEqual([simulator.count("Action.EnqueueOperation"), resource.outputs.operation], [1, 101]);

            operations.clear();
            await resource.refresh();
            assert.deepEqual([await resource.up(args), resource.outputs.results.text], ["same", "the-result"]);
        });

        it("waits for the application that its unit names, keeps its result secret, and leaves no mark", async () => {
            const { connection, simulator, model } = await staged();
            const stack = await stackWith(stackConfig(connection), { real: true });
            const { output } = await stack.up(`const model = "${model}";
                exports.results = new juju.Action("echo", { model, unit: "db/leader", action: "echo", params: { text: "a" } }).results;
                new juju.Application("db", { model, charm: "client" });`);
            assert.doesNotMatch(output + stack.runner.stateText(), /runs/);
            assert.equal(simulator.count("Action.EnqueueOperation"), 1);
            await stack.destroy();
            assert.deepEqual(simulator.models.get(model).annotations.for(`model-${model}`), {});
        });
    });
});
