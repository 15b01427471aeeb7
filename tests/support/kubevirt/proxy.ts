import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Wire } from "../faults/wire";
import type { Stage } from "./stage";

export interface Reply {
    status: number;
    body: string;
    headers?: object;
}

export const tooManyRequests = (headers = {}): Reply => ({
    status: 429,
    headers,
    body: JSON.stringify({ kind: "Status", code: 429, message: "Too many requests, please try again later." }),
});

/** Stands before the API server and the upload proxy, and passes each request along a wire. */
export async function startProxy(cluster: Stage) {
    const { server } = cluster;
    const wire = new Wire();
    const proxy = {
        wire,
        /** A reply from this takes the place of the server's. */
        intercept: (_method: string, _url: string): Reply | undefined | Promise<undefined> => undefined,
    };
    const { url, close } = await server.serve(async (request, response) => {
        const { method, url, headers } = request;
        const cut = () => request.socket.destroy();
        const { host: _host, connection: _connection, "transfer-encoding": _encoding, ...passed } = headers;
        const forward = async (body: Buffer): Promise<Reply> => {
            const target = url.startsWith("/v1beta1/upload") ? cluster.uploadProxyUrl + url : url;
            const reply = await server.send(method, target, body, passed);
            return { status: reply.status, body: reply.body };
        };
        try {
            const body = await buffer(request);
            const name = `${method} ${url.replace(/\?.*/, "")}`;
            const readKey = method === "GET" ? url : /[?&]dryRun=All/.test(url) ? `${url} ${body}` : undefined;
            const intercepted = await proxy.intercept(method, url);
            // A watch has no one reply for the wire to carry.
            if (!intercepted && /[?&]watch=true/.test(url)) {
                const changes = await server.open(method, url, body, passed);
                response.writeHead(changes.statusCode).flushHeaders();
                return await pipeline(changes, response);
            }
            const reply =
                intercepted ??
                (await wire.carry<Reply>({
                    name,
                    readKey,
                    send: () => forward(body),
                    cut,
                    passingError: () => ({ status: 503, body: "the server is not ready" }),
                }));
            if (reply) response.writeHead(reply.status, { ...reply.headers }).end(reply.body);
        } catch {
            cut();
        }
    });
    return Object.assign(proxy, {
        url,
        close,
        connection: { kubeconfig: server.kubeconfig({ cluster: { server: url } }) },
    });
}
