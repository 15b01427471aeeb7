import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { zeros } from "../../../providers/libvirt/images/holes";
import { SharedStream } from "../../../providers/libvirt/images/shared-stream";
import { Window } from "../../../providers/libvirt/images/window";
import { MiB } from "../../../providers/util/size";

const CHUNKS = 150;
const byteOf = (at: number) => (at % 7 === 3 ? 0 : at);

/** Like a decoder, it fills one buffer again and again. */
async function* content() {
    const buffer = Buffer.alloc(MiB);
    for (let at = 0; at < CHUNKS; at++) yield* byteOf(at) === 0 ? zeros(MiB) : [buffer.fill(byteOf(at))];
}

describe("an image that several volumes share", () => {
    it("gives each its bytes for as long as it holds them, from a bounded number of buffers", async () => {
        const [stream, done] = [new SharedStream(content, new Window()), new AbortController()];
        const buffers = new Set();
        async function readAtPace(turns: number) {
            const bytes = [];
            for await (const chunk of stream.read(done.signal, () => assert.fail("it fell behind"))) {
                buffers.add(chunk.buffer);
                for (let turn = 0; turn < turns; turn++) await nextTurn();
                bytes.push(chunk.at(-1));
            }
            return bytes;
        }
        const expected = Array.from({ length: CHUNKS }, (_, at) => byteOf(at));
        for (const bytes of await Promise.all([0, 1, 5].map(readAtPace))) assert.deepEqual(bytes, expected);
        done.abort();
        assert.ok(buffers.size < CHUNKS / 3, `${buffers.size} buffers`);
    });
});
