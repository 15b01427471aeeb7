import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { application } from "../../../providers/juju/resources/application";
import { integration } from "../../../providers/juju/resources/integration";
import { offer } from "../../../providers/juju/resources/offer";
import { secret } from "../../../providers/juju/resources/secret";
import { UNKNOWN } from "../../../providers/util/unknown";
import { Driver } from "../../support/driver";
import { onTheSimulator, staged, stageEach } from "../../support/juju/suites";

describe("a preview of Juju", () => {
    describe("on the simulator or a real controller", () => {
        let connection, operator, model, core, toOffer;
        stageEach((set) => ({ connection, operator, model, core, toOffer } = set));

        const ofNew = (args: object) => new Driver(application).foresee({ connection, model, ...args });
        async function deployed(args: object) {
            const web = new Driver(application, { name: "web" });
            const all = { connection, model, charm: "server", units: 0, ...args };
            await web.up(all);
            return (overrides: object) => web.foresee({ ...all, ...overrides });
        }

        it("says which revision a new application gets, also in a model that is yet to be made", async () => {
            for (const where of [model, UNKNOWN, "not-yet"]) {
                const said = await ofNew({ model: where, charm: "server", channel: "latest/edge" });
                assert.match(said, /^will deploy revision 13 of server, from (latest\/)?edge$/);
                assert.match(await ofNew({ model: where, charm: "nope" }), /^warning: charm "nope".*Name nope not/);
            }
            assert.equal(Object.keys((await operator.status(model)).applications).length, 3);
        });

        it("says where a channel leads", async () => {
            const foresee = await deployed({ channel: "latest/stable" });
            assert.match(
                await foresee({ channel: "latest/edge" }),
                /^will refresh it from revision 10 of (latest\/)?stable will then run revision 13 of latest\/edge$/,
            );
        });

        it("names an option or an endpoint that the charm lacks", async () => {
            const foresee = await deployed({});
            assert.match(await foresee({ config: { colour: "red" } }), /no option "colour". It has: .*greeting/);
            assert.match(await foresee({ expose: { nope: {} } }), /no endpoint "nope". It has: .*port0/);
            const ends = [
                { application: "web", endpoint: "nope" },
                { ...toOffer(0).endpoints[1], endpoint: "port1" },
            ];
            assert.match(
                await new Driver(integration).foresee({ ...toOffer(0), endpoints: ends }),
                /web has no endpoint "nope".*offer0 has no endpoint "port1". It has:.* port0/,
            );
            assert.match(
                await new Driver(offer).foresee({
                    connection,
                    model: core,
                    application: "server",
                    endpoints: ["nope"],
                }),
                /^warning: server has no endpoint "nope"/,
            );
        });
    });

    onTheSimulator(() => {
        async function web(cloud?: string) {
            const set = await staged();
            const model = cloud ? await set.operator.addModel("other", { cloud }) : set.model;
            const resource = new Driver(application, { name: "web" });
            const args = { connection: set.connection, model, charm: "server", units: 3 };
            await resource.up(args);
            await set.simulator.quiet();
            return { ...set, foresee: (overrides: object) => resource.foresee({ ...args, ...overrides }) };
        }

        it("names the units that will go, on machines and on Kubernetes", async () => {
            for (const cloud of [undefined, "microk8s"])
                assert.equal(await (await web(cloud)).foresee({ units: 1 }), 'will remove unit(s) "web/1", "web/2"');
        });

        it("names the units and relations that a replacement takes", async () => {
            const { operator, model, foresee } = await web();
            await operator.integrate(model, "web:port0", "hydra");
            assert.match(
                await foresee({ charm: "client" }),
                /^replacing it will remove the application with "web\/0", "web\/1", "web\/2", and break the relations "hydra:port0 web:port0" will deploy/,
            );
        });

        it("says what an unknown input may do", async () => {
            const { connection, model, foresee } = await web();
            assert.match(await foresee({ units: UNKNOWN }), /^may remove unit\(s\) among "web\/0"/);
            assert.match(await foresee({ channel: UNKNOWN }), /^may refresh it from revision 10/);
            const token = new Driver(secret);
            await token.up({ connection, model, value: { key: "text" } });
            assert.match(await token.foresee({ connection, model, value: { key: UNKNOWN } }), /^may give the secret's/);
        });

        it("names the unknown option of a new application, and asks once for many", async () => {
            const { connection, simulator, model } = await staged();
            const printed: string[] = [];
            const deployment = new Deployment((line) => printed.push(line));
            const args = { connection, model, charm: "server", config: { colour: "red" } };
            for (const name of ["one", "two"]) await new Driver(application, { name, deployment }).foresee(args);
            deployment.close();
            assert.equal(printed.filter((line) => line.includes('unknown option "colour"')).length, 2);
            assert.equal(simulator.count("Application.DeployFromRepository"), 1);
        });

        it("says that a skewed offer breaks an application's other relations", async () => {
            const { operator, model, stage, toOffer } = await staged();
            const foresee = (at: number) => new Driver(integration).foresee(toOffer(at));
            await Promise.all([stage.skew(0, 1), stage.skew(1, 2), stage.skew(2, 1)]);
            await operator.removeSaas(model, "offer2");
            assert.equal(await foresee(0), "");
            assert.match(await foresee(2), /^may break hydra's other relations into admin\/core/);
            await stage.integrate("hydra", 0);
            assert.match(await foresee(1), /^will break hydra's other relations into \S+ for a moment$/);
        });
    });
});
