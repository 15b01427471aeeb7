import fc from "fast-check";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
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
            for (const step of [1, 7, 1000, 1e6])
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
            await fc.assert(property, { numRuns: 60 });
        });
    });
}
