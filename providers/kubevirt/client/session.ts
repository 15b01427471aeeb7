/** Authenticated JSON requests to one API server. */
import type { Agent } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { BusyError, ConfirmedError, PassingError } from "../../util/errors";
import { agentFor, exchange, type Reply } from "../../util/http";
import { authorityOf } from "../../util/kubeconfig";
import { remembered } from "../../util/shared-read";
import { SECOND } from "../../util/time";
import { fetchCredentials, pem } from "./credentials";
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
/** Server-side apply reports a manifest that does not fit the schema as an internal error. */
const MISFIT = /^failed to create typed patch object \(.*?\): (?:errors:\s*)?/;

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

    private async send(method: string, path: string, request: Request, mayRenew = true): Promise<Reply> {
        if (this.holdUntil > performance.now()) await sleep(this.holdUntil - performance.now());
        const { cluster, user } = this.target;
        const url = new URL(cluster.server.replace(/\/+$/, "") + path);
        url.search = new URLSearchParams(request.query).toString();
        const credentials = await this.credentials();
        const { headers, cert, key } = credentials;

        const reply = await exchange(url, {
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
        }).catch((error: unknown) => {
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

    private failure({ status, text }: Reply): Error {
        const refusal = new Refusal(status, text);
        if (MISFIT.test(refusal.message)) return new ConfirmedError(refusal.message.replace(MISFIT, ""));
        if (status === 429) return new BusyError(refusal.message);
        const warmingUp = (status === 401 || status === 403) && performance.now() - this.downAt < WARM_UP;
        if (status >= 500 || status === 408 || warmingUp) return new PassingError(refusal.message);
        if (status !== 401) return refusal;
        return new ConfirmedError(
            `${this.origin} refused the credentials. Renew the kubeconfig's token or certificate`,
        );
    }
}
