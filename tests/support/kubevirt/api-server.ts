/** A real kube-apiserver and etcd on loopback. */
import path from "node:path";
import { freePort, start, until, type Running } from "../processes";
import { Access, kubernetesTools } from "./access";
import { newCertificates } from "./certificates";

export { base64, kubernetesTools } from "./access";

export const flagsOf = (all: object) => Object.entries(all).map(([name, value]) => `--${name}=${value}`);

export class ApiServer extends Access {
    private tools: string;
    private flags: string[];
    private process: Running;

    static async start(): Promise<ApiServer> {
        const server = new ApiServer(`https://127.0.0.1:${await freePort()}`, await newCertificates());
        await server.prepare();
        await server.boot();
        return server;
    }

    private async prepare(): Promise<void> {
        this.tools = path.join(await kubernetesTools(), "bin");
        const { ca, server } = this.certificates;
        const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
        const etcdFlags = flagsOf({
            "data-dir": path.join(this.folder, "etcd"),
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": `default=${peer}`,
        });
        start(path.join(this.tools, "etcd"), etcdFlags);

        const key = this.file("server.key", server.key);
        this.flags = flagsOf({
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": new URL(this.url).port,
            "tls-cert-file": this.file("server.crt", server.cert),
            "tls-private-key-file": key,
            "client-ca-file": this.file("ca.crt", ca),
            "token-auth-file": this.file("tokens.csv", this.users),
            "authorization-mode": "RBAC",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-account-issuer": this.url,
            "service-cluster-ip-range": "10.0.0.0/24",
            "disable-admission-plugins": "ServiceAccount",
            // This etcd cannot tell a watch cache how far it has come.
            "watch-cache": false,
        });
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
}
