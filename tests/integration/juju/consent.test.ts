/** Ordinary steps in a row that must lose nothing, and take nothing that is someone else's. */
import assert from "node:assert/strict";
import { stackWith } from "../../support/histories/story";
import { simulated } from "../../support/juju/controller";
import { stackConfig } from "../../support/juju/scale";
import { onTheSimulator } from "../../support/juju/suites";

async function setStage(options = {}) {
    const { simulator, operator, connection } = await simulated();
    const stack = await stackWith(stackConfig(connection), { patience: 20, ...options });
    const live = () => [...simulator.models.values()].find(({ name }) => name === "lab");
    const units = (name: string) =>
        [...live().applications.get(name).units].filter(([, { dying }]) => !dying).map(([unit]) => unit);
    const addUnits = (application: string) =>
        operator.call(live().uuid, "Application.AddUnits", { application, "num-units": 2 });
    return { simulator, operator, stack, live, units, addUnits };
}

const MODEL = `const model = new juju.Model("lab", {});`;
const application = (name: string, args: string, options = "") =>
    `const ${name} = new juju.Application("${name}", { model, charm: "client", ${args} }, { ${options} });`;

onTheSimulator(() => {
    it("leads on from a model that state has and the controller has not", async () => {
        const { stack, simulator, operator, live } = await setStage();
        await stack.up(MODEL);
        await operator.destroyModel(live().uuid);
        await simulator.quiet();
        const program = MODEL + application("web", "");
        await stack.refuses(/there is no model.*`pulumi up --refresh`/, program);
        await stack.up(program, { refresh: true });
        assert.deepEqual([...live().applications.keys()], ["web"]);
    });

    describe("Juju: one object under two names", () => {
        const ends = (endpoint: string) =>
            `endpoints: [{ application: db }, { application: web, endpoint: ${endpoint} }]`;
        const related = `const db = new juju.Application("db", { model, charm: "postgresql-k8s" }), web = new juju.Application("web", { model, charm: "hydra" });`;
        const respellings = {
            "an application, whose model is first a resource and then a name": [
                application("old", `name: "app"`),
                `new juju.Application("fresh", { model: "lab", name: "app", charm: "client", adopt: true });`,
                (model) => model.applications.size,
            ],
            "an integration, whose endpoint is then spelt out": [
                `${related} new juju.Integration("old", { model, ${ends("undefined")} });`,
                `${related} new juju.Integration("fresh", { model, adopt: true, ${ends('"pg-database"')} });`,
                (model) => model.relations.size,
            ],
            "a machine, which is then named by its id": [
                `new juju.Machine("old", { model });`,
                `new juju.Machine("fresh", { model, machineId: "0", adopt: true });`,
                (model) => model.machines.size,
            ],
        } as const;
        it("keeps an application whose new resource is skipped by --continue-on-error @long", async () => {
            const { stack, live } = await setStage({ real: true });
            await stack.up(MODEL + application("old", `name: "app"`));
            const bad = `const bad = new juju.Secret("bad", { model: "none", value: { key: "b" } }, { customTimeouts: { create: "1s" } });`;
            const fresh = application("fresh", `name: "app", adopt: true`, "dependsOn: [bad]");
            await stack.refuses(/there is no model/, MODEL + bad + fresh, { continueOnError: true });
            assert.deepEqual([...live().applications.keys()], ["app"]);
            await stack.up(MODEL + application("fresh", `name: "app", adopt: true`));
            assert.deepEqual([...live().applications.keys()], ["app"]);
        });

        for (const [what, [before, after, count]] of Object.entries(respellings)) {
            it(`keeps ${what}`, async () => {
                const { stack, simulator, live } = await setStage();
                await stack.up(MODEL + before);
                assert.match((await stack.up(MODEL + after)).output, /"fresh" manages it too/);
                await simulator.quiet();
                assert.equal(count(live()), 1);
            });
        }
    });

    describe("Juju: only what the diff showed", () => {
        for (const options of ["", `ignoreChanges: ["units"]`]) {
            it(`leaves units that were added by hand when the config changes${options && `, with ${options}`}`, async () => {
                const { stack, live, units, addUnits } = await setStage();
                await stack.up(MODEL + application("web", "units: 1", options));
                await addUnits("web");
                const { output } = await stack.up(
                    MODEL + application("web", "units: 1, config: { workers: 2 }", options),
                );
                assert.deepEqual(
                    [
                        units("web").length,
                        live().applications.get("web").config.workers,
                        /left as it was found/.test(output),
                    ],
                    [3, 2, !options],
                );
                await stack.up(undefined, { refresh: true });
                assert.equal(units("web").length, options ? 3 : 1);
            });
        }

        it("removes no unit for a diff that showed more of them, and writes nothing", async () => {
            const { stack, live, units, addUnits } = await setStage();
            await stack.up(MODEL + application("web", "units: 1"));
            await addUnits("web");
            for (let tries = 0; tries < 2; tries++)
                await stack.refuses(
                    /would remove unit\(s\) "web\/2".* 3 units, not 1.*--refresh/,
                    MODEL + application("web", "units: 2, config: { workers: 2 }"),
                );
            assert.deepEqual([units("web").length, live().applications.get("web").config], [3, {}]);
        });

        for (const args of ["units: 1", `placement: ["0"]`, `channel: "latest/edge"`]) {
            it(`adopts nothing that ${args} would take something from`, async () => {
                const { stack, operator, live, units } = await setStage();
                await stack.up(MODEL);
                await operator.deploy(live().uuid, "web", "client", 3);
                await stack.refuses(
                    /adopting it would (remove|refresh)/,
                    MODEL + application("web", `adopt: true, trust: true, ${args}`),
                );
                const { revision, trust } = live().applications.get("web");
                assert.deepEqual(
                    [units("web").length, revision, trust, stack.outputs("web")],
                    [3, 10, false, undefined],
                );
                await stack.up(MODEL + application("web", "adopt: true"));
            });
        }

        it("fails again for storage that an older controller cannot change, until that is undone", async () => {
            const { stack, simulator } = await setStage();
            simulator.olderFacades.Application = 19;
            await stack.up(MODEL + application("db", `storage: { data: "1G" }`));
            for (let tries = 0; tries < 2; tries++)
                await stack.refuses(
                    /cannot change storage/,
                    MODEL + application("db", `storage: { data: "2G" }, config: { workers: 2 }`),
                );
            await stack.up(MODEL + application("db", `storage: { data: "1G" }, config: { workers: 2 }`));
        });
    });

    describe("Juju: what goes along", () => {
        it("replaces the machine under a database only with the database's consent", async () => {
            const { stack, live, units } = await setStage();
            const program = (cores: number, more = "") =>
                `${MODEL} const box = new juju.Machine("box", { model, constraints: "cores=${cores}" });` +
                application("db", `placement: [box], storage: { data: "1G" }, destroyStorage: true, ${more}`);
            await stack.up(program(2));
            await stack.refuses(/would discard the data of "db"/, program(4));
            assert.deepEqual(
                [(await stack.up(program(2))).steps, units("db"), live().machines.size],
                [[], ["db/0"], 1],
            );
            await stack.up(program(4, "allowDataLoss: true"));
            assert.deepEqual(units("db"), ["db/1"]);
        });

        it("does not destroy a model under an application that is someone else's", async () => {
            const { stack, operator, live, units } = await setStage();
            await stack.up(MODEL);
            await operator.deploy(live().uuid, "theirs", "client");
            await stack.destroy(/would destroy the applications "theirs".*allowDataLoss/);
            assert.deepEqual(units("theirs"), ["theirs/0"]);
        });

        it("destroys a model with storage by the remedy that its error gives, making nothing again @long", async () => {
            const { stack, live } = await setStage({ real: true });
            const db = application("db", `storage: { data: "1G" }`);
            await stack.up(MODEL + db);
            await stack.destroy(/set destroyStorage: true .*`pulumi up --target '\*\*::lab'`/);
            assert.deepEqual(
                (await stack.up(MODEL.replace("{}", "{ destroyStorage: true }") + db, { target: "lab" })).steps,
                ["update lab"],
            );
            await stack.destroy();
            assert.equal(live(), undefined);
        });
    });
});
