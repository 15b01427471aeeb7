import fc from "fast-check";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { ConfirmedError } from "../../../providers/util/errors";
import { readHeader } from "../../../providers/libvirt/images/header";
import { sendSparse } from "../../../providers/libvirt/images/holes";
import { unpacked } from "../../../providers/libvirt/images/unpack";

async function* inPieces(bytes: Buffer, step: number) {
    // One buffer for all pieces, as a local file is read.
    const piece = Buffer.alloc(step);
    for (let at = 0; at < bytes.length; at += step) yield piece.subarray(0, bytes.copy(piece, 0, at, at + step));
}

async function unpack(bytes: Buffer, step = 1000): Promise<Buffer> {
    const pieces = [];
    for await (const chunk of (await unpacked(inPieces(bytes, step))).chunks) pieces.push(Buffer.from(chunk));
    return Buffer.concat(pieces);
}

const run = fc.tuple(fc.nat(12_000), fc.constantFrom(0, 0, 1, 255)).map(([length, byte]) => Buffer.alloc(length, byte));

describe("holes", () => {
    it("give back the same bytes, and no aligned block of zeros goes as data", async () => {
        const property = fc.asyncProperty(fc.array(run), fc.integer({ min: 500, max: 70_000 }), async (runs, step) => {
            const image = Buffer.concat(runs);
            const received = [];
            const length = await sendSparse(inPieces(image, step), {
                async data(bytes) {
                    assert.ok(!bytes.includes(Buffer.alloc(2 * 4096)));
                    received.push(Buffer.from(bytes));
                },
                hole: async (zeros) => void received.push(Buffer.alloc(zeros)),
            });
            assert.ok(length === image.length && Buffer.concat(received).equals(image));
        });
        await fc.assert(property);
    });
});

describe("image headers", () => {
    const qcow2 = (edit = (_head: Buffer): unknown => 0) => {
        const head = Buffer.alloc(512);
        head.write("514649fb00000003", "hex");
        head.writeBigUInt64BE(2n ** 33n, 24);
        edit(head);
        return head;
    };

    it("give the format and capacity", () => {
        assert.deepEqual(readHeader(qcow2()), { format: "qcow2", capacity: 2 ** 33 });
        assert.equal(readHeader(Buffer.concat([Buffer.alloc(32769), Buffer.from("CD001")])).format, "iso");
        assert.equal(readHeader(Buffer.alloc(512)).format, "raw");
    });

    it("refuse an image that names another file, and what is no image", () => {
        assert.throws(() => readHeader(qcow2((head) => (head[15] = 200))), /depends on another file/);
        assert.throws(() => readHeader(qcow2((head) => (head[79] = 4))), /depends on another file/);
        assert.throws(() => readHeader(Buffer.from("\n<!DOCTYPE html>")), /web page/);
        assert.throws(() => readHeader(Buffer.alloc(0)), /empty/);
    });

    it("give our own error when damaged", () => {
        const property = fc.property(fc.nat(120), fc.nat(100), fc.nat(255), (length, at, byte) => {
            try {
                assert.ok(
                    Number.isSafeInteger(
                        readHeader(qcow2((head) => (head[at] = byte)).subarray(0, length)).capacity ?? 0,
                    ),
                );
            } catch (error) {
                assert.ok(error instanceof ConfirmedError, error);
            }
        });
        fc.assert(property, { numRuns: 3000 });
    });
});

for (const packer of ["gzip", "xz", "bzip2", "zstd"]) {
    describe(`unpacking ${packer}`, () => {
        const pack = (input: Buffer) => execFileSync(packer, ["-c", "-1"], { input });
        const content = Buffer.concat([
            Buffer.from(fc.sample(fc.nat(255), 3000)),
            Buffer.alloc(300_000),
            Buffer.from("end"),
        ]);

        it("does not depend on how the input is cut, and takes several streams in a row", async () => {
            const packed = Buffer.concat([pack(content), pack(content)]);
            for (const step of [1, 1e6])
                assert.ok((await unpack(packed, step)).equals(Buffer.concat([content, content])));
        });

        it("gives the right bytes or our own error for a damaged or cut file", async () => {
            const packed = pack(content);
            const property = fc.asyncProperty(
                fc.integer({ min: 10, max: packed.length - 1 }),
                fc.nat(8),
                async (at, bit) => {
                    const damaged = Buffer.from(bit === 8 ? packed.subarray(0, at) : packed);
                    if (bit < 8) damaged[at] ^= 1 << bit;
                    const result = await unpack(damaged).catch((error) => error);
                    assert.ok(
                        result instanceof ConfirmedError || result.equals?.(content),
                        String(result).slice(0, 99),
                    );
                },
            );
            await fc.assert(property, { numRuns: packer === "gzip" ? 60 : 12 });
        });
    });
}

describe("a packed file of many blocks", () => {
    const pack = (command: string, input: Buffer) => execFileSync("sh", ["-c", command], { input, maxBuffer: 2 ** 26 });
    const code = readFileSync(process.execPath).subarray(2 ** 24, 2 ** 24 + 1_300_000);
    // Blocks of zeros come again, and so do blocks that are as small but not zeros.
    const content = Buffer.concat([
        code,
        Buffer.alloc(3e6),
        Buffer.alloc(2e6, 7),
        randomBytes(200_000),
        Buffer.alloc(1e6),
    ]);

    for (const command of [
        "xz -0 -T2 --block-size=65536",
        "xz -0 -T1 --block-size=2MiB --check=sha256",
        "xz --x86 --delta --lzma2=preset=0 --check=crc32",
        "xz --arm64 --lzma2=preset=0 --check=none; head -c 8 /dev/zero",
        "bzip2 -1",
    ]) {
        it(`is read as \`${command}\` writes it`, async () =>
            assert.ok((await unpack(pack(command, content), 70_000)).equals(content)));
    }

    it("is refused when a whole block is missing", async () => {
        const packed = pack("xz -0 -T1 --block-size=1000", code.subarray(0, 3000));
        const header = packed.subarray(12, 24);
        const second = packed.indexOf(header, 24);
        const without = Buffer.concat([
            packed.subarray(0, second),
            packed.subarray(packed.indexOf(header, second + 1)),
        ]);
        await assert.rejects(unpack(without), /as xz, its index does not match its blocks/);
    });

    it("is read when the symbols of a bzip2 block spell a marker", async () => {
        const rows = [0x3141, 0x5926, 0x5359];
        const symbols = [...Array(48).keys()].filter((symbol) => rows[symbol >> 4] & (0x8000 >> (symbol & 15)));
        assert.deepEqual([...(await unpack(pack("bzip2", Buffer.from(symbols))))], symbols);
    });

    it("is refused by name when its dictionary would not fit in memory", () =>
        assert.rejects(unpack(pack("xz --lzma2=preset=0,dict=192MiB", code.subarray(0, 9))), /window of 192 MiB/));
});
