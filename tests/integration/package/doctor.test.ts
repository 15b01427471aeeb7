import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { Stack } from "../../support/engine";
import { daemon } from "../../support/libvirt/daemon";
import { manifest } from "../../support/package";
import { ROOT } from "../../support/paths";
import { run, tryRun } from "../../support/processes";

const CLI = path.join(ROOT, manifest.bin["pulumi-confirmed"]);

/** With a home of its own, so that it finds none of the user's servers. */
function cli(args: string[], { cwd = scratchFolder("site"), env = {} } = {}) {
    return tryRun(process.execPath, [CLI, ...args], { cwd, env: { HOME: cwd, ...env } });
}

describe("pulumi-confirmed doctor", () => {
    it("reports on a working connection and on those that are not configured", async () => {
        const { code, stdout } = await cli(["doctor", "--json"], {
            env: { LIBVIRT_DEFAULT_URI: (await daemon()).uri },
        });
        const { findings } = JSON.parse(stdout);
        assert.deepEqual(
            findings.map(({ status }) => status),
            ["ok", "not configured", "not configured", "not configured"],
        );
        assert.match(findings[0].message, /^libvirt \d+\.\d+\.\d+ on /);
        assert.equal(code, 0);
    });

    it("says what is wrong and how to fix it, and exits with 1", async () => {
        const host = await daemon();
        const { code, stdout } = await cli([
            "doctor",
            "libvirt",
            "-c",
            `libvirt:uri=${host.uriAt(path.join(host.folder, "none"))}`,
        ]);
        assert.match(stdout, /^libvirt +failed: no libvirt daemon listens on .*none. Start libvirtd/);
        assert.equal(code, 1);
    });

    it("names a socket that the user may not open", async function () {
        if (process.getuid() !== 0) this.skip();
        // Root without its right to override file modes, at a socket that belongs to someone else.
        const host = await daemon();
        await run("chown", ["nobody", host.socket]);
        const args = [
            "--bounding-set=-dac_override",
            process.execPath,
            CLI,
            "doctor",
            "libvirt",
            "-c",
            `libvirt:uri=${host.uri}`,
        ];
        const { stdout } = await tryRun("setpriv", args, { cwd: host.folder });
        assert.match(stdout, /no permission to use .*libvirt-sock. Join the group/);
    });

    it("reads a stack's config: secrets through pulumi, and plain values without it", async () => {
        const { uri } = await daemon();
        const stack = await Stack.create({ program: "" });
        await stack.pulumi("config", "set", "--secret", "libvirt:uri", uri);
        const cwd = path.join(stack.home, "init");
        assert.equal((await cli(["doctor", "libvirt", "--stack", "test"], { cwd, env: stack.env })).code, 0);

        writeFileSync(path.join(cwd, "Pulumi.plain.yaml"), `\uFEFFconfig:\r\n  libvirt:uri: ${uri}\r\n`);
        assert.equal((await cli(["doctor", "libvirt", "--stack", "plain"], { cwd })).code, 0);
        assert.match((await cli(["doctor", "libvirt"], { cwd })).output, /say which stack with --stack: plain, test/);
    });

    it("explains itself, and exits with 2 on a wrong command", async () => {
        assert.match((await cli(["--help"])).stdout, /^Usage: pulumi-confirmed COMMAND/);
        for (const args of [[], ["heal"], ["doctor", "xen"], ["doctor", "--jsn"]]) {
            const { code, output } = await cli(args);
            assert.deepEqual([code, /See pulumi-confirmed --help/.test(output)], [2, true]);
        }
    });
});
