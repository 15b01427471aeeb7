/** A way to an API server on loopback that shares no code with the provider. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { IncomingMessage, RequestListener } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { stringify } from "yaml";
import { atEnd, scratchFolder } from "../cleanup";
import { run } from "../processes";
import { condaPackages } from "../tools/packages";
import type { Certificates } from "./certificates";

export const kubernetesTools = () => condaPackages("etcd=3.4", "kubernetes-server=1.34", "kubernetes-client=1.34");

export const base64 = (plain: string) => Buffer.from(plain).toString("base64");

export const newToken = () => randomBytes(16).toString("hex");

export class Access {
    readonly folder = scratchFolder("kubernetes");
    readonly kubeconfigFile: string;
    private readonly agent = new https.Agent({ keepAlive: true });

    /** @param tokens `tenant` has only the rights that a test grants. */
    constructor(
        readonly url: string,
        readonly certificates: Certificates,
        readonly tokens = { admin: newToken(), tenant: newToken() },
    ) {
        this.kubeconfigFile = this.file("kubeconfig", this.kubeconfig());
        atEnd(() => this.agent.destroy());
    }

    /** The lines of the API server's token file. */
    get users(): string {
        return `${this.tokens.admin},admin,1,system:masters\n${this.tokens.tenant},tenant,2\n`;
    }

    file(name: string, content: string | Buffer): string {
        writeFileSync(path.join(this.folder, name), content, { mode: 0o600 });
        return path.join(this.folder, name);
    }

    kubeconfig({ user = { token: this.tokens.admin } as object, cluster = {}, context = {} } = {}): string {
        const trust = { server: this.url, "certificate-authority-data": base64(this.certificates.ca) };
        return stringify({
            apiVersion: "v1",
            kind: "Config",
            "current-context": "lab",
            clusters: [{ name: "lab", cluster: { ...trust, ...cluster } }],
            users: [{ name: "lab", user }],
            contexts: [{ name: "lab", context: { cluster: "lab", user: "lab", ...context } }],
        });
    }

    async kubectl(args: string[], input?: string | object): Promise<string> {
        const flags = [`--kubeconfig=${this.kubeconfigFile}`, `--cache-dir=${path.join(this.folder, "cache")}`];
        return run(path.join(await kubernetesTools(), "bin/kubectl"), [...flags, ...args], {
            input: typeof input === "object" ? JSON.stringify(input) : input,
        });
    }

    /** A TLS server on loopback that this cluster's CA vouches for. */
    async serve(listener: RequestListener): Promise<{ url: string; port: number; close(): void }> {
        const server = https.createServer(this.certificates.server, listener).listen(0, "127.0.0.1");
        server.keepAliveTimeout = 0;
        const close = () => server.close().closeAllConnections();
        atEnd(close);
        await once(server, "listening");
        const { port } = server.address() as AddressInfo;
        return { url: `https://127.0.0.1:${port}`, port, close };
    }

    /** @param route A path, or the URL of another server that the cluster's CA vouches for. */
    async open(method: string, route: string, body?: string | Buffer, headers = {}): Promise<IncomingMessage> {
        const request = https.request(route.startsWith("/") ? this.url + route : route, {
            method,
            agent: this.agent,
            ca: this.certificates.ca,
            headers: {
                authorization: `Bearer ${this.tokens.admin}`,
                "user-agent": "stand-in",
                "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
                "content-length": Buffer.byteLength(body ?? ""),
                ...headers,
            },
        });
        request.on("error", () => undefined).end(body);
        return (await once(request, "response"))[0];
    }

    async send(method: string, route: string, body?: string | Buffer, headers = {}) {
        const response = await this.open(method, route, body, headers);
        return { status: response.statusCode, headers: response.headers, body: await text(response) };
    }

    /** The reply's JSON, or nothing for a 404. A PATCH is a merge patch. */
    async call(method: string, route: string, object?: object, headers = {}) {
        const { status, body } = await this.send(method, route, JSON.stringify(object), headers);
        if (status === 404 && method !== "POST") return undefined;
        if (status >= 300) throw new Error(`${method} ${route}: ${status} ${body}`);
        return JSON.parse(body);
    }
}
