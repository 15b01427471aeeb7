// Run by limits.bench.ts, one case to a process: prints the seconds and the megabytes that its refusal took.
const assert = require("node:assert/strict");
const { ConfirmedError } = require("../../dist/providers/util/errors");
const { readObjects } = require("../../dist/providers/kubevirt/objects/documents");
const { openImage } = require("../../dist/providers/libvirt/images/image");
const { Sources } = require("../../dist/providers/libvirt/images/sources");
const { FrameSplitter } = require("../../dist/providers/libvirt/client/rpc/frames");
const { translateButane } = require("../../dist/providers/ignition/butane");
const { readDocuments } = require("../../dist/providers/talos/config/documents");

const MiB = 2 ** 20;
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("\n");

const TEXTS = {
    "an alias bomb": () => `k0: &a0 x\n${lines(60, (at) => `k${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`)}`,
    "alias bombs in many documents": () =>
        `k0: &a0 x\n${lines(11, (at) => `k${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`)}\n---\n`.repeat(500),
    "deep nesting": () => "[".repeat(15 * MiB),
    "deeply nested lists": () => "- ".repeat(7 * MiB),
    "too many values": () => `[${"1,".repeat(7 * MiB)}]`,
    "too many documents": () => "---\n".repeat(3 * MiB),
    "a repeated key among many": () => `${lines(30_000, (at) => `k${at}: 1`)}\nk0: 2`,
    "a fault in every character": () => `a: [${",".repeat(MiB / 4)}]`,
    "stray brackets": () => "]".repeat(MiB),
    "too many aliases": () => `a: &a 1\nb: [${"*a,".repeat(100_000)}]`,
    "too long a text": () => "#".repeat(17 * MiB),
};

const READERS = {
    Butane: (text) => translateButane(text),
    "a Talos patch": (text) => readDocuments(text, "the patch"),
    manifests: (text) => readObjects(text, "the file"),
};

async function upload(source) {
    const request = { source, size: 16 * MiB, signal: new AbortController().signal, progress() {} };
    const image = await openImage(new Sources(new Map()), request);
    try {
        for await (const chunk of image.chunks) assert.ok(chunk);
    } finally {
        image.close();
    }
}

/** Each makes its input, and gives the work to time. */
const CASES = {
    ...Object.fromEntries(
        Object.entries(READERS).flatMap(([reader, read]) =>
            Object.entries(TEXTS).map(([fault, make]) => [`${reader} with ${fault}`, () => read.bind(null, make())]),
        ),
    ),
    "a libvirt frame of 4 GiB": () => () => new FrameSplitter().push(Buffer.alloc(64, 0xff)),
    image: (file) => () => upload(file),
};

async function main([name, file]) {
    const work = CASES[name](file);
    const startedAt = performance.now();
    await assert.rejects(async () => work(), ConfirmedError);
    console.log(JSON.stringify([(performance.now() - startedAt) / 1000, process.resourceUsage().maxRSS / 1000]));
}

if (require.main === module) void main(process.argv.slice(2));
module.exports = { TEXT_CASES: Object.keys(CASES).filter((name) => name !== "image") };
