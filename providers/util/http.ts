/** One bounded HTTP exchange, with the failures of the network sorted into passing and final. */
import http from "node:http";
import type * as HttpProxy from "http-proxy-agent";
import https from "node:https";
import { BlockList, isIP, isIPv6 } from "node:net";
import type * as HttpsProxy from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import type * as SocksProxy from "socks-proxy-agent";
import { pipeline, Readable } from "node:stream";
import { checkServerIdentity } from "node:tls";
import { codeOf, ConfirmedError, messageOf, PassingError } from "./errors";
import { formatSize, MiB } from "./size";
import { formatDuration } from "./time";

export interface Reply {
    status: number;
    headers: http.IncomingHttpHeaders;
    text: string;
}

export interface Exchange extends https.RequestOptions {
    body?: string | AsyncIterable<Buffer>;
    /** Milliseconds of silence after which to give up. */
    timeout: number;
    /** What to do about a certificate that is not trusted. */
    trustHint: string;
}

const LARGEST_REPLY = 64 * MiB;
const UNTRUSTED = /CERT|SIGNATURE/;
const MISCONFIGURED = /^(ERR_SSL|ERR_OSSL|ERR_INVALID|EPROTO$)/;

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** Whether the host is an address within a range that `NO_PROXY` lists. As in Go's tools, no name is resolved. */
function isInExemptRange(host: string): boolean {
    const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");
    const ranges = new BlockList();
    for (const entry of (process.env.no_proxy || process.env.NO_PROXY || "").split(/[,\s]+/)) {
        const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
        if (isIP(network) && Number(bits) <= (isIPv6(network) ? 128 : 32))
            ranges.addSubnet(network, Number(bits), familyOf(network));
    }
    const address = host.replace(/^\[|\]$/g, "");
    return isIP(address) !== 0 && ranges.check(address, familyOf(address));
}

/** Idle connections are kept, and do not keep Node alive. As in Go's tools, `HTTPS_PROXY` is not for loopback. */
export function agentFor(server: URL, proxyUrl?: string): http.Agent {
    const options = { keepAlive: true };
    const secure = server.protocol === "https:";
    const proxy =
        proxyUrl ||
        (LOOPBACK.test(server.hostname) || isInExemptRange(server.hostname) ? "" : getProxyForUrl(server.href));
    if (!proxy) return secure ? new https.Agent(options) : new http.Agent(options);
    if (!URL.canParse(proxy))
        throw new ConfirmedError("the proxy (HTTPS_PROXY, HTTP_PROXY or a kubeconfig's proxy-url) is not a URL");
    if (proxy.startsWith("socks")) {
        const { SocksProxyAgent } = require("socks-proxy-agent") as typeof SocksProxy;
        // As in Go's tools, the proxy resolves the server's name.
        return new SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), options);
    }
    return secure
        ? new (require("https-proxy-agent") as typeof HttpsProxy).HttpsProxyAgent(proxy, options)
        : new (require("http-proxy-agent") as typeof HttpProxy).HttpProxyAgent(proxy, options);
}

export function exchange(url: URL, request: Exchange): Promise<Reply> {
    return send(url, request, read);
}

/** Sends a request and hands its response to `take`, for a body that is to be streamed. */
export async function send<Taken>(
    url: URL,
    { body, trustHint, ...options }: Exchange,
    take: (response: http.IncomingMessage) => Promise<Taken>,
): Promise<Taken> {
    // Behind a proxy agent, Node would check the certificate of an IP address against "localhost".
    if (options.agent) {
        const host = options.servername || url.hostname.replace(/^\[|\]$/g, "");
        options.checkServerIdentity = (_, certificate) => checkServerIdentity(host, certificate);
    }
    try {
        return await new Promise<Taken>((resolve, reject) => {
            const request = (url.protocol === "https:" ? https : http).request(url, options, (response) => {
                // A server may refuse an upload before it has read all of it.
                const stopSending = () => request.writableEnded || request.destroy();
                take(response).then(resolve, reject).finally(stopSending);
            });
            request.on("error", reject);
            request.on("timeout", () => request.destroy(new Error(`no answer in ${formatDuration(options.timeout)}`)));
            if (typeof body === "object") pipeline(Readable.from(body), request, (error) => error && reject(error));
            else request.end(body);
        });
    } catch (error) {
        if (error instanceof ConfirmedError) throw error;
        const code = String(codeOf(error));
        const cause = messageOf(error).trim();
        if (MISCONFIGURED.test(code)) throw new ConfirmedError(`cannot set up TLS with ${url.origin}: ${cause}`);
        if (UNTRUSTED.test(code)) throw new ConfirmedError(`${url.origin} is not trusted: ${cause}. ${trustHint}`);
        throw new PassingError(`cannot reach ${url.origin}: ${cause}`);
    }
}

async function read(response: http.IncomingMessage): Promise<Reply> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
        length += chunk.length;
        if (length > LARGEST_REPLY) throw new ConfirmedError(`the server's reply is over ${formatSize(LARGEST_REPLY)}`);
        chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, headers: response.headers, text: Buffer.concat(chunks).toString() };
}
