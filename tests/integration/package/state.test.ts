import assert from "node:assert/strict";
import { cpSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { forwarder, pulumiType, STATE_VERSION } from "../../../providers/core/state";
import { catalogOf, SYSTEMS } from "../../../sdk/core/catalogs";
import { ROOT } from "../../support/paths";
import { fixtureStack, readFixture } from "../../support/state-fixture";

describe("stored state", function () {
    this.timeout(300_000);

    for (let version = 1; version <= STATE_VERSION; version++) {
        it(`of format ${version} shows no diff, from another install path`, async () => {
            const { recordedAt, config, stack: exported } = readFixture(version);
            const stack = await fixtureStack(version, { config });
            const at = (name: string) => path.join(stack.folder, name);

            const installed = at("node_modules/pulumi-confirmed");
            rmSync(installed);
            for (const name of ["package.json", "dist"])
                cpSync(path.join(ROOT, name), path.join(installed, name), { recursive: true });
            symlinkSync(path.join(ROOT, "node_modules"), path.join(installed, "node_modules"));

            // On any later day its certificates would be due for renewal, which is a change.
            writeFileSync(
                at("then.js"),
                `const now = Date.now, by = now() - ${Date.parse(recordedAt)}; Date.now = () => now() - by;`,
            );
            stack.env.NODE_OPTIONS = `--require ${at("then.js")}`;
            const { salt } = exported.deployment.secrets_providers.state;
            writeFileSync(path.join(stack.home, "init/Pulumi.test.yaml"), `encryptionsalt: ${salt}\n`);
            writeFileSync(at("stack.json"), JSON.stringify(exported));
            await stack.pulumi("stack", "import", "--file", at("stack.json"));

            const { steps, output } = await stack.preview();
            assert.deepEqual(steps, []);
            assert.match(output, /\b3\d unchanged/);
        });
    }

    it("of today's format holds every resource type, and each format has the forwarder that is written today", () => {
        const tokens = SYSTEMS.flatMap((system) => catalogOf(system).definitions.map(({ token }) => token));
        for (let version = 1; version <= STATE_VERSION; version++) {
            const { resources } = readFixture(version).stack.deployment;
            for (const token of tokens) {
                const stored = resources.find(({ type }) => type === pulumiType(token));
                if (stored || version === STATE_VERSION)
                    assert.equal(stored?.["outputs"].__provider, forwarder(token), token);
            }
        }
    });
});
