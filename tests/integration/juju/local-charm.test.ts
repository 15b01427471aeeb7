import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { action } from "../../../providers/juju/resources/action";
import { application } from "../../../providers/juju/resources/application";
import { skippingClock } from "../../support/clocks";
import { Driver } from "../../support/driver";
import { localCharm } from "../../support/juju/charm-archive";
import { isReal } from "../../support/juju/controller";
import { itWithAgents, onEachVersion } from "../../support/juju/suites";

describe("a Juju application from local files", () => {
    onEachVersion(({ stage }) => {
        async function local(more: object = {}) {
            const { connection, operator, simulator, model } = await stage();
            const charm = localCharm("archive");
            const bundle = path.join(path.dirname(charm.file), "bundle.tgz");
            writeFileSync(bundle, "first bundle");
            const args = { connection, model, charm: charm.file, units: 0, resources: { bundle }, ...more };
            const resource = new Driver(application, { name: "web", clock: isReal ? undefined : skippingClock() });
            const entities = [{ tag: "application-web" }];
            async function live() {
                const { results } = await operator.call(model, "Resources.ListResources", { entities });
                const { fingerprint } = results[0].resources.find(({ name }) => name === "bundle");
                return { charm: (await operator.status(model)).applications.web.charm, fingerprint };
            }
            return { simulator, resource, args, charm, bundle, live };
        }

        it("is refreshed when a file's content changes, and only then", async () => {
            const { resource, args, charm, bundle, live } = await local({ config: { ratio: 1.5 }, trust: true });
            assert.match(
                await resource.foresee({ ...args, config: { colour: "red" } }),
                /^will deploy archive from .*no option "colour"/,
            );
            await resource.up(args);
            const first = await live();
            charm.build("first");
            await resource.refresh();
            assert.equal(await resource.up(args), "same");

            writeFileSync(bundle, "second bundle");
            assert.equal(await resource.foresee(args), 'will give its units another resource "bundle"');
            assert.equal(await resource.up(args), "update");
            const second = await live();
            assert.deepEqual([second.charm, second.fingerprint === first.fingerprint], [first.charm, false]);

            charm.build("second");
            assert.match(await resource.foresee(args), /^will refresh it from revision \d of a local charm/);
            assert.equal(await resource.up(args), "update");
            const third = await live();
            assert.deepEqual([third.charm === first.charm, third.fingerprint], [false, second.fingerprint]);
            assert.equal(await resource.up(args), "same");
        });

        it("needs its files only to send them", async () => {
            const { resource, args, charm, bundle } = await local();
            await resource.up(args);
            for (const file of [charm.file, bundle]) rmSync(file);
            await resource.refresh();
            assert.equal(await resource.up({ ...args, config: { workers: 2 } }), "update");
            await assert.rejects(resource.up({ ...args, charm: "./missing.charm" }), /cannot read .\/missing.charm/);
            await resource.destroy();
        });

        it("is adopted as it is, and replaced only for a charm of another name", async () => {
            const { resource, args, live } = await local();
            await resource.up(args);
            const [heir, before] = [new Driver(application, { name: "web" }), await live()];
            await heir.up({ ...args, adopt: "exact" });
            assert.deepEqual(await live(), before);
            assert.equal(await heir.preview({ ...args, charm: localCharm("client").file }), "replace");
        });

        itWithAgents("moves between Charmhub and a file in place", async () => {
            const { resource, args, live } = await local({ resources: {} });
            const sources = [];
            for (const charm of ["archive", args.charm, "archive"]) {
                const step = await resource.up({ ...args, charm });
                sources.push(`${step} ${(await live()).charm.split(":")[0]}`);
            }
            assert.deepEqual(sources, ["create ch", "update local", "update ch"]);
        });

        itWithAgents("runs what was sent, and does not pass on the status from before a failing upgrade", async () => {
            const { simulator, resource, args, charm } = await local({ units: 1, waitForActive: true });
            await resource.up(args);
            const [report, { connection, model }] = [new Driver(action), args];
            await report.up({ connection, model, unit: "web/0", action: "report" });
            assert.equal(report.outputs.results.build, "first");
            if (isReal) assert.equal(report.outputs.results.bundle, "first bundle");

            charm.build("broken upgrade-charm");
            const start = simulator?.delays.start;
            if (simulator) simulator.delays.start = 400;
            await assert
                .rejects(resource.up(args), /hook failed: "upgrade-charm"/)
                .finally(() => simulator && (simulator.delays.start = start));
        });
    });
});
