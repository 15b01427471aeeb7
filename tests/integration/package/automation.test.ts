import assert from "node:assert/strict";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { engineEnvironment, projectFolder } from "../../support/engine";
import { Daemon, daemon, otherDaemon } from "../../support/libvirt/daemon";
import { ROOT } from "../../support/paths";
import { tryRun } from "../../support/processes";

const IMPORTS = {
    cjs: `const { LocalWorkspace } = require("@pulumi/pulumi/automation"); const { libvirt } = require("pulumi-confirmed");`,
    mjs: `import { LocalWorkspace } from "@pulumi/pulumi/automation/index.js"; import * as libvirt from "pulumi-confirmed/libvirt";`,
};

/** The pool is a plain name declared last, so that each stack needs its own register of names. */
const PROGRAM = `(path) => async () => {
    const disk = new libvirt.Volume("disk", { pool: "lab", name: "disk", size: "1MiB" });
    new libvirt.Pool("lab", { name: "lab", path });
    return { path: disk.path };
}`;

describe("the Automation API", function () {
    this.timeout(300_000);
    let project, env;
    beforeEach(async () => {
        project = projectFolder();
        env = await engineEnvironment(scratchFolder("engine"));
    });

    async function tool(body: string, imports = IMPORTS.cjs) {
        const file = path.join(project, imports === IMPORTS.mjs ? "tool.mjs" : "tool.cjs");
        writeFileSync(
            file,
            `${imports}\nconst program = ${PROGRAM};\n(async () => { ${body} })().catch((e) => (console.error(e.message), process.exit(1)));`,
        );
        return tryRun(process.execPath, [file], { cwd: project, env });
    }

    async function assertWorks(body: string, imports?: string) {
        const { code, output } = await tool(body, imports);
        assert.equal(code, 0, output);
    }

    it("gets a preview's lines as events, without a marked secret, unless they are turned off", async () => {
        const host = await Daemon.start();
        await host.addPool("taken");
        const { code, stdout, output } = await tool(
            `const { secret } = require("@pulumi/pulumi");
            const adopting = async () => void new libvirt.Pool("lab", { name: "taken", path: secret("/hush/hush"), adopt: true });
            const stack = await LocalWorkspace.createStack({ projectName: "tool", stackName: "s", program: adopting });
            await stack.setConfig("libvirt:uri", { value: "${host.uri}" });
            const onEvent = ({ diagnosticEvent: said }) => said && said.severity !== "debug" && console.log(said.message);
            await stack.preview({ onEvent, diff: true, onOutput: (text) => /hush/.test(text) && console.log(text) });
            console.log("off");
            await stack.setConfig("pulumi-confirmed:preview", { value: "false" });
            await stack.preview({ onEvent });`,
        );
        const [on, off] = stdout.split(/^off$/m);
        assert.equal(code, 0, output);
        assert.match(on, /pool "lab": will adopt "taken", and change it[^]*pool "lab": path: changed/);
        assert.doesNotMatch(`${off} ${stdout.match(/hush/)}`, /adopt|hush/);
    });

    it("runs two inline stacks at once on two hosts, and destroys them from a process without the program @long", async () => {
        const hosts = [await daemon(), await otherDaemon()];
        const sites = hosts.map((host, at) => ({
            stackName: `s${at}`,
            uri: host.uri,
            path: host.newPath(),
            workDir: at ? scratchFolder() : undefined,
        }));
        await assertWorks(
            `await Promise.all(${JSON.stringify(sites)}.map(async ({ stackName, uri, path, workDir }) => {
                const stack = await LocalWorkspace.createStack({ projectName: "tool", stackName, program: program(path) }, { workDir });
                await stack.setConfig("libvirt:uri", { value: uri });
                await stack.up();
            }));`,
            IMPORTS.mjs,
        );
        for (const [at, host] of hosts.entries())
            assert.match(await host.virsh("vol-list", "lab"), new RegExp(`^disk +${sites[at].path}/disk$`));

        await assertWorks(
            `await Promise.all(["s0", "s1"].map(async (stackName) =>
                (await LocalWorkspace.selectStack({ projectName: "tool", stackName, program: async () => {} })).destroy()));`,
            `const { LocalWorkspace } = require("@pulumi/pulumi/automation");`,
        );
        for (const host of hosts) assert.deepEqual(await host.list("pool-list", "--all"), []);
    });

    it("runs a local program that is an ES module @long", async () => {
        const host = await daemon();
        const directory = host.newPath();
        writeFileSync(path.join(project, "package.json"), '{ "type": "module" }');
        writeFileSync(
            path.join(project, "Pulumi.yaml"),
            "name: local\nmain: index.js\nruntime: { name: nodejs, options: { typescript: false } }",
        );
        writeFileSync(
            path.join(project, "index.js"),
            `import { libvirt } from "pulumi-confirmed"; await (${PROGRAM})("${directory}")();`,
        );
        const select = `const stack = await LocalWorkspace.createOrSelectStack({ stackName: "s", workDir: "." });`;
        await assertWorks(
            `${select} await stack.setConfig("libvirt:uri", { value: "${host.uri}" }); await stack.up();`,
        );
        assert.deepEqual(readdirSync(directory), ["disk"]);
        await assertWorks(`${select} await stack.destroy();`);
        assert.deepEqual(await host.list("pool-list", "--all"), []);
    });

    it("names the cure when the provider's folder lacks the package, and the cure works @long", async () => {
        const host = await daemon();
        const inline = (options) => `const stack = await LocalWorkspace.createOrSelectStack(
                { projectName: "tool", stackName: "s", program: program("${host.newPath()}") },
                ${JSON.stringify({ projectSettings: { name: "tool", runtime: "nodejs" }, ...options })});
            await stack.setConfig("libvirt:uri", { value: "${host.uri}" });
            await stack.preview();`;
        const workDir = scratchFolder();
        assert.match((await tool(inline({ workDir }))).output, /Cannot find module '@pulumi\/pulumi/);
        await assertWorks(inline({ workDir, envVars: { NODE_PATH: path.join(project, "node_modules") } }));

        mkdirSync(path.join(workDir, "node_modules"));
        symlinkSync(path.join(ROOT, "node_modules/@pulumi"), path.join(workDir, "node_modules/@pulumi"));
        assert.match(
            (await tool(inline({ workDir }))).output,
            /Cannot load pulumi-confirmed from .*: install it there, or set NODE_PATH/,
        );
    });
});
