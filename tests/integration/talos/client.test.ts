import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { TalosClient } from "../../../providers/talos/client/client";
import { atEnd } from "../../support/cleanup";
import { bundle, configureByHand, startSite } from "../../support/talos/fixtures";
import { PORT } from "../../support/talos/simulator/listener";

/** A configured node behind a relay, which shows the client's connections. */
async function relayedNode() {
    const [node] = (await startSite()).nodes;
    await configureByHand(node);
    const sockets: Socket[] = [];
    const relay = createServer((socket) => {
        const onward = connect(PORT, node.host);
        for (const one of [socket, onward]) atEnd(() => one.destroy());
        sockets.push(socket);
        socket
            .on("error", () => undefined)
            .pipe(onward.on("error", () => undefined))
            .pipe(socket);
    }).listen(0, node.host);
    await once(relay, "listening");
    const client = new TalosClient();
    atEnd(() => (client.close(), relay.close()));
    const target = { node: `${node.host}:${(relay.address() as AddressInfo).port}`, secrets: bundle };
    return { sockets, client, version: () => client.visit(target, (api) => api.version()) };
}

describe("the Talos client", () => {
    it("makes one connection for visits that follow one another, and closes it with the client", async () => {
        const { sockets, client, version } = await relayedNode();
        assert.deepEqual([await version(), await version(), sockets.length], ["v1.12.6", "v1.12.6", 1]);
        client.close();
        await once(sockets[0], "end");
    });

    it("dials anew when a kept connection has gone silent, as after a loss of power", async () => {
        const { sockets, version } = await relayedNode();
        await version();
        sockets[0].unpipe();
        assert.deepEqual([await version(), sockets.length], ["v1.12.6", 2]);
    });
});
