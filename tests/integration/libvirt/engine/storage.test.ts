import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { Stack } from "../../../support/engine";
import { otherDaemon } from "../../../support/libvirt/daemon";
import { qcow2Image, sha256, writeAsGuest } from "../../../support/libvirt/images";
import { storageStage } from "../../../support/libvirt/storage-stage";
import { ROOT } from "../../../support/paths";
import { run } from "../../../support/processes";

describe("libvirt storage under the engine", function () {
    this.timeout(300_000);
    let stage, host, config;
    beforeEach(async () => {
        stage = await storageStage();
        ({ host } = stage);
        config = { "libvirt:uri": host.uri };
    });

    it("runs the quick start through npm start", async () => {
        const output = await run(process.execPath, ["-r", "tsx/cjs", "-e", START], { cwd: ROOT });
        assert.match(output, /base-\w{7} .* 64.00 MiB[^]*disk-\w{7} .* 20.00 GiB[^]*8 deleted[^]*confirmed gone/);
    });

    for (const flags of [[], ["--parallel=1"]]) {
        it(`leaves nothing of a program whose pool is a plain name declared last${flags.length > 0 ? ` ${flags} @long` : ""}`, async () => {
            const directory = host.newPath();
            const program = `
                const base = new libvirt.Volume("almalinux-8", {
                    name: "almalinux-8.qcow2", pool: "kubelab", source: "${await qcow2Image(stage.source("image"))}", format: "qcow2" });
                new libvirt.Volume("kubernetes-1", { name: "kubernetes-1.qcow2", pool: "kubelab", backingVolume: base, format: "qcow2" });
                new libvirt.Pool("kubelab", { name: "kubelab", path: "${directory}" });`;
            const stack = await Stack.create({ program, config });
            assert.deepEqual((await stack.up(...flags)).steps, [
                "create kubelab",
                "create almalinux-8",
                "create kubernetes-1",
            ]);
            assert.deepEqual(readdirSync(directory).sort(), ["almalinux-8.qcow2", "kubernetes-1.qcow2"]);
            assert.equal((await host.list("vol-list", "kubelab")).length, 2);
            assert.deepEqual((await stack.destroy(...flags)).steps, [
                "delete kubernetes-1",
                "delete almalinux-8",
                "delete kubelab",
            ]);
            assert.ok(!existsSync(directory) && !(await host.list("pool-list", "--all", "--name")).includes("kubelab"));
            assert.deepEqual(await host.list("secret-list"), []);
        });
    }

    it("shows no change, survives a stopped pool and another host, and restores a lost base @long", async () => {
        const source = await qcow2Image(stage.source("image"));
        const program = `
            const pool = new libvirt.Pool("lab", { path: "${host.newPath()}" });
            const base = new libvirt.Volume("base", { pool, source: "${source}" });
            new libvirt.Volume("disk", { pool, backingVolume: base, size: "1GiB", allowDataLoss: true });`;
        const stack = await Stack.create({ program, config });
        await stack.up();
        const [lab, base, disk] = ["lab", "base", "disk"].map((name) => stack.resource(name).outputs);
        const assertData = await writeAsGuest(disk.path);
        assert.deepEqual((await stack.up("--refresh")).changes, {});

        await host.virsh("pool-destroy", lab.name);
        await stack.fail("destroy", /pool "lab-\w+" is stopped/);
        await stack.fail("refresh", /pool "lab-\w+" is stopped/);
        assert.deepEqual((await stack.up()).steps, ["update lab"]);

        rmSync(base.path);
        assert.match((await stack.refresh()).output, /it is gone, but others still point at it/);
        assert.deepEqual((await stack.preview()).steps, ["update base"]);
        assert.deepEqual((await stack.up()).steps, ["update base"]);
        assert.equal(sha256(base.path), sha256(source));
        await assertData();

        stack.config = { "libvirt:uri": (await otherDaemon()).uri };
        assert.deepEqual((await stack.up()).changes, {});
        await stack.fail("refresh", /state says that it is on server/);
        await stack.fail("destroy", /state says that it is on server/);
        assert.equal(stack.resources().length, 3);
    });

    it("honours get, aliases, adoption under a new name and --replace, and refuses what loses data @long", async () => {
        const { pool, directory } = stage;
        await host.virsh("vol-create-as", pool, "theirs", "1M");
        const declare = (name, args, opts = {}) =>
            `new libvirt.Volume("${name}", ${JSON.stringify({ pool, size: "2MiB", format: "raw", ...args })}, ${JSON.stringify(opts)});`;
        const get = `exports.theirs = libvirt.Volume.get("theirs", "${pool}/theirs").capacity;`;
        const stack = await Stack.create({ program: get + declare("a", {}) + declare("b", { name: "b" }), config });
        await stack.up();
        assert.deepEqual(await stack.outputs(), { theirs: 2 ** 20 });
        const [a, b] = [stack.resource("a").outputs.path, path.join(directory, "b")];
        const checks = [await writeAsGuest(a, "raw"), await writeAsGuest(b, "raw")];

        const renamed = get + declare("a2", {}, { aliases: [{ name: "a" }] });
        stack.setProgram(renamed + declare("b2", { name: "b", adopt: true }));
        assert.deepEqual((await stack.up("--refresh")).steps, ["create b2", "delete b"]);
        for (const assertData of checks) await assertData();

        await stack.up("--replace", stack.resource("a2").urn, "--replace", stack.resource("b2").urn);
        assert.deepEqual([existsSync(a), readFileSync(b).includes(0x5a), stage.files().length], [false, false, 3]);

        stack.setProgram(renamed + declare("b2", { name: "b", format: "qcow2", size: "1MiB" }));
        await stack.fail("preview", /size: a volume cannot shrink.*format: .*allowDataLoss/);
        await stack.destroy();
        assert.deepEqual(stage.files(), ["theirs"]);
    });

    it("names a bad input that is secret, without printing it", async () => {
        const program = `new libvirt.Volume("a", { pool: "p", source: "ftp://me:hunter2@images.example/a" });`;
        const { output } = await (await Stack.create({ program, config })).fail("preview", /source.* must be a path/);
        assert.doesNotMatch(output, /hunter2/);
    });
});

/** `npm start` without its install and build, which the tests' own set-up has done. */
const START = `require("./tests/support/commands/start").main([]).then((code) =>
    require("./tests/support/cleanup").cleanUp().then(() => process.exit(code)))`;
