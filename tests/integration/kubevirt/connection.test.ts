import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { Deployment } from "../../../providers/core/deployment";
import { runQuery } from "../../../providers/core/query";
import { Session } from "../../../providers/kubevirt/client/session";
import { resolveTarget } from "../../../providers/kubevirt/client/target";
import { getVirtualMachine } from "../../../providers/kubevirt/functions";
import { manifest } from "../../../providers/kubevirt/resources/manifest";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { system } from "../../../providers/kubevirt/system";
import { atEnd } from "../../support/cleanup";
import { Driver } from "../../support/driver";
import { base64 } from "../../support/kubevirt/api-server";
import { newCertificates } from "../../support/kubevirt/certificates";
import { sharedCluster } from "../../support/kubevirt/cluster";
import { declare, hastyClock } from "../../support/kubevirt/declare";
import { configMap, machineSpec } from "../../support/kubevirt/objects";
import { startProxy, tooManyRequests } from "../../support/kubevirt/proxy";
import { until } from "../../support/processes";

async function applyWith(kubeconfig: string, options = {}) {
    const { cluster, name, resource } = await declare(manifest, options);
    await resource.up({ manifest: configMap(name), connection: { kubeconfig } });
    assert.ok(await cluster.get("cm", name));
    return resource;
}

