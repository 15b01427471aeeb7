import assert from "node:assert/strict";
import {
    copyFileSync,
    existsSync,
    readFileSync,
    renameSync,
    rmSync,
    statSync,
    utimesSync,
    writeFileSync,
} from "node:fs";
import path from "node:path";
import { mock } from "node:test";
import { pathToFileURL } from "node:url";
import { Deployment } from "../../../providers/core/deployment";
import { pool as poolDefinition } from "../../../providers/libvirt/resources/pool";
import { fakeClock } from "../../support/clocks";
import { Driver } from "../../support/driver";
import { Daemon } from "../../support/libvirt/daemon";
import { imageInfo, MiB, qcow2Image, rawImage, serve, sha256, writeAsGuest } from "../../support/libvirt/images";
import { startProxy } from "../../support/libvirt/proxy";
import { storageStage } from "../../support/libvirt/storage-stage";
import { volumeSubject } from "../../support/libvirt/storage-subjects";
import { lifecycleSuite } from "../../support/lifecycle";
import { run } from "../../support/processes";
import { isRoot } from "../../support/tools/packages";

lifecycleSuite(volumeSubject);

describe("a volume", () => {
    let stage, host, pool;
    beforeEach(async () => ({ host, pool } = stage = await storageStage()));

    it("is sparse when empty, grows with its data, and does not shrink", async () => {
        for (const format of ["raw", "qcow2"]) {
            const disk = stage.volume();
            await disk.up({ pool, format, size: "1GB" });
            assert.ok(statSync(disk.outputs.path).blocks * 512 < MiB);
            const assertData = await writeAsGuest(disk.outputs.path, format);
            await disk.up({ pool, format, size: "2 gib" });
            const info = await imageInfo(disk.outputs.path);
            assert.deepEqual([info.format, info["virtual-size"]], [format, 2048 * MiB]);
            await assertData();
            await assert.rejects(
                disk.preview({ pool, format, size: "1GiB", allowDataLoss: true }),
                /size: a volume cannot shrink/,
            );
        }
    });

    it("is no drift when it is larger than declared, or when a guest writes a header into it", async () => {
        const disk = stage.volume();
        const args = { pool, format: "raw", size: "8MiB" };
        await disk.up(args);
        await host.virsh("vol-resize", disk.outputs.path, "9M");
        writeFileSync(disk.outputs.path, readFileSync(await qcow2Image(stage.source("inner"))), { flag: "r+" });
        await disk.refresh();
        assert.deepEqual([await disk.up(args), disk.outputs.format, disk.outputs.capacity], ["same", "raw", 9 * MiB]);
    });

    it("is an overlay or a converted copy, and its base is not deleted under it", async () => {
        const [base, overlay, copy] = [
            stage.volume({ clock: fakeClock() }),
            stage.volume({ name: "top" }),
            stage.volume(),
        ];
        await base.up({ pool, name: "base", source: await qcow2Image(stage.source("image")) });
        await assert.rejects(
            overlay.up({ pool, backingVolume: "base", size: "1MiB" }),
            /less than the 4 MiB of "base"/,
        );
        await overlay.up({ pool, backingVolume: "base" });
        assert.equal(await overlay.preview({ pool, backingVolume: { pool, name: "base" } }), "same");
        const info = await imageInfo(overlay.outputs.path);
        assert.deepEqual([info["backing-filename"], info["backing-filename-format"]], [base.outputs.path, "qcow2"]);

        await copy.up({ pool, copyOf: "base", format: "raw", size: "6MiB" });
        assert.equal(statSync(copy.outputs.path).size, 6 * MiB);
        await run("qemu-img", ["compare", base.outputs.path, copy.outputs.path]);

        await assert.rejects(base.destroy(), /still used by volume ".*\/top-\w+"/);
        await overlay.destroy();
        await base.destroy();
        assert.deepEqual(stage.files(), [copy.outputs.name]);
    });

    it("keeps a base whose overlay was made just after another delete of the same run", async () => {
        const deployment = new Deployment();
        const [other, base, overlay] = ["other", "base", "top"].map((name) => stage.volume({ name, deployment }));
        for (const one of [other, base]) {
            const earlier = stage.volume();
            await earlier.up({ pool, name: one.name, size: "1MiB" });
            one.state = earlier.state;
        }
        await other.destroy();
        await overlay.up({ pool, backingVolume: "base" });
        await assert.rejects(base.destroy(), /still used by volume/);
        deployment.close();
    });

    it("shows a base that was changed by hand, which the program can then declare", async () => {
        const [overlay, args] = [stage.volume(), { pool, backingVolume: "old" }];
        for (const name of ["old", "new"]) await host.virsh("vol-create-as", pool, name, "1M");
        await overlay.up(args);
        for (const backingVolume of ["new", undefined]) {
            const base = backingVolume ? path.join(stage.directory, backingVolume) : "";
            await run("qemu-img", ["rebase", "-F", "raw", "-b", base, overlay.outputs.path]);
            await overlay.refresh();
            await assert.rejects(overlay.preview(args), /backingVolume: .*allowDataLoss/);
            assert.equal(await overlay.preview({ pool, backingVolume, size: "1MiB" }), "update");
        }
    });

    it("is not deleted while a guest has it, even a stopped one", async () => {
        const disk = stage.volume({ clock: fakeClock() });
        await disk.up({ pool, size: "1MiB" });
        const devices = `<disk type='file'><source file='${disk.outputs.path}'/><target dev='vda'/></disk>`;
        const xml = `<domain type='qemu'><name>web</name><memory>65536</memory><os><type>hvm</type></os><devices>${devices}</devices></domain>`;
        writeFileSync(stage.source("web.xml"), xml);
        await host.virsh("define", stage.source("web.xml"));
        await assert.rejects(disk.destroy(), /still used by guest "web"/);
        await host.virsh("undefine", "web");
        await disk.destroy();
    });

    it("is one of a hundred made at once in one pool", async () => {
        const deployment = new Deployment();
        const disks = Array.from({ length: 100 }, () => stage.volume({ deployment }));
        await Promise.all(disks.map((disk, at) => disk.up({ pool, size: "1GiB", format: at % 5 ? "raw" : "qcow2" })));
        deployment.close();
        assert.equal((await host.list("vol-list", pool)).length, 100);
        assert.deepEqual(stage.files(), disks.map((disk) => disk.outputs.name).sort());
    });

    it("stays in state while its pool is stopped, undefined or somewhere else", async () => {
        const disk = stage.volume();
        await disk.up({ pool, size: "1MiB" });
        const blind = [
            [() => host.virsh("pool-destroy", pool), /is stopped/],
            [() => host.virsh("pool-undefine", pool), /there is no pool/],
            [() => host.addPool(pool), /is now at/],
        ] as const;
        for (const [change, message] of blind) {
            await change();
            await assert.rejects(disk.refresh(), message);
            await assert.rejects(disk.destroy(), message);
        }
        assert.ok(existsSync(disk.outputs.path));
    });

    it("is not deleted from another pool that took its pool's name a moment ago", async () => {
        const [first, second] = [stage.volume(), stage.volume()];
        for (const disk of [first, second]) await disk.up({ pool, name: disk.name, size: "1MiB" });
        const theirs = await host.addPool(`${pool}-theirs`);
        writeFileSync(path.join(theirs, second.name), "data");
        const deployment = (first.options.deployment = second.options.deployment = new Deployment());
        await first.refresh();
        // No time passes for the provider, so that its reading of the pool is still recent.
        const [stoppedAt, now] = [performance.now(), performance.now.bind(performance)];
        for (const name of [pool, `${pool}-theirs`]) await host.virsh(`pool-destroy ${name}; pool-undefine ${name}`);
        await host.addPool(pool, theirs);
        const lost = now() - stoppedAt;
        const clock = mock.method(performance, "now", () => now() - lost);
        await assert.rejects(
            second.destroy().finally(() => clock.mock.restore()),
            /is now at/,
        );
        deployment.close();
        assert.equal(readFileSync(path.join(theirs, second.name), "utf8"), "data");
    });

    it("keeps an awkward name as text", async () => {
        const name = `d "1" <&> 'é' 日本.img`;
        const disk = stage.volume();
        await disk.up({ pool, name, size: "1MiB", permissions: { mode: "0644" } });
        assert.deepEqual([stage.files(), statSync(disk.outputs.path).mode & 0o777], [[name], 0o644]);
        await disk.destroy();
        assert.deepEqual(stage.files(), []);
    });

    it("is refused in preview for bad input, by property", async () => {
        const cases = [
            [{}, /size: is required unless/],
            [{ source: "a", copyOf: "b" }, /copyOf: cannot be combined with source/],
            [{ source: "ftp://host/a" }, /source: must be a path/],
            [{ size: 1, name: "../a" }, /name: must not hold "\/"/],
            [{ backingVolume: "base", format: "raw" }, /format: must be qcow2/],
            [{ backingVolume: "/srv/base" }, /backingVolume: must be a volume's name/],
            [{ size: 1, connection: { uri: "system" } }, /connection.uri: is not a libvirt URI/],
        ] as const;
        for (const [args, message] of cases) await assert.rejects(stage.volume().preview({ pool, ...args }), message);
    });

    it("goes to only one of two stacks that race for its name", async () => {
        const racers = [stage.volume(), stage.volume()];
        const results = await Promise.allSettled(
            racers.map((racer) => racer.up({ pool, name: "prize", size: "1MiB" })),
        );
        const loser = results.findIndex(({ status }) => status === "rejected");
        assert.match(results[loser]["reason"].message, /already exists/);
        assert.deepEqual([racers[loser].state, racers[1 - loser].outputs.name], [undefined, "prize"]);
    });

    it("is deleted from a large pool without the pool's being read again for each", async () => {
        const { wire, args } = await startProxy(stage.host);
        const disks = Array.from({ length: 8 }, () => stage.volume());
        for (const disk of disks) await disk.up({ ...args, pool, size: "1MiB" });
        for (let at = 0; at < 40; at++) writeFileSync(path.join(stage.directory, `other-${at}`), "");
        const deployment = new Deployment();
        for (const disk of disks) disk.options.deployment = deployment;
        // The first reads every pool, for overlays.
        await disks[0].destroy();
        wire.arm();
        for (const disk of disks.slice(1)) await disk.destroy();
        deployment.close();
        assert.equal(stage.files().length, 40);
        const count = (call: string) => wire.requests.filter(({ name }) => name === call).length;
        assert.deepEqual([count("volumes.remove"), count("pools.refresh")], [7, 0]);
    });

    it("goes on across a restart of a daemon that makes up its host UUID", async () => {
        const restless = await Daemon.start({ withoutHostUuid: true });
        const options = { config: { "libvirt:uri": restless.uri } };
        const deployment = new Deployment();
        const lab = new Driver(poolDefinition, options);
        await lab.up({ name: "lab", path: restless.newPath() });
        const disks = Array.from({ length: 12 }, () => stage.volume({ ...options, deployment }));
        const ups = disks.map((disk) => disk.up({ pool: "lab", size: "1GiB" }));
        await Promise.race(ups);
        await restless.restart();
        await Promise.all(ups);
        deployment.close();
        assert.equal((await restless.list("vol-list", "lab")).length, 12);
        for (const disk of disks) disk.options.deployment = undefined;
        for (const resource of [...disks, lab]) await resource.destroy();
        assert.deepEqual(await restless.list("pool-list", "--all"), []);
    });
});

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
