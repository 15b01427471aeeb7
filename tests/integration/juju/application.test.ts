import assert from "node:assert/strict";
import { application } from "../../../providers/juju/resources/application";
import { machine } from "../../../providers/juju/resources/machine";
import { hurried } from "../../support/clocks";
import { Driver } from "../../support/driver";
import { isReal } from "../../support/juju/controller";
import { itBefore4, jujuLifecycle, onTheSimulator, staged, stageEach } from "../../support/juju/suites";

/** No real controller here has containers, or can change both a base and storage. */
const itSimulated = isReal ? it.skip : it;

describe("juju.Application", () => {
    jujuLifecycle(application);

    describe("on the simulator or the real API server", () => {
        let connection, operator, model;
        stageEach((set) => ({ connection, operator, model } = set));

        const live = async (name: string) => (await operator.status(model)).applications[name];
        /** Brings it up in place, and shows that a refresh then finds no drift. */
        async function changer(args: object) {
            const resource = new Driver(application, { name: "web" });
            const up = async (overrides: object, step = "update") => {
                assert.equal(await resource.up({ connection, model, ...args, ...overrides }), step);
                await resource.refresh();
                assert.equal(await resource.preview({ connection, model, ...args, ...overrides }), "same");
            };
            await up({}, "create");
            return up;
        }

        it("follows a channel or a revision, and keeps the installed one when that is left out", async () => {
            const up = await changer({ charm: "server", units: 0, channel: "latest/stable", revision: 7 });
            const revisions = [(await live("web"))["charm-rev"]];
            for (const overrides of [
                { revision: undefined },
                { revision: 8 },
                { channel: "2/edge", revision: undefined },
            ]) {
                await up(overrides);
                revisions.push((await live("web"))["charm-rev"]);
            }
            assert.deepEqual([revisions, (await live("web"))["charm-channel"]], [[7, 7, 8, 13], "2/edge"]);
        });

        itSimulated("changes its base, constraints, exposure, storage and count in place", async () => {
            const up = await changer({
                charm: "server",
                base: "ubuntu@22.04",
                constraints: "mem=1G",
                units: 3,
                config: { ratio: "1.0", debug: true },
                storage: { data: "rootfs,1G" },
            });
            await up({
                base: "ubuntu@24.04",
                constraints: "cores=2",
                units: 1,
                storage: { data: "2G" },
                expose: { port0: { cidrs: ["10.0.0.0/8"] }, "": {} },
                bindings: { port0: "alpha" },
            });
            const { base, units, "exposed-endpoints": exposed } = await live("web");
            assert.deepEqual(
                [base.channel, Object.keys(units), exposed.port0["expose-to-cidrs"]],
                ["24.04/stable", ["web/0"], ["10.0.0.0/8"]],
            );
            assert.deepEqual((await operator.call(model, "Application.Get", { application: "web" })).constraints, {
                arch: "amd64",
                cores: 2,
            });
            const { results } = await operator.call(model, "Application.GetApplicationStorage", {
                entities: [{ tag: "application-web" }],
            });
            assert.equal(results[0]["storage-constraints"].data.size, 2048);
            await up({ base: undefined, units: 1, expose: { port0: { cidrs: ["10.0.0.0/8"] } } });
            assert.deepEqual(Object.keys((await live("web"))["exposed-endpoints"]), ["port0"]);
            await up({ base: undefined, units: 1 });
            assert.equal((await live("web")).exposed, false);
        });

        itBefore4("takes resources by revision and as images", async () => {
            const up = await changer({
                charm: "server",
                units: 0,
                resources: { bundle: 2, image: "example.invalid/web:1" },
            });
            const resources = async () => {
                const { results } = await operator.call(model, "Resources.ListResources", {
                    entities: [{ tag: "application-web" }],
                });
                return Object.fromEntries(results[0].resources.map((resource) => [resource.name, resource]));
            };
            const before = await resources();
            await up({ resources: { bundle: 3, image: "example.invalid/web:2" } });
            const after = await resources();
            assert.deepEqual([before.bundle.revision, after.bundle.revision, after.image.origin], [2, 3, "upload"]);
            assert.notEqual(after.image.fingerprint, before.image.fingerprint);
        });

        itSimulated("moves from a machine to a container", async () => {
            const machines = [new Driver(machine), new Driver(machine)];
            await Promise.all(
                machines.map((one, at) =>
                    one.up({
                        connection,
                        model,
                        base: "ubuntu@24.04",
                        waitForStart: false,
                        placement: at ? "lxd" : undefined,
                    }),
                ),
            );
            const [first, second] = machines.map(({ outputs }) => outputs.machineId);
            const up = await changer({ charm: "client", placement: [first] });
            await up({ placement: [second] });
            assert.deepEqual(
                Object.values<{ machine: string }>((await live("web")).units).map((unit) => unit.machine),
                [second],
            );
        });

        it("has no unit count if it is a subordinate", async () => {
            const resource = new Driver(application);
            await resource.up({ connection, model, charm: "sidecar" });
            assert.equal(resource.outputs.units, 0);
            await assert.rejects(resource.up({ connection, model, charm: "sidecar", units: 2 }), /subordinate charm/);
        });

        it("names an unknown charm and an unknown option", async () => {
            const resource = new Driver(application);
            await assert.rejects(resource.up({ connection, model, charm: "nope" }), /charm "nope".*not found/);
            await assert.rejects(
                resource.up({ connection, model, charm: "client", config: { colour: "red" } }),
                /unknown option "colour"/,
            );
            assert.equal(resource.state, undefined);
        });

        it("is not replaced when its model is named in another way", async () => {
            const { name } = (await operator.models()).find(({ uuid }) => uuid === model);
            const up = await changer({ charm: "client", units: 0 });
            for (const reference of [name, `admin/${name}`, model]) await up({ model: reference });
        });
    });

    onTheSimulator(() => {
        it("reports a failed hook with its unit, keeps the application, and lets a change of config cure it", async () => {
            const { connection, model } = await staged();
            const resource = new Driver(application, {
                name: "web",
                clock: hurried,
                timeouts: { create: 1e8, update: 1e8 },
            });
            const args = { connection, model, charm: "server", waitForActive: true };
            await assert.rejects(
                resource.up({ ...args, config: { "fail-hook": "install" } }),
                /unit web\/0 is in error: hook failed: "install".*kept in state/,
            );
            assert.equal(await resource.up(args), "update");
        });
    });
});
