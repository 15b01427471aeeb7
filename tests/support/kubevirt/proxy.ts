import { buffer } from "node:stream/consumers";
import { Wire } from "../faults/wire";
import type { Cluster } from "./cluster";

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
export async function startProxy(cluster: Cluster) {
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
        const forward = async (body: Buffer): Promise<Reply> => {
            if (url.startsWith("/v1beta1/upload")) {
                const [status, text] = await cluster.answer(url, headers.authorization, body);
                return { status, body: text as string };
            }
            const { host: _host, connection: _connection, "transfer-encoding": _encoding, ...passed } = headers;
            const reply = await server.send(method, url, body, passed);
            return { status: reply.status, body: reply.body };
        };
        try {
            const body = await buffer(request);
            const name = `${method} ${url.replace(/\?.*/, "")}`;
            const readKey = method === "GET" ? url : /[?&]dryRun=All/.test(url) ? `${url} ${body}` : undefined;
            const reply =
                (await proxy.intercept(method, url)) ??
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