async function listen(server: net.Server): Promise<number> {
    const sockets: net.Socket[] = [];
    server.on("connection", (socket) => sockets.push(socket.on("error", () => undefined))).listen(0, "127.0.0.1");
    atEnd(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
    await once(server, "listening");
    return (server.address() as AddressInfo).port;
}

describe("a Kubernetes connection", () => {
    it("takes a client certificate as data, or as files beside the kubeconfig", async () => {
        const { server } = await sharedCluster();
        const { cert, key } = server.certificates.admin;
        await applyWith(
            server.kubeconfig({ user: { "client-certificate-data": base64(cert), "client-key-data": base64(key) } }),
        );
        server.file("admin.crt", cert.replaceAll("\n", "\r\n"));
        server.file("admin.key", key);
        const user = { "client-certificate": "admin.crt", "client-key": "admin.key" };
        const cluster = { "certificate-authority-data": undefined, "certificate-authority": "ca.crt" };
        await applyWith(server.file("with-files", server.kubeconfig({ user, cluster })));
    });

    it("runs an exec plugin once, and again when its token is refused", async () => {
        const { server } = await sharedCluster();
        const plugin = server.file(
            "login.sh",
            `#!/bin/sh
            if [ -e "$0.log" ]; then token=$GOOD; else token=stale; fi
            echo "$1 $KUBERNETES_EXEC_INFO" >> "$0.log"
            echo '{ "kind": "ExecCredential", "status": { "token": "'$token'" } }'`,
        );
        chmodSync(plugin, 0o755);
        const env = [{ name: "GOOD", value: server.tokens.admin }];
        const exec = {
            apiVersion: "client.authentication.k8s.io/v1",
            command: "./login.sh",
            args: ["get"],
            env,
            provideClusterInfo: true,
        };
        await applyWith(server.file("with-exec", server.kubeconfig({ user: { exec } })));
        const runs = readFileSync(`${plugin}.log`, "utf8").trim().split("\n");
        assert.equal(runs.length, 2);
        assert.equal(JSON.parse(runs[0].replace("get ", "")).spec.cluster.server, server.url);
    });

    it("uses a pod's service account when there is no kubeconfig", async () => {
        const { server } = await sharedCluster();
        mkdirSync(path.join(server.folder, "account"));
        const files = { "ca.crt": server.certificates.ca, token: `${server.tokens.admin}\n`, namespace: "jobs\n" };
        for (const [name, content] of Object.entries(files)) server.file(`account/${name}`, content);
        const target = resolveTarget({ files: [], inCluster: server.url }, path.join(server.folder, "account"));
        assert.equal(target.namespace, "jobs");
        assert.equal((await new Session(target).call<{ kind: string }>("GET", "/api/v1/secrets")).kind, "SecretList");
    });

    it("goes through the kubeconfig's HTTP or SOCKS proxy", async () => {
        const { server } = await sharedCluster();
        const used = new Set();
        const tunnel = (kind: string, socket, greeting: string | Buffer) => {
            used.add(kind);
            socket.write(greeting);
            socket
                .pipe(net.connect(Number(new URL(server.url).port), "127.0.0.1").on("error", () => undefined))
                .pipe(socket);
        };
        const proxies = {
            http: http.createServer().on("connect", (_, socket) => tunnel("http", socket, "HTTP/1.1 200 OK\r\n\r\n")),
            socks5: net.createServer(async (socket) => {
                await once(socket, "data");
                socket.write(Buffer.from([5, 0]));
                await once(socket, "data");
                tunnel("socks5", socket, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
            }),
        };
        for (const [scheme, proxy] of Object.entries(proxies)) {
            await applyWith(
                server.kubeconfig({ cluster: { "proxy-url": `${scheme}://127.0.0.1:${await listen(proxy)}` } }),
            );
        }
        assert.deepEqual([...used], ["http", "socks5"]);
    });

    it("needs no right beyond the objects of one namespace, and only reads in a refresh", async () => {
        const { server } = await sharedCluster();
        const kubeconfig = server.kubeconfig({ user: { token: server.tokens.tenant } });
        await assert.rejects(applyWith(kubeconfig), /User "tenant" cannot get resource "configmaps"/);
        await server.kubectl(["create", "role", "tenant", "--verb=get,create,patch,delete", "--resource=configmaps"]);
        await server.kubectl(["create", "rolebinding", "tenant", "--role=tenant", "--user=tenant"]);
        const resource = await until("the role to count", () => applyWith(kubeconfig));
        await resource.destroy();

        const proxy = await startProxy(await sharedCluster());
        const watched = await applyWith(proxy.connection.kubeconfig);
        proxy.wire.arm();
        await watched.refresh();
        assert.deepEqual([...new Set(proxy.wire.requests.map(({ name }) => name.split(" ")[0]))], ["GET"]);
    });

    it("is the same cluster to an administrator and to a user who may not read kube-system", async () => {
        const cluster = await sharedCluster();
        const { server } = cluster;
        await server.kubectl(["create", "role", "both", "--verb=get,create,patch,delete", "--resource=configmaps"]);
        await server.kubectl(["create", "rolebinding", "both", "--role=both", "--user=someone"]);
        const users = [server.kubeconfig(), server.kubeconfig({ user: { token: server.tokens.admin, as: "someone" } })];
        for (const [first, second] of [users, users.toReversed()]) {
            const resource = await until("the role to count", () => applyWith(first));
            await cluster.remove("cm", resource.outputs.name);
            resource.outputs.connection.kubeconfig = second;
            await resource.refresh();
            assert.equal(resource.state, undefined);
        }
    });

    it("acts as the user, uid, groups and extras that the kubeconfig names, as kubectl does", async () => {
        const { server } = await sharedCluster();
        const whoAmI = (user: object) => {
            const text = server.kubeconfig({ user: { token: server.tokens.admin, ...user } });
            const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
            const session = new Session(resolveTarget({ text, files: [] }));
            return session.call<{ status }>("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", { body });
        };
        const user = {
            as: "ann",
            "as-uid": "7",
            "as-groups": ["ops"],
            "as-user-extra": { "lab.test/a b": ["c", "d"] },
        };
        const file = server.file("as-ann", server.kubeconfig({ user: { token: server.tokens.admin, ...user } }));
        const theirs = JSON.parse(await server.kubectl([`--kubeconfig=${file}`, "auth", "whoami", "-o", "json"]));
        assert.equal(theirs.status.userInfo.uid, "7");
        assert.deepEqual((await whoAmI(user)).status, theirs.status);
        await assert.rejects(whoAmI({ "as-uid": "7" }), /need a user to act as/);
    });

    it("says what is wrong with it", async () => {
        const { server } = await sharedCluster();
        const stranger = await newCertificates();
        const website = await server.serve((_, response) => response.end("<html>"));
        const exec = (more) => server.kubeconfig({ user: { exec: more } });
        const cases = [
            [server.kubeconfig({ user: { token: "expired" } }), /refused the credentials/],
            [
                server.kubeconfig({ cluster: { "certificate-authority-data": base64(stranger.ca) } }),
                /is not trusted: .*certificate-authority/,
            ],
            [
                server.kubeconfig({ cluster: { "certificate-authority-data": "oops" } }),
                /certificate-authority is not base64 of PEM/,
            ],
            [server.kubeconfig({ cluster: { server: website.url } }), /does not answer like a Kubernetes API server/],
            [
                exec({ command: "no-such-plugin", installHint: "See the wiki" }),
                /no-such-plugin was not found. See the wiki/,
            ],
            [exec({ command: "sh", args: ["-c", "echo log in first >&2; exit 1"] }), /plugin sh failed: log in first$/],
            [exec({ command: "true" }), /did not print an ExecCredential/],
            [path.join(server.folder, "absent"), /there is no kubeconfig at .*absent/],
        ] as const;
        for (const [kubeconfig, message] of cases) await assert.rejects(applyWith(kubeconfig), message);
    });

    it("tells doctor what answered, and a lookup what is missing", async () => {
        const { server } = await sharedCluster();
        const config = { get: (key) => (key === "kubernetes:kubeconfig" ? server.kubeconfigFile : undefined) };
        const deployment = new Deployment();
        assert.ok(system.checkup.isConfigured(config));
        const line = await system.checkup.examine(config, (inputs) => deployment.link(system, inputs, config).client);
        assert.match(line, /^Kubernetes v1\.34.* with KubeVirt and CDI$/);
        await assert.rejects(
            runQuery(getVirtualMachine, { name: "nobody" }, deployment, config),
            /no VirtualMachine "nobody" in the namespace "default"/,
        );
    });
});

describe("a wait on Kubernetes", function () {
    this.timeout(300_000);

    it("gives a name to one of two stacks that race for it, and tells the other", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const proxy = await startProxy(cluster);
        const rivals = [resource, new Driver(manifest)];
        // Both have seen the name free before either writes.
        const waiting = [];
        proxy.intercept = async (method) => {
            if (method !== "PATCH" || waiting.length >= 2) return undefined;
            await new Promise((resolve) => waiting.push(resolve) === 2 && waiting.forEach((go) => go()));
        };
        const outcomes = await Promise.allSettled(
            rivals.map((one, at) =>
                one.up({ manifest: configMap(name, { by: `${at}` }), connection: proxy.connection }),
            ),
        );
        const winner = outcomes.findIndex(({ status }) => status === "fulfilled");
        assert.match(
            (outcomes[1 - winner] as PromiseRejectedResult).reason.message,
            /already exists, and this resource did not make it/,
        );
        assert.deepEqual(
            [(await cluster.get("cm", name)).data, rivals[1 - winner].state],
            [{ by: `${winner}` }, undefined],
        );
    });

    it("outlasts more 429s than it would an outage", async () => {
        const proxy = await startProxy(await sharedCluster());
        let requests = 0;
        proxy.intercept = () =>
            ++requests < 60 || requests % 7 === 0
                ? tooManyRequests({ "retry-after": requests === 1 ? "1" : "0" })
                : undefined;
        await applyWith(proxy.connection.kubeconfig, { clock: hastyClock() });
        assert.ok(requests > 60);
    });

    it("confirms a VM although every other request meets a 429", async () => {
        const proxy = await startProxy(await sharedCluster());
        let requests = 0;
        proxy.intercept = () => (++requests % 2 === 0 ? tooManyRequests() : undefined);
        const resource = new Driver(virtualMachine, { timeouts: { create: 30_000 } });
        await resource.up({ spec: machineSpec(), connection: proxy.connection });
        assert.equal(resource.outputs.ready, true);
    });

    it("ends when the server accepts and never answers", async () => {
        const { server } = await sharedCluster();
        const silent = [(await server.serve(() => undefined)).port, await listen(net.createServer())];
        const tries = silent.map((port) =>
            applyWith(server.kubeconfig({ cluster: { server: `https://127.0.0.1:${port}` } }), {
                timeouts: { create: 500 },
            }),
        );
        await Promise.all(
            tries.map((one) =>
                assert.rejects(one, /timed out .*could not query the server: the server gave no answer/),
            ),
        );
    });

    it("survives a restart of the API server, and takes nothing for gone meanwhile", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const other = (await declare(virtualMachine)).resource;
        await other.up({ spec: machineSpec() });
        const { uid } = other.outputs;
        cluster.virt.hold(name);
        const creating = resource.up({ metadata: { name }, spec: machineSpec() });
        await until("the VM", () => cluster.get("vm", name));

        await cluster.server.crash();
        const booting = cluster.server.boot();
        await until("a refresh", () => other.refresh().then(() => true), 120_000);
        await booting;
        cluster.virt.release(name);
        await creating;
        assert.deepEqual([resource.outputs.ready, other.outputs.uid], [true, uid]);
    });
});
