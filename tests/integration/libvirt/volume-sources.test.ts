import assert from "node:assert/strict";
import { copyFileSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { imageInfo, MiB, qcow2Image, rawImage, serve, sha256 } from "../../support/libvirt/images";
import { storageStage } from "../../support/libvirt/storage-stage";
import { run } from "../../support/processes";
import { isRoot } from "../../support/tools/packages";

describe("a volume from a source", () => {
    let stage, pool, disk;
    beforeEach(async () => {
        stage = await storageStage();
        ({ pool } = stage);
        disk = stage.volume();
    });

    async function assertRefused(args, message) {
        await assert.rejects(disk.up({ pool, ...args }), message);
        assert.deepEqual([stage.files(), disk.state], [[], undefined]);
        assert.deepEqual(await stage.host.list("secret-list"), []);
    }

    it("has the image's bytes, format and capacity, and grows to size", async () => {
        const source = await qcow2Image(stage.source("a b.qcow2"));
        await disk.up({ pool, source: pathToFileURL(source).href });
        assert.deepEqual(
            [sha256(disk.outputs.path), disk.outputs.format, disk.outputs.capacity],
            [sha256(source), "qcow2", 4 * MiB],
        );
        assert.equal(await disk.up({ pool, source, size: "1GiB" }), "update");
        assert.equal((await imageInfo(disk.outputs.path))["virtual-size"], 1024 * MiB);
        await run("qemu-img", ["compare", source, disk.outputs.path]);
    });

    for (const packer of ["gzip", "xz", "bzip2", "zstd"]) {
        it(`is unpacked from ${packer}, checked as published, and sparse`, async () => {
            const image = rawImage(stage.source("image"), { size: 8 * MiB, stride: 4 * MiB });
            const expected = sha256(image);
            await run("sh", ["-c", `${packer} -c < "$1" > "$1.packed"`, "sh", image]);
            await disk.up({ pool, source: `${image}.packed`, sha256: sha256(`${image}.packed`).toUpperCase() });
            assert.equal(sha256(disk.outputs.path), expected);
            assert.ok(statSync(disk.outputs.path).blocks * 512 < 220_000);
        });
    }

    it("follows redirects, and resumes a cut download", async () => {
        const bytes = readFileSync(rawImage(stage.source("image")));
        const ranges = [];
        const origin = await serve((request, response) => {
            if (request.url === "/latest") return response.writeHead(302, { location: "/v2/image" }).end();
            if (ranges.push(request.headers.range) === 2) return response.writeHead(503).end();
            const from = Number(/\d+/.exec(request.headers.range ?? "0")[0]);
            const range = from && { "content-range": `bytes ${from}-${bytes.length - 1}/${bytes.length}` };
            response.writeHead(from ? 206 : 200, { "content-length": bytes.length - from, etag: "v2", ...range });
            if (from) response.end(bytes.subarray(from));
            else response.write(bytes.subarray(0, MiB), () => setTimeout(() => response.destroy(), 100));
        });
        await disk.up({ pool, source: `${origin}/latest`, sha256: sha256(bytes) });
        assert.equal(sha256(disk.outputs.path), sha256(bytes));
        assert.match(ranges.at(-1), /^bytes=[1-9]\d*-$/);
    });

    it("goes through the proxy in the environment", async () => {
        const asked = [];
        // Only the proxy is dialled; loopback itself is never proxied.
        const origin = "http://images.invalid";
        const saved = { ...process.env };
        const http_proxy = await serve((request, response) => (asked.push(request.url), response.end("proxied")));
        Object.assign(process.env, { http_proxy, no_proxy: "none", NO_PROXY: "none" });
        await disk.up({ pool, source: `${origin}/image` }).finally(() => {
            for (const name of ["http_proxy", "no_proxy", "NO_PROXY"]) delete process.env[name];
            Object.assign(process.env, saved);
        });
        assert.deepEqual([asked, readFileSync(disk.outputs.path, "utf8")], [[`${origin}/image`], "proxied"]);
    });

    describe("leaves nothing behind after", () => {
        it("a wrong checksum", () =>
            assertRefused(
                { source: rawImage(stage.source("image")), sha256: "0".repeat(64) },
                /has the SHA-256 \w{64}, but sha256 says 0{64}/,
            ));

        it("a missing file", () =>
            assertRefused({ source: stage.source("nothing") }, /cannot read the source .*no such file/));

        it("a 404, without showing the URL's secrets", async () => {
            const url = new URL(`${await serve((_, response) => response.writeHead(404).end())}/image?token=hunter2`);
            url.password = url.username = "hunter2";
            await assertRefused({ source: url.href }, /^(?!.*hunter2).*\/image answered 404/);
        });

        it("a download that is always cut", async () => {
            const origin = await serve((_, response) => {
                response
                    .writeHead(200, { "content-length": MiB })
                    .write(Buffer.alloc(MiB / 2, 1), () => response.destroy());
            });
            await assertRefused({ source: origin }, /the download of .* failed after \d+.* KiB/);
        });

        it("an archive that is cut short", async () => {
            await run("sh", ["-c", 'xz -c < "$1" | head -c 300000 > "$1.xz"', "sh", rawImage(stage.source("image"))]);
            await assertRefused({ source: stage.source("image.xz") }, /damaged or cut short/);
        });

        it("an image larger than size, or of another format", async () => {
            const source = await qcow2Image(stage.source("image"));
            await assertRefused({ source, size: "1MiB" }, /takes at least 4 MiB, but size is 1 MiB/);
            await assertRefused({ source, format: "raw" }, /the source is qcow2, but format is raw/);
        });

        it("a full pool", async function () {
            if (!isRoot) this.skip();
            await run(...stage.host.inside("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", stage.directory));
            for (const data of [MiB, 270_000]) {
                await assertRefused({ source: rawImage(stage.source("image"), { data }) }, /No space left|pool full/);
                assert.equal(await run(...stage.host.inside("ls", stage.directory)), "");
            }
        });
    });

    it("changes with the content of a local source, and with nothing else", async () => {
        const [source, moved] = [rawImage(stage.source("image")), stage.source("moved")];
        await disk.up({ pool, source });
        utimesSync(source, 1, 1);
        assert.equal(await disk.preview({ pool, source }), "same");
        renameSync(source, moved);
        assert.equal(await disk.preview({ pool, source }), "same");
        assert.equal(await disk.preview({ pool, source: moved, sha256: sha256(moved) }), "update");
        await assert.rejects(disk.preview({ pool, source: moved, sha256: "1".repeat(64) }), /not the one in sha256/);

        rawImage(source);
        await assert.rejects(disk.up({ pool, source }), /source: .*allowDataLoss/);
        assert.equal(sha256(disk.outputs.path), sha256(moved));
        assert.equal(await disk.up({ pool, source, allowDataLoss: true }), "replace");
        assert.deepEqual([sha256(disk.outputs.path), stage.files().length], [sha256(source), 1]);
    });

    it("is not restored under its overlays from a source that has changed", async () => {
        const image = await qcow2Image(stage.source("image"));
        copyFileSync(image, stage.source("original"));
        const source = await serve((_, response) => response.end(readFileSync(image)));
        await disk.up({ pool, source });
        await stage.volume().up({ pool, backingVolume: disk.state.id });
        rmSync(disk.outputs.path);
        await disk.refresh();
        await qcow2Image(image);
        await assert.rejects(disk.up({ pool, source }), /no longer the image that its overlays were made on/);
        writeFileSync(image, readFileSync(stage.source("original")));
        await disk.up({ pool, source });
        assert.equal(sha256(disk.outputs.path), sha256(image));
    });

    it("prints progress while a slow upload runs", async () => {
        let time = 0;
        const clock = { now: () => (time += 1000), sleep: async () => undefined };
        const slow = stage.volume({ name: "slow", clock });
        await slow.up({ pool, source: rawImage(stage.source("image"), { size: 16 * MiB }) });
        assert.match(slow.printed.join("\n"), /volume ".*slow-\w+": uploading, \d+ MiB of 16 MiB \(\d+%\)/);
    });
});
