import assert from "node:assert/strict";
import fc from "fast-check";
import { Duplex } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { Connection } from "../../../../providers/libvirt/client/rpc/connection";
import { encodeHeader, FrameSplitter, Program, Type } from "../../../../providers/libvirt/client/rpc/frames";
import { read } from "../../../../providers/libvirt/client/rpc/procedure";
import * as xdr from "../../../../providers/libvirt/client/rpc/xdr";
import { socketPaths } from "../../../../providers/libvirt/client/transport/unix";
import { parseUri } from "../../../../providers/libvirt/client/uri";
import { PassingError } from "../../../../providers/util/errors";

const record = xdr.struct({ n: xdr.int, big: xdr.hyper, id: xdr.uuid, names: xdr.list(xdr.optional(xdr.string)) });
const bytes = fc.uint8Array({ maxLength: 200 }).map((array) => Buffer.from(array));
const frame = (header, body = Buffer.alloc(0)) =>
    Buffer.concat([
        encodeHeader(
            { program: Program.remote, procedure: 1, type: Type.reply, serial: 1, status: 0, ...header },
            body.length,
        ),
        body,
    ]);

function succeedsOrRefuses(parse: () => unknown) {
    try {
        parse();
    } catch (error) {
        assert.ok(error instanceof xdr.ProtocolError, error);
    }
}

describe("XDR", () => {
    it("pads text to four bytes", () =>
        assert.equal(xdr.encode(xdr.string, "héllo").toString("hex"), "0000000668c3a96c6c6f0000"));

    it("reads back what it wrote", () => {
        const names = fc.array(fc.option(fc.string({ unit: "grapheme" }), { nil: undefined }));
        const value = fc.record(
            { n: fc.integer(), big: fc.maxSafeInteger(), id: fc.uuid(), names },
            { noNullPrototype: true },
        );
        fc.assert(
            fc.property(value, (given) => assert.deepEqual(xdr.decode(record, xdr.encode(record, given)), given)),
        );
    });

    it("gives its own error for any other bytes", () => {
        fc.assert(
            fc.property(bytes, (noise) => succeedsOrRefuses(() => xdr.decode(record, noise))),
            { numRuns: 2000 },
        );
        assert.throws(() => xdr.decode(xdr.list(xdr.int), Buffer.from("ffffffff", "hex")), /longer than its message/);
    });
});

describe("frames", () => {
    it("come out the same wherever the stream is cut", () => {
        fc.assert(
            fc.property(fc.array(bytes), fc.integer({ min: 1, max: 300 }), (bodies, step) => {
                const stream = Buffer.concat(bodies.map((body) => frame({}, body)));
                const splitter = new FrameSplitter();
                const frames = [];
                for (let at = 0; at < stream.length; at += step)
                    frames.push(...splitter.push(stream.subarray(at, at + step)));
                assert.deepEqual(
                    frames.map(({ body }) => body),
                    bodies,
                );
            }),
        );
    });

    it("are refused from their first bytes when oversized, and never crash on noise", () => {
        assert.throws(() => new FrameSplitter().push(Buffer.from("SSH-")), /announced a message of 1397966893 bytes/);
        const noise = fc
            .tuple(fc.nat(250), bytes)
            .map(([length, rest]) => Buffer.concat([xdr.encode(xdr.uint, length), rest]));
        fc.assert(
            fc.property(noise, (chunk) => succeedsOrRefuses(() => new FrameSplitter().push(chunk))),
            { numRuns: 2000 },
        );
    });
});

describe("a connection", () => {
    const echo = read(1, xdr.int, xdr.int);

    function connect(pingEvery?: number) {
        const splitter = new FrameSplitter();
        const peer = { received: [], held: true };
        const stream = new Duplex({
            read() {},
            write: (chunk, _, done) => (peer.received.push(...splitter.push(chunk)), done()),
        });
        const connection = new Connection(
            { stream, hold: (busy) => (peer.held = busy), close: () => stream.destroy() },
            pingEvery,
        );
        return { connection, stream, peer };
    }

    it("has several calls open, takes their replies in any order, and then lets Node end", async () => {
        const { connection, stream, peer } = connect();
        const calls = Promise.all([1, 2, 3].map((n) => connection.call(echo, n)));
        await setImmediate();
        assert.equal(peer.held, true);
        for (const { serial, body } of peer.received.toReversed()) stream.push(frame({ serial }, body));
        assert.deepEqual([await calls, peer.held], [[1, 2, 3], false]);
    });

    it("answers a ping", async () => {
        const { stream, peer } = connect();
        stream.push(frame({ program: Program.keepalive, type: Type.message, serial: 0 }));
        await setImmediate();
        assert.deepEqual(
            peer.received.map(({ program, procedure }) => [program, procedure]),
            [[Program.keepalive, 2]],
        );
    });

    it("pings a server that never answers, then gives it up", async () => {
        const { connection, peer } = connect(2);
        await assert.rejects(
            connection.call(echo, 1),
            (error) => error instanceof PassingError && /has not answered/.test(error.message),
        );
        assert.equal(peer.received.filter(({ program }) => program === Program.keepalive).length, 6);
    });

    it("fails every open call, as passing, when the socket drops", async () => {
        const { connection, stream } = connect();
        const calls = Array.from({ length: 9 }, (_, n) => assert.rejects(connection.call(echo, n), PassingError));
        stream.destroy();
        await Promise.all(calls);
    });
});

describe("socket paths", () => {
    const paths = (uri) => socketPaths(parseUri(uri), { XDG_RUNTIME_DIR: "/run/user/7" });

    it("are the modular daemon's, then the monolithic one's", () => {
        assert.deepEqual(paths("qemu:///system"), ["/var/run/libvirt/virtqemud-sock", "/var/run/libvirt/libvirt-sock"]);
        assert.deepEqual(paths("qemu:///session?mode=legacy"), ["/run/user/7/libvirt/libvirt-sock"]);
        assert.deepEqual(paths("qemu+unix:///system?socket=/a%20b/sock"), ["/a b/sock"]);
    });
});
