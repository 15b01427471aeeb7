/** Authenticated JSON requests to one API server. */
import type { Agent, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { BusyError, ConfirmedError, PassingError } from "../../util/errors";
import { agentFor, exchange, send, type Exchange, type Reply } from "../../util/http";
import { authorityOf } from "../../util/kubeconfig";
import { remembered } from "../../util/shared-read";
import { SECOND } from "../../util/time";
import { fetchCredentials, pem, type Credentials } from "./credentials";
import { parseJson, Refusal } from "./refusal";
import type { Target } from "./target";

export interface Request {
    query?: Record<string, string>;
    body?: unknown;
    contentType?: string;
    accept?: string;
}

const LONGEST_READ = 15 * SECOND;
/** A write may pass admission webhooks, each of which has up to 30 s. */
const LONGEST_WRITE = 65 * SECOND;
const LONGEST_HOLD = 5 * SECOND;
/** A reading is several requests. If each 429 began it anew, a server that sheds some share would starve it. */
const TRIES_WHEN_THROTTLED = 3;
/** A server that has just started refuses everyone until it has loaded its roles and tokens. */
const WARM_UP = 10 * SECOND;
/**
 * Server-side apply reports a manifest that it cannot decode as a 500 with no reason. So does the API server what goes
 * wrong between it and etcd.
 */
const UNDECODABLE = /^(failed to (create|convert|prune|remove|merge)|unable to (convert|decode)|error decoding)\b/;
const PREAMBLE = /^failed to .*? object \(.*?\)(?: to proper version)?: (?:errors:\s*)?/;
/** A conversion webhook that is away fails in the same words. */
const MAY_PASS = /conversion webhook/;

export class Session {
    readonly authority: string | undefined;
    private readonly agent: Agent;
    private readonly credentials = remembered(
        () => fetchCredentials(this.target),
        ({ expiresAt }) => expiresAt > Date.now(),
    );
    private downAt = -Infinity;
    private holdUntil = 0;

    constructor(readonly target: Target) {
        this.authority = pem(authorityOf(target.cluster), "certificate-authority");
        this.agent = agentFor(new URL(target.cluster.server), target.cluster["proxy-url"]);
    }

    get origin(): string {
        return new URL(this.target.cluster.server).origin;
    }

    /** The reply's JSON. Throws a `PassingError` for what may pass, and a `Refusal` for the rest. */
    async call<Result>(method: string, path: string, request: Request = {}): Promise<Result> {
        let reply = await this.send(method, path, request);
        for (let tries = 1; reply.status === 429 && tries < TRIES_WHEN_THROTTLED; tries++)
            reply = await this.send(method, path, request);
        if (reply.status >= 300) throw this.failure(reply);
        const result = request.accept === "*/*" ? reply.text : parseJson(reply.text);
        if (result != null) return result as Result;
        throw new ConfirmedError(`${this.origin} does not answer like a Kubernetes API server. Check the kubeconfig`);
    }

    close(): void {
        this.agent.destroy();
    }

    /** The JSON lines of a reply that goes on. It does not keep Node alive. */
    async stream<Line>(path: string, longestSilence: number, request: Request): Promise<AsyncIterable<Line>> {
        const options = { ...this.optionsFor("GET", request, await this.credentials()), timeout: longestSilence };
        const response = await send(this.urlOf(path, request), options, (opened) => Promise.resolve(opened));
        if (response.statusCode !== 200)
            throw this.failure({ status: response.statusCode ?? 0, text: await text(response) });
        response.socket.unref();
        return jsonLines(response);
    }

    private urlOf(path: string, { query }: Request): URL {
        const url = new URL(this.target.cluster.server.replace(/\/+$/, "") + path);
        url.search = new URLSearchParams(query).toString();
        return url;
    }

    private optionsFor(method: string, request: Request, { headers, cert, key }: Credentials): Exchange {
        const { cluster } = this.target;
        return {
            method,
            headers: {
                ...headers,
                accept: request.accept ?? "application/json",
                "content-type": request.contentType ?? "application/json",
                "user-agent": "pulumi-confirmed",
                // Node frames no body of a DELETE by itself.
                ...(request.body !== undefined && { "transfer-encoding": "chunked" }),
            },
            body: JSON.stringify(request.body),
            agent: this.agent,
            ca: this.authority,
            cert,
            key,
            servername: cluster["tls-server-name"],
            rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
            timeout: method === "GET" ? LONGEST_READ : LONGEST_WRITE,
            trustHint: "Check the kubeconfig's server and certificate-authority",
        };
    }

    private async send(method: string, path: string, request: Request, mayRenew = true): Promise<Reply> {
        if (this.holdUntil > performance.now()) await sleep(this.holdUntil - performance.now());
        const { user } = this.target;
        const credentials = await this.credentials();
        const options = this.optionsFor(method, request, credentials);
        const reply = await exchange(this.urlOf(path, request), options).catch((error: unknown) => {
            this.downAt = performance.now();
            throw error;
        });
        if (reply.status === 429) {
            const asked = Number(reply.headers["retry-after"]) * SECOND || 0;
            this.holdUntil = performance.now() + Math.min(LONGEST_HOLD, asked);
        }
        if (reply.status !== 401 || !mayRenew || !(user.exec ?? user.tokenFile)) return reply;
        credentials.expiresAt = 0;
        return this.send(method, path, request, false);
    }

    private failure({ status, text }: Pick<Reply, "status" | "text">): Error {
        const refusal = new Refusal(status, text);
        if (status === 500 && UNDECODABLE.test(refusal.message) && !MAY_PASS.test(refusal.message))
            return new ConfirmedError(refusal.message.replace(PREAMBLE, ""));
        if (status === 429) return new BusyError(refusal.message);
        const warmingUp = (status === 401 || status === 403) && performance.now() - this.downAt < WARM_UP;
        if (status >= 500 || status === 408 || warmingUp) return new PassingError(refusal.message);
        if (status !== 401) return refusal;
        return new ConfirmedError(
            `${this.origin} refused the credentials. Renew the kubeconfig's token or certificate`,
        );
    }
}

async function* jsonLines<Line>(response: IncomingMessage): AsyncGenerator<Line> {
    let rest = "";
    for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
        const lines = (rest + chunk).split("\n");
        rest = lines.pop() ?? "";
        yield* lines.filter(Boolean).map((line) => JSON.parse(line) as Line);
    }
}
