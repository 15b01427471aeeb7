import { once } from "node:events";
import { createConnection, createServer, type AddressInfo, type NetConnectOpts } from "node:net";
import { atEnd } from "../cleanup";

/** A loopback port in front of a server, which counts connections and can cut one. */
export class Relay {
    port: number;
    connections = 0;
    cuts = 0;
    /** Cuts the connection, once, when clients have sent this many more bytes. */
    cutAfter = Infinity;

    static async start(target: NetConnectOpts): Promise<Relay> {
        const relay = new Relay();
        const server = createServer({ noDelay: true }, (client) => {
            relay.connections++;
            const upstream = createConnection({ noDelay: true, ...target });
            client.on("error", () => undefined).on("close", () => upstream.destroy());
            upstream.on("error", () => client.destroy());
            client.pipe(upstream).pipe(client);
            client.on("data", ({ length }) => {
                if ((relay.cutAfter -= length) > 0) return;
                relay.cutAfter = Infinity;
                relay.cuts++;
                client.resetAndDestroy();
            });
        }).listen(0, "127.0.0.1");
        await once(server, "listening");
        atEnd(() => server.close());
        relay.port = (server.address() as AddressInfo).port;
        return relay;
    }
}
