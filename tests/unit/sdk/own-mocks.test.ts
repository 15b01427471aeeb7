import assert from "node:assert/strict";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";
import { fixtureFile, readFixture } from "../../support/state-fixture";

describe("Pulumi's own setMocks, with four arguments and ids of its own", () => {
    it("run a program with every resource, and give each its name", async () => {
        const script = `(async () => {
            const pulumi = require("@pulumi/pulumi"), inputsOf = {};
            const newResource = ({ type, name, inputs }) => ({ id: name + "_id", state: (inputsOf[type + name] = inputs) });
            await pulumi.runtime.setMocks({ newResource, call: ({ inputs }) => inputs }, "project", "stack", false);
            pulumi.runtime.setAllConfig(${JSON.stringify(readFixture(1).config)});
            require("${fixtureFile(1, "program.js")}");
            const { juju, kubevirt } = require("pulumi-confirmed");
            const spec = { source: { blank: {} }, storage: {} };
            const volumes = [{ name: "root" }, {}].map((metadata, at) => new kubevirt.DataVolume("dv" + at, { metadata, spec }));
            const model = new juju.Model("m", {});
            const ends = ["a", "b"].map((name) => ({ application: new juju.Application(name, { model, charm: "c" }) }));
            const { endpoints } = new juju.Integration("link", { model, endpoints: ends });
            pulumi.all([volumes[0].name, volumes[1].name, endpoints]).apply((seen) =>
                process.on("exit", () => console.log(JSON.stringify([Object.keys(inputsOf).length, ...seen]))));
        })()`;
        const [count, fixed, drawn, endpoints] = JSON.parse(await run(process.execPath, ["-e", script], { cwd: ROOT }));
        assert.ok(count > 36, `only ${count} resources were declared`);
        assert.deepEqual([fixed, endpoints], ["root", [{ application: "a" }, { application: "b" }]]);
        assert.match(drawn, /^dv1-[\da-f]{7}$/);
    });
});
