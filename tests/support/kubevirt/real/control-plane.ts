/** Kubernetes's own API server, controller manager and scheduler in a sandbox, and a way to them on loopback. */
import { mkdirSync } from "node:fs";
import path from "node:path";
import { freePort, start, until } from "../../processes";
import { Access, kubernetesTools, newToken } from "../access";
import { flagsOf } from "../api-server";
import { newCertificates } from "../certificates";
import { INSIDE, RELAY, Sandbox } from "./sandbox";

const PORT = 6443;
const SOCKET = "api.sock";

/** Kubernetes's files for TLS. They have a folder of their own, because KubeVirt's servers watch it. */
export const TLS = { cert: `${INSIDE}/tls/tls.crt`, key: `${INSIDE}/tls/tls.key` };

/** KubeVirt's run under its own roles. CDI's have their roles from an operator that needs its images. */
const ACCOUNTS = {
    "virt-api": "kubevirt:kubevirt-apiserver,3,system:serviceaccounts",
    "virt-controller": "kubevirt:kubevirt-controller,4,system:serviceaccounts",
    cdi: "cdi:cdi-sa,5,system:masters",
};

export class ControlPlane extends Access {
    sandbox: Sandbox;

    /** @param serverNames Those by which the API server calls webhooks and aggregated APIs. */
    static async start(serverNames: string[]): Promise<ControlPlane> {
        // CDI signs with this CA, and only by RSA.
        const plane = new ControlPlane(
            `https://127.0.0.1:${await freePort()}`,
            await newCertificates("rsa", serverNames),
        );
        plane.writeFiles();
        await plane.boot();
        return plane;
    }

    /** A further network namespace, from which the API server has the same address. */
    anotherSandbox(): Promise<Sandbox> {
        return Sandbox.start(this.folder, `${PORT}=${SOCKET}`);
    }

    private writeFiles(): void {
        const { ca, caKey, server, admin } = this.certificates;
        mkdirSync(path.join(this.folder, "tls"));
        const files = {
            ...{ "ca.crt": ca, "ca.key": caKey, "tls/tls.crt": server.cert, "tls/tls.key": server.key },
            ...{ "front.crt": admin.cert, "front.key": admin.key },
        };
        for (const [name, content] of Object.entries(files)) this.file(name, content);

        const writeKubeconfig = (name: string, token: string) =>
            this.file(
                `${name}.kubeconfig`,
                this.kubeconfig({ user: { token }, cluster: { server: `https://127.0.0.1:${PORT}` } }),
            );
        writeKubeconfig("admin", this.tokens.admin);
        const accounts = Object.entries(ACCOUNTS).map(([name, account]) => {
            const token = newToken();
            writeKubeconfig(name, token);
            return `${token},system:serviceaccount:${account}\n`;
        });
        this.file("tokens.csv", this.users + accounts.join(""));
    }

    private async boot(): Promise<void> {
        const tools = path.join(await kubernetesTools(), "bin");
        this.sandbox = await Sandbox.start(this.folder, `${SOCKET}=${PORT}`);
        start(process.execPath, [RELAY, `${new URL(this.url).port}=${SOCKET}`], { cwd: this.folder });
        const run = (program: string, flags: object) => this.sandbox.run(path.join(tools, program), flagsOf(flags));

        run("etcd", { "data-dir": "/tmp/etcd", "unsafe-no-fsync": true });
        run("kube-apiserver", {
            "etcd-servers": "http://127.0.0.1:2379",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "tls-cert-file": TLS.cert,
            "tls-private-key-file": TLS.key,
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-key-file": TLS.key,
            "service-account-signing-key-file": TLS.key,
            "service-account-issuer": "https://lab.test",
            "service-cluster-ip-range": "10.0.0.0/24",
            "disable-admission-plugins": "TaintNodesByCondition",
            "requestheader-client-ca-file": "ca.crt",
            "requestheader-allowed-names": "admin",
            "requestheader-username-headers": "X-Remote-User",
            "requestheader-group-headers": "X-Remote-Group",
            "requestheader-extra-headers-prefix": "X-Remote-Extra-",
            "proxy-client-cert-file": "front.crt",
            "proxy-client-key-file": "front.key",
        });
        await until("kube-apiserver", async () => (await this.send("GET", "/readyz")).status === 200, 180_000);
        const alone = { kubeconfig: "admin.kubeconfig", "secure-port": 0, "leader-elect": false };
        run("kube-scheduler", alone);
        run("kube-controller-manager", {
            ...alone,
            "service-account-private-key-file": TLS.key,
            "root-ca-file": "ca.crt",
            // The fake node sends no heartbeat.
            controllers: "*,-nodelifecycle",
        });
    }
}
