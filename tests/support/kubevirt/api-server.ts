/** A real kube-apiserver and etcd on loopback, and a way to them that shares no code with the provider. */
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
import { freePort, run, start, until, type Running } from "../processes";
import { condaPackages } from "../tools/packages";
import { newCertificates } from "./certificates";

export const kubernetesTools = () => condaPackages("etcd=3.4", "kubernetes-server=1.34", "kubernetes-client=1.34");

export const base64 = (plain: string) => Buffer.from(plain).toString("base64");

export class ApiServer {
    readonly folder = scratchFolder("kubernetes");
    /** `tenant` has only the rights that a test grants. */
    readonly tokens = { admin: randomBytes(16).toString("hex"), tenant: randomBytes(16).toString("hex") };
    readonly kubeconfigFile = path.join(this.folder, "kubeconfig");
    certificates: Awaited<ReturnType<typeof newCertificates>>;
    url: string;
    private tools: string;
    private flags: string[];
    private process: Running;
    private readonly agent = new https.Agent({ keepAlive: true });

    static async start(): Promise<ApiServer> {
        const server = new ApiServer();
        await server.prepare();
        await server.boot();
        return server;
    }

    private async prepare(): Promise<void> {
        this.tools = path.join(await kubernetesTools(), "bin");
        const { ca, server } = (this.certificates = await newCertificates());
        const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
        const flagsOf = (all: object) => Object.entries(all).map(([name, value]) => `--${name}=${value}`);
        const etcdFlags = flagsOf({
            "data-dir": path.join(this.folder, "etcd"),
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": `default=${peer}`,
        });
        start(path.join(this.tools, "etcd"), etcdFlags);

        const port = await freePort();
        this.url = `https://127.0.0.1:${port}`;
        const key = this.file("server.key", server.key);
        this.flags = flagsOf({
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": this.file("server.crt", server.cert),
            "tls-private-key-file": key,
            "client-ca-file": this.file("ca.crt", ca),
            "token-auth-file": this.file(
                "tokens.csv",
                `${this.tokens.admin},admin,1,system:masters\n${this.tokens.tenant},tenant,2\n`,
            ),
            "authorization-mode": "RBAC",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-account-issuer": this.url,
            "service-cluster-ip-range": "10.0.0.0/24",
            "disable-admission-plugins": "ServiceAccount",
            // This etcd cannot tell a watch cache how far it has come.
            "watch-cache": false,
        });
        writeFileSync(this.kubeconfigFile, this.kubeconfig(), { mode: 0o600 });
        atEnd(() => this.agent.destroy());
    }

    async boot(): Promise<void> {
        this.process = start(path.join(this.tools, "kube-apiserver"), this.flags);
        const { child, output } = this.process;
        const isReady = async () => (await this.send("GET", "/readyz")).status === 200;
        await until("kube-apiserver", () => child.exitCode !== null || isReady(), 110_000);
        if (child.exitCode !== null) throw new Error(`kube-apiserver did not start:\n${output().slice(-2000)}`);
    }

    /** As `kill -9`. etcd keeps the data for the next `boot`. */
    crash(): Promise<void> {
        return this.process.stop();
    }

    /** The real controllers that delete dependants and empty namespaces. */
    startGarbageCollection(): void {
        start(path.join(this.tools, "kube-controller-manager"), [
            ...[`--kubeconfig=${this.kubeconfigFile}`, "--secure-port=0", "--leader-elect=false"],
            "--controllers=garbage-collector-controller,namespace-controller",
        ]);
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

    kubectl(args: string[], input?: string | object): Promise<string> {
        const flags = [`--kubeconfig=${this.kubeconfigFile}`, `--cache-dir=${path.join(this.folder, "cache")}`];
        return run(path.join(this.tools, "kubectl"), [...flags, ...args], {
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

    async open(method: string, route: string, body?: string | Buffer, headers = {}): Promise<IncomingMessage> {
        const request = https.request(this.url + route, {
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
    async call(method: string, route: string, object?: object) {
        const { status, body } = await this.send(method, route, JSON.stringify(object));
        if (status === 404 && method !== "POST") return undefined;
        if (status >= 300) throw new Error(`${method} ${route}: ${status} ${body}`);
        return JSON.parse(body);
    }
}
