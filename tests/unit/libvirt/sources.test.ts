/** Sources that look like an image and are none, and the true cause of each failure. */
import fc from "fast-check";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { readHeader } from "../../../providers/libvirt/images/header";

import { wholeQcow2 } from "../../../providers/libvirt/images/qcow2";
import { ConfirmedError } from "../../../providers/util/errors";
import { scratchFolder } from "../../support/cleanup";
import { drained, imageFrom, rawImage, serve } from "../../support/libvirt/images";

describe("a volume's source", () => {
    let at: (name: string) => string;
    before(() => {
        const folder = scratchFolder("sources");
        at = (name) => path.join(folder, name);
    });

    async function open(source: string, format?: string): Promise<Buffer> {
        const image = await imageFrom(source, { format });
        return drained(image.chunks).finally(() => image.close());
    }
    const read = (bytes: Buffer | string, format?: string) => (
        writeFileSync(at("source"), bytes),
        open(at("source"), format)
    );
    function converted(...options: string[]): Buffer {
        const raw = rawImage(at("raw"), { size: 2 ** 20, stride: 2 ** 18, data: 70_000 });
        execFileSync("qemu-img", ["convert", ...options, raw, at("image")]);
        return readFileSync(at("image"));
    }

    for (const [text, name] of [
        ['<?xml version="1.0"?>\n<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN">', /web page/],
        ["\ufeff<html>", /web page/],
        ["<!-- moved -->\n<html lang=en>", /web page/],
        [Buffer.from("\ufeff<html>", "utf16le"), /web page/],
        ['<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>', /an XML document/],
        ['{"message": "Not Found"}', /is JSON/],
        ["version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", /Git LFS pointer/],
        ["# Disk DescriptorFile\nversion=1\n", /VMDK descriptor/],
    ] as const) {
        it(`is refused by name if it is ${JSON.stringify(String(text).slice(0, 24))}`, () =>
            assert.rejects(read(text), name));
    }

    it("is refused if it is VHDX", () =>
        assert.rejects(read(converted("-O", "vhdx", "-o", "block_size=1M")), /is VHDX/));

    it("is taken as it is if it is JSON that was declared raw, or a disk that begins like it", async () => {
        assert.equal(String(await read('{"ignition": {}}', "raw")), '{"ignition": {}}');
        assert.equal(readHeader(Buffer.from('{"a\0')).format, "raw");
    });

    for (const options of [[], ["-c"], ["-o", "cluster_size=512"], ["-o", "extended_l2=on"], ["-o", "compat=0.10"]]) {
        it(`is refused if it is part of a qcow2 file made with [${options.join(" ")}], wherever it is cut`, async () => {
            const image = converted("-O", "qcow2", ...options);
            assert.ok((await read(image)).equals(image));
            await assert.rejects(read(image.subarray(0, image.length / 2)), /qcow2 image that is cut short/);
            const lengths = fc.integer({ min: 512, max: image.length - 2 ** 17 });
            const property = fc.asyncProperty(lengths, fc.integer({ min: 999, max: 99_999 }), async (length, step) => {
                async function* pieces(bytes: Buffer) {
                    for (let from = 0; from < bytes.length; from += step) yield bytes.subarray(from, from + step);
                }
                await drained(wholeQcow2(image, pieces(image)));
                await assert.rejects(drained(wholeQcow2(image, pieces(image.subarray(0, length)))), /cut short/);
            });
            await fc.assert(property, { seed: 1, numRuns: 5 });
        });
    }

    it("gives our own error for any damage to a qcow2 header", async () => {
        const image = converted("-O", "qcow2", "-o", "cluster_size=512");
        const property = fc.asyncProperty(fc.nat(103), fc.nat(255), async (offset, byte) => {
            const damaged = Buffer.from(image).fill(byte, offset, offset + 1);
            await read(damaged).catch((error) => assert.ok(error instanceof ConfirmedError, error));
        });
        await fc.assert(property, { seed: 1, numRuns: 60 });
    });

    it("names zstd's long window, and a damaged block of bzip2", async () => {
        const pack = (program: string, ...flags: string[]) =>
            execFileSync(program, ["-c", ...flags], { input: randomBytes(5000) });
        await assert.rejects(read(pack("zstd", "--long=30")), /window of 1 ?GiB, as by `zstd --long`/);
        assert.equal((await read(pack("zstd", "--long=27"))).length, 5000);
        await assert.rejects(
            read(pack("bzip2").fill(7, 900, 920)),
            /damaged or cut short: as bzip2, a block cannot be decoded$/,
        );
    });

    it("goes on with a chunked download that was cut", async () => {
        const image = randomBytes(200_000);
        const origin = await serve(({ headers }, response) => {
            const from = Number(/\d+/.exec(headers.range ?? "")?.[0] ?? 0);
            if (from === 0) return void response.write(image.subarray(0, 90_000), () => response.destroy());
            response.writeHead(206, { "content-range": `bytes ${from}-${image.length - 1}/${image.length}` });
            response.end(image.subarray(from));
        });
        assert.ok((await open(`${origin}/image`)).equals(image));
    });
});
