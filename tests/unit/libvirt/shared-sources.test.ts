/** Volumes of one run share a download and its unpacking, and runs share a cache. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { scratchFolder } from "../../support/cleanup";
import { drained, imageFrom, MiB, serve, sha256, sourcesOfRun } from "../../support/libvirt/images";

async function publish(bytes: Buffer) {
    const published = { bytes, url: "", sha256: sha256(bytes), requests: 0, version: "1" };
    published.url = await serve((_, response) => {
        published.requests++;
        response.writeHead(200, { etag: published.version }).end(published.bytes);
    });
    return published;
}

async function read(...args: Parameters<typeof imageFrom>): Promise<Buffer> {
    const image = await imageFrom(...args);
    return drained(image.chunks).finally(image.close);
}

describe("a source that several volumes take", () => {
    // Longer than the part that is kept in memory.
    const content = Buffer.alloc(48 * MiB, randomBytes(10_007));
    let packed: Buffer;
    before(() => (packed = gzipSync(content, { level: 1 })));

    it("is downloaded once, and unpacked once for those that start together", async () => {
        const [published, sources] = [await publish(packed), sourcesOfRun()];
        const images = await Promise.all([1, 2, 3].map(() => imageFrom(published.url, {}, sources)));
        const copies = await Promise.all(images.map((image) => drained(image.chunks).finally(image.close)));
        assert.equal(new Set(images.map((image) => image.origin())).size, 1);
        copies.push(await read(published.url, { sha256: published.sha256 }, sources));
        assert.ok(copies.every((copy) => copy.equals(content)));
        assert.equal(published.requests, 1);
    });

    it("reaches the others when one fails and one stalls, and the stalled one in the end @long", async () => {
        const [published, sources] = [await publish(packed), sourcesOfRun()];
        const [failed, stalled, sound] = await Promise.all([1, 2, 3].map(() => imageFrom(published.url, {}, sources)));
        failed.close();
        for (const image of [sound, stalled]) {
            assert.ok((await drained(image.chunks).finally(image.close)).equals(content));
            assert.equal(image.origin().sha256, published.sha256);
        }
        assert.equal(published.requests, 1);
    });

    it("is downloaded anew after a failure", async () => {
        const [sources, statuses] = [sourcesOfRun(), [404, 200]];
        const url = await serve((_, response) => response.writeHead(statuses.shift()).end("image"));
        await assert.rejects(read(url, {}, sources), /answered 404/);
        assert.equal(String(await read(url, {}, sources)), "image");
    });

    it("is downloaded for each where there is no room to keep it, and never put together from two versions @long", async () => {
        const [published, sources, { TMPDIR }] = [await publish(content), sourcesOfRun(), process.env];
        process.env.TMPDIR = path.join(scratchFolder("spool"), "missing");
        try {
            for (let run = 0; run < 2; run++) assert.ok((await read(published.url, {}, sources)).equals(content));
            assert.equal(published.requests, 2);
            const opening = [{}, { sha256: published.sha256 }].map((one) => imageFrom(published.url, one, sources));
            const [ahead, behind] = await Promise.all(opening);
            await drained(ahead.chunks).finally(ahead.close);
            published.version = "2";
            await assert.rejects(drained(behind.chunks).finally(behind.close), /changed while it was being downloaded/);
        } finally {
            if (TMPDIR === undefined) delete process.env.TMPDIR;
            else process.env.TMPDIR = TMPDIR;
        }
    });
});

describe("the image cache", () => {
    let folder: string, warnings: string[];
    beforeEach(() => ([folder, warnings] = [path.join(scratchFolder("cache"), "images"), []]));

    const fileOf = (published) => path.join(folder, `pulumi-confirmed-${published.sha256}`);
    const inNewRun = ({ url, sha256 }, limit = "250KiB") =>
        read(
            url,
            { sha256, warn: (text) => warnings.push(text) },
            sourcesOfRun({ "libvirt:imageCache": folder, "libvirt:imageCacheSize": limit }),
        );

    it("spares the next run the download, also after two at once", async () => {
        const published = await publish(randomBytes(100_000));
        const copies = await Promise.all([inNewRun(published), inNewRun(published)]);
        published.requests = 0;
        copies.push(await inNewRun(published));
        assert.ok(copies.every((copy) => copy.equals(published.bytes)));
        assert.deepEqual([published.requests, readdirSync(folder).length, warnings], [0, 1, []]);
    });

    it("replaces a file that is damaged, and keeps none that has another checksum", async () => {
        const published = await publish(randomBytes(100_000));
        await inNewRun(published);
        writeFileSync(fileOf(published), randomBytes(100_000));
        assert.ok((await inNewRun(published)).equals(published.bytes));
        assert.ok(readFileSync(fileOf(published)).equals(published.bytes));
        await assert.rejects(inNewRun({ ...published, sha256: "0".repeat(64) }), /but sha256 says/);
        assert.equal(readdirSync(folder).length, 1);
    });

    it("makes room by what was used longest ago, and leaves others' files", async () => {
        const [first, second, third] = await Promise.all([1, 2, 3].map(() => publish(randomBytes(100_000))));
        for (const [at, published] of [first, second].entries()) {
            await inNewRun(published);
            utimesSync(fileOf(published), at, at);
        }
        const theirs = path.join(folder, "theirs.iso");
        writeFileSync(theirs, randomBytes(MiB));
        for (const published of [first, third]) await inNewRun(published);
        const left = readdirSync(folder).map((name) => path.join(folder, name));
        assert.deepEqual(left.sort(), [fileOf(first), fileOf(third), theirs].sort());
    });

    it("only warns of an image that is too large or a folder that cannot be written", async () => {
        const published = await publish(randomBytes(100_000));
        assert.ok((await inNewRun(published, "64KiB")).equals(published.bytes));
        assert.deepEqual(readdirSync(folder), []);
        writeFileSync((folder = path.join(folder, "file")), "");
        assert.ok((await inNewRun(published)).equals(published.bytes));
        assert.match(warnings.join("\n"), /larger than the 64 KiB of libvirt:imageCacheSize\n.*not kept in .*EEXIST/);
        assert.throws(() => inNewRun(published, "much"), /libvirt:imageCacheSize: .*much/);
    });
});
