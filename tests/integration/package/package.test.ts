import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { devTool, manifest, pack } from "../../support/package";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";

const SYSTEMS = ["libvirt", "ignition", "talos", "juju", "kubevirt"];

describe("the packed package", function () {
    this.timeout(300_000);
    let tarball, project, installed;
    const node = (...args: string[]) => run(process.execPath, args, { cwd: project });

    /** Outside the checkout, with only what it says that it depends on. */
    before(async () => {
        tarball = await pack();
        project = scratchFolder("user");
        installed = path.join(project, "node_modules/pulumi-confirmed");
        mkdirSync(installed, { recursive: true });
        await run("tar", ["-xzf", tarball, "-C", installed, "--strip-components=1"]);
        for (const name of [...Object.keys(manifest.dependencies), "@pulumi/pulumi"]) {
            mkdirSync(path.dirname(path.join(project, "node_modules", name)), { recursive: true });
            symlinkSync(path.join(ROOT, "node_modules", name), path.join(project, "node_modules", name));
        }
    });

    const filesEnding = (ending: string) =>
        readdirSync(installed, { recursive: true, encoding: "utf8" })
            .filter((file) => file.endsWith(ending))
            .map((file) => path.join(installed, file));

    it("passes publint", () => assert.doesNotReject(run(devTool("publint"), ["run", "--strict", tarball])));

    it("has types under every module resolution, by attw", () =>
        assert.doesNotReject(run(devTool("attw"), ["--no-definitely-typed", tarball])));

    it("needs exactly the packages that it depends on", () => {
        const required = filesEnding(".js").flatMap((file) => [
            ...readFileSync(file, "utf8").matchAll(/(?:require|import)\("((?:@[\w-]+\/)?\w[\w.-]*)["/]/g),
        ]);
        const names = new Set(
            required.map(([, name]) => name).filter((name) => !["module", "@pulumi/pulumi"].includes(name)),
        );
        assert.deepEqual([...names].sort(), Object.keys(manifest.dependencies).sort());
    });

    it("has public types that need nothing of the providers, and so no zod", async () => {
        const entries = Object.values<{ types?: string }>(manifest.exports).flatMap(({ types }) => types ?? []);
        const files = await run(devTool("tsc"), ["--listFilesOnly", "--module", "node16", ...entries], {
            cwd: installed,
        });
        assert.match(files, /dist\/sdk\/libvirt\/pool\.d\.ts/);
        assert.doesNotMatch(files, /dist\/providers|zod/);
    });

    it("has no any in its public types", () => {
        const withoutComments = (file) => readFileSync(file, "utf8").replace(/\/\*.*?\*\/|"[^"]*"/gs, "");
        const loose = filesEnding(".d.ts").filter(
            (file) => file.includes("/dist/sdk/") && /\bany\b/.test(withoutComments(file)),
        );
        assert.deepEqual(loose, []);
    });

    it("gives the same classes by every entry point, from CommonJS and from ES modules", async () => {
        const program = `import { createRequire } from "node:module";
            import assert from "node:assert";
            import * as root from "pulumi-confirmed";
            import { libvirt } from "pulumi-confirmed";
            const require = createRequire(process.cwd() + "/");
            assert(libvirt.Pool);
            for (const name of ${JSON.stringify([...SYSTEMS, "testing"])}) {
                const [imported, required] = [await import("pulumi-confirmed/" + name), require("pulumi-confirmed/" + name)];
                assert.deepEqual(Object.keys(root[name]), Object.keys(required));
                for (const key of Object.keys(required)) assert(imported[key] === required[key] && root[name][key] === required[key], key);
                console.log(name, Object.keys(required).length > 0);
            }`;
        assert.equal(
            await node("--input-type=module", "-e", program),
            [...SYSTEMS, "testing"].map((name) => `${name} true\n`).join(""),
        );
    });

    it("loads no system before it is used, and no client or large library with one", async () => {
        const loadedBy = async (code: string): Promise<string[]> => {
            const program = `require("@pulumi/pulumi"); const before = new Set(Object.keys(require.cache)); ${code};
                console.log(JSON.stringify(Object.keys(require.cache).filter((file) => !before.has(file))));`;
            return JSON.parse(await node("-e", program));
        };
        assert.deepEqual(
            (await loadedBy(`require("pulumi-confirmed")`)).filter((file) => !/lazy|util/.test(file)),
            [],
        );
        const loaded = await loadedBy(SYSTEMS.map((name) => `require("pulumi-confirmed/${name}")`).join());
        const heavy =
            /node_modules\/(yaml|ws|ssh2|@xmldom|@peculiar|@grpc|protobufjs)\/|providers\/\w+\/client(\.js|\/client)/;
        assert.deepEqual(
            loaded.filter((file) => heavy.test(file)),
            [],
        );
    });
});
