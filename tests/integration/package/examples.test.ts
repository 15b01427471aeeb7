import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { STATE_VERSION } from "../../../providers/core/state";
import { scratchFolder } from "../../support/cleanup";
import { engineEnvironment } from "../../support/engine";
import { daemon } from "../../support/libvirt/daemon";
import { leftOn, needsRoot, tinyGuest } from "../../support/libvirt/tiny-guest";
import { devTool } from "../../support/package";
import { ROOT } from "../../support/paths";
import { run, tryRun } from "../../support/processes";
import { fixtureFile, readFixture } from "../../support/state-fixture";

/** A module that makes any socket an error. */
function noSockets(): string {
    const file = path.join(scratchFolder(), "no-sockets.js");
    writeFileSync(
        file,
        `require("node:net").Socket.prototype.connect = () => { console.log("a socket was opened"); process.exit(9); };`,
    );
    return file;
}

describe("mocks", () => {
    it("pass the tests of the example unit-tests, with no socket", async () => {
        const args = [
            "--no-config",
            "--timeout=100000",
            "--require=tsx/cjs",
            `--require=${noSockets()}`,
            "examples/unit-tests/site.spec.ts",
        ];
        assert.match(await run(devTool("mocha"), args, { cwd: ROOT }), /5 passing/);
    });

    it("give every resource its outputs, the same on each run, with no socket", async () => {
        const program = `(async () => {
            const mocks = await require("pulumi-confirmed/testing").setMocks({ config: ${JSON.stringify(readFixture(STATE_VERSION).config)} });
            require("${fixtureFile(STATE_VERSION, "program.js")}");
            const { catalogOf, SYSTEMS } = require("./dist/sdk/core/catalogs");
            const resources = (await mocks.resources()).toSorted((a, b) => (a.type + a.name).localeCompare(b.type + b.name));
            const missing = SYSTEMS.flatMap((system) => catalogOf(system).definitions).flatMap(({ token, sdk: { outputs } }) =>
                Object.keys(outputs).filter((key) => resources.find(({ type }) => type === token).outputs[key] === undefined).map((key) => token + " " + key));
            console.log(JSON.stringify({ missing, resources }));
        })()`;
        const mocked = async () =>
            JSON.parse(await run(process.execPath, ["-r", noSockets(), "-e", program], { cwd: ROOT }));
        const first = await mocked();
        assert.deepEqual(first.missing, []);
        assert.deepEqual(await mocked(), first);
    });
});

describe("the example automation-tool", function () {
    this.timeout(600_000);
    needsRoot();

    it("makes a guest, prints its address, exits with 2 on drift, and leaves nothing @long", async () => {
        const [host, { image }] = [await daemon(), await tinyGuest()];
        const tool = [
            "-r",
            "tsx/cjs",
            "index.ts",
            "--uri",
            host.uri,
            "--image",
            image,
            "--pool-path",
            host.newPath(),
            "--type",
            "qemu",
        ];
        const meddle = [
            "sh",
            "-c",
            'virsh -c "$1" domifaddr "$GUEST_NAME"; virsh -c "$1" destroy "$GUEST_NAME"',
            "sh",
            host.uri,
        ];
        const options = {
            cwd: path.join(ROOT, "examples/automation-tool"),
            env: await engineEnvironment(scratchFolder("engine")),
        };
        const { code, output } = await tryRun(process.execPath, [...tool, "--", ...meddle], options);
        assert.match(
            output,
            /create libvirt:Domain: confirmed\naddress: (192\.168\.177\.\d+)\n[^]* \1\/24[^]*drift: \{"update":1\}/,
        );
        assert.doesNotMatch(output, /RegisterResource/);
        assert.deepEqual([code, await leftOn(host)], [2, []]);
    });
});
