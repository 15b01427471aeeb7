import assert from "node:assert/strict";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { Tunnel } from "../../../../providers/libvirt/client/transport/ssh/tunnel";

describe("an SSH tunnel", () => {
    it("gives the reason of a command that ended before the first write", async () => {
        // As ssh2 does it: first the channel's end, and its status once all output has been read.
        const channel = Object.assign(new PassThrough({ emitClose: false }), { stderr: new PassThrough() });
        const session = { ended: new Promise(() => undefined) };
        const explain = (status) => new Error(`it ended with ${status}`);
        const tunnel = new Tunnel(channel as never, session as never, new PassThrough(), explain);
        const failed = once(tunnel, "error");
        channel.end();
        tunnel.write("hello");
        setImmediate(() => channel.emit("close", 77));
        assert.equal((await failed)[0].message, "it ended with 77");
    });
});
