import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import { providerOf, Stack } from "../../../support/engine";
import { MiB, serve, sha256 } from "../../../support/libvirt/images";
import { storageStage } from "../../../support/libvirt/storage-stage";
import { until } from "../../../support/processes";

describe("an upload under the engine", function () {
    this.timeout(300_000);

    /** A stack whose first download stops halfway, until released. */
    async function halfway(args = {}) {
        const stage = await storageStage();
        const image = randomBytes(2 * MiB);
        let release;
        const source = await serve((_, response) => {
            response.writeHead(200, { "content-length": image.length });
            if (release) return response.end(image);
            release = () => response.end(image.subarray(MiB));
            response.write(image.subarray(0, MiB));
        });
        const program = `new libvirt.Volume("image", ${JSON.stringify({ pool: stage.pool, source, ...args })});`;
        const stack = await Stack.create({ program, config: { "libvirt:uri": stage.host.uri } });
        const running = stack.start("up");
        await until("half of the upload", () => statSync(path.join(stage.directory, stage.files()[0])).size >= MiB / 2);

        async function assertOneGoodVolume() {
            const { name, path: file } = stack.resource("image").outputs;
            assert.deepEqual(
                [stage.files(), sha256(file), await stage.host.list("secret-list")],
                [[name], sha256(image), []],
            );
        }
        return { stage, stack, running, release: () => release(), assertOneGoodVolume };
    }

    it("ends as one good volume of a drawn name after kill -9 of the provider @long", async () => {
        const { stack, running, assertOneGoodVolume } = await halfway();
        process.kill(await providerOf(running), "SIGKILL");
        assert.notEqual((await running.outcome).code, 0);
        await stack.up();
        await assertOneGoodVolume();
    });

    it("ends as one good volume of a fixed name after kill -9 of the engine, which its provider does not outlive @long", async () => {
        const { stack, running, assertOneGoodVolume } = await halfway({ name: "fixed.img" });
        const provider = await providerOf(running);
        await running.stop("SIGKILL");
        await until("the provider to end", () => !isRunning(provider));
        await stack.pulumi("cancel", "--yes");
        await stack.up();
        await assertOneGoodVolume();
    });

    it("is finished and recorded after Ctrl-C @long", async () => {
        const { running, release, assertOneGoodVolume } = await halfway();
        running.child.kill("SIGINT");
        await until("the engine to notice", () => /\^C received/.test(running.output()));
        release();
        await running.outcome;
        await assertOneGoodVolume();
    });

    it("is done again in the same up when libvirtd restarts under it", async () => {
        const { stage, running, release, assertOneGoodVolume } = await halfway();
        await stage.host.restart();
        release();
        assert.equal((await running.outcome).code, 0, running.output());
        await assertOneGoodVolume();
    });
});

function isRunning(pid: number): boolean {
    try {
        return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
    } catch {
        return false;
    }
}
