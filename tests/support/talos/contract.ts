/** What the providers rely on in Talos 1.12. It runs on real nodes and on simulated ones, so that they cannot drift apart. */
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { TalosClient } from "../../../providers/talos/client/client";
import type { NodeApi } from "../../../providers/talos/client/node-api";
import { Status } from "../../../providers/talos/client/status";
import { etcdStateOf, membershipOf } from "../../../providers/talos/cluster/etcd";
import { apiServerProblem, readKubeconfig } from "../../../providers/talos/cluster/kubernetes";
import { controlPlanePods } from "../../../providers/talos/cluster/pods";
import { apiServersKnownTo } from "../../../providers/talos/cluster/roll-call";
import { saveSnapshot } from "../../../providers/talos/cluster/snapshot";
import { scratchFolder } from "../cleanup";
import { until } from "../processes";
import { bundle, configFor, CONTROL_PLANE } from "./fixtures";

/** Two nodes in maintenance. */
export interface Stage {
    nodes: { address: string; host: string }[];
    clusterEndpoint: string;
    /** What every config needs there. */
    patches?: object[];
    /** Milliseconds between two looks. */
    pace?: number;
}

const PATIENCE = 300_000;
const KERNEL_ARGS = { install: { extraKernelArgs: ["quiet"] } };

export function contractSuite(title: string, start: () => Promise<Stage>): void {
    describe(`Talos's contract, on ${title}`, () => {
        const client = new TalosClient();
        let stage: Stage;
        let controlPlane: Stage["nodes"][number], worker: Stage["nodes"][number];

        const config = (machine: object = {}, role: object = CONTROL_PLANE) =>
            configFor(stage, {
                kubernetesVersion: "v1.34.1",
                ...role,
                patches: [...(stage.patches ?? []), { machine }],
            });
        const blank = <T>(work: (api: NodeApi) => Promise<T>, { address } = controlPlane) =>
            client.visitInMaintenance(address, {}, work);
        const ask = <T>(work: (api: NodeApi) => Promise<T>, { address } = controlPlane) =>
            client.visit({ node: address, secrets: bundle }, work);
        const eventually = <T>(what: string, work: (api: NodeApi) => Promise<T>, node = controlPlane) =>
            until(what, () => setTimeout(stage.pace ?? 0).then(() => ask(work, node)), PATIENCE);

        before(async () => {
            stage = await start();
            [controlPlane, worker] = stage.nodes;
            for (const node of stage.nodes)
                await until("maintenance", () => blank((api) => api.status(), node), PATIENCE);
        });
        after(() => client.close());

        describe("a node in maintenance", () => {
            it("lists its disks, and does not tell its version", async () => {
                assert.equal((await blank((api) => api.disks()))[0].deviceName, "/dev/sda");
                await assert.rejects(
                    blank((api) => api.version()),
                    { code: Status.UNIMPLEMENTED },
                );
            });

            it("answers a text that is no YAML with Unknown", () =>
                assert.rejects(
                    blank((api) => api.apply("machine: [", "auto")),
                    { code: Status.UNKNOWN },
                ));

            it("takes the mode try, and not staged", async () => {
                await blank((api) => api.apply(config(), "try", { dryRun: true }));
                await assert.rejects(
                    blank((api) => api.apply(config(), "staged")),
                    { code: Status.UNIMPLEMENTED },
                );
            });

            it("refuses kernel arguments beside grubUseUKICmdline", () =>
                assert.rejects(
                    blank((api) => api.apply(config(KERNEL_ARGS), "auto", { dryRun: true })),
                    /can't be used together/,
                ));

            it("does not check the install disk", () =>
                blank((api) => api.apply(config({ install: { disk: "/dev/vdz" } }), "auto", { dryRun: true })));
        });

        describe("a control plane without etcd", () => {
            before(async () => {
                await blank((api) => api.apply(config(), "auto"));
                await eventually("it to wait for etcd", async (api) => (await etcdStateOf(api)) === "none");
            });

            it("is booting, has an identity, and knows of no API server", async () => {
                assert.equal((await ask((api) => api.status())).stage, "booting");
                assert.ok(await ask((api) => api.identity()));
                assert.deepEqual(await ask(apiServersKnownTo), []);
            });

            it("tells its version, platform and config, byte for byte", async () => {
                assert.deepEqual(await ask((api) => api.system()), { version: "v1.12.6", platform: "metal" });
                assert.equal(await ask((api) => api.config("active")), config());
            });

            it("has no resource of a type that came later", async () =>
                assert.equal(await ask((api) => api.installError()), undefined));

            it("changes taints, annotations, time, registries and KubePrism live, and its environment by a reboot", async () => {
                const live = {
                    nodeTaints: { gpu: "yes:NoSchedule" },
                    nodeAnnotations: { rack: "a" },
                    time: { bootTimeout: "1m" },
                    registries: { mirrors: { "registry.test": { endpoints: ["https://mirror.test"] } } },
                    features: { kubePrism: { port: 7446 } },
                };
                assert.equal(await ask((api) => api.needsReboot(config(live))), false);
                assert.equal(await ask((api) => api.needsReboot(config({ env: { A: "b" } }))), true);
            });

            it("refuses an unknown kind", () => {
                const text = `${config()}---\napiVersion: v1alpha1\nkind: BondConfg\n`;
                return assert.rejects(
                    ask((api) => api.needsReboot(text)),
                    { code: Status.INVALID_ARGUMENT, message: /not registered/ },
                );
            });

            it("takes kernel arguments beside grubUseUKICmdline, now that it is installed", async () =>
                assert.equal(await ask((api) => api.needsReboot(config(KERNEL_ARGS))), false));

            it("rolls a tried config back, though our dry run came between", async () => {
                await ask((api) => api.apply(config({ nodeLabels: { tried: "1" } }), "try", { tryFor: 1000 }));
                await ask((api) => api.needsReboot(config()));
                await eventually("the rollback", async (api) => (await api.config("active")) === config());
            });

            it("shows a staged config as saved until the reboot, and none after it", async () => {
                const [staged, bootId] = [config({ env: { A: "b" } }), await ask((api) => api.bootId())];
                await ask((api) => api.apply(staged, "staged"));
                assert.deepEqual(await ask(async (api) => [await api.config("active"), await api.config("saved")]), [
                    config(),
                    staged,
                ]);
                await ask((api) => api.reboot());
                await eventually(
                    "the reboot",
                    async (api) => (await api.bootId()) !== bootId && (await etcdStateOf(api)) === "none",
                );
                assert.deepEqual(await ask(async (api) => [await api.config("active"), await api.config("saved")]), [
                    staged,
                    undefined,
                ]);
            });

            it("refuses an installer and an image that cannot be pulled", async () => {
                await assert.rejects(
                    ask((api) => api.upgrade("registry.test/missing:latest", true)),
                    /error validating installer/,
                );
                await assert.rejects(
                    ask((api) => api.pullImage("cri", "registry.test/missing:latest")),
                    /not found/,
                );
            });
        });

        describe("a cluster", () => {
            before(async () => {
                await eventually("the bootstrap", (api) => api.bootstrap().then(() => true));
                await blank((api) => api.apply(config({}, {}), "auto"), worker);
                await eventually("etcd", async (api) => (await etcdStateOf(api)) === "healthy");
            });

            it("has its founder as a voter, and takes no second bootstrap", async () => {
                await ask((api) => api.bootstrap());
                const { self, others } = await ask(membershipOf);
                assert.deepEqual(
                    [self.isLearner, self.peerUrls, others],
                    [false, [`https://${controlPlane.host}:2380`], []],
                );
            });

            it("reports its API server's pod, which serves the admin", async () => {
                const isReady = ({ name, state }) => name === "kube-apiserver" && state === "ready";
                const pod = await eventually("the pod", async (api) => (await controlPlanePods(api)).find(isReady));
                assert.equal(pod.version, "v1.34.1");
                const admin = readKubeconfig(await ask((api) => api.kubeconfig()));
                await until("the API server", async () => !(await apiServerProblem(admin)), PATIENCE);
            });

            it("tells a control plane where the API servers are", async () => {
                const known = await eventually("an endpoint", async (api) => (await apiServersKnownTo(api))[0]);
                assert.equal(known, controlPlane.host);
            });

            it("forwards calls to a worker, which has no etcd and no kubeconfig", async () => {
                assert.match(await ask((api) => api.peer(worker.host).config("active")), /type: worker/);
                await assert.rejects(
                    ask((api) => api.kubeconfig(), worker),
                    { code: Status.UNIMPLEMENTED },
                );
                await assert.rejects(
                    ask((api) => api.bootstrap(), worker),
                    /only be performed on a control plane/,
                );
            });

            it("tells a worker too, once its kubelet has a login", async () => {
                const login = Buffer.from(await ask((api) => api.kubeconfig())).toString("base64");
                await ask(
                    (api) => api.apply(config({ kubelet: { extraArgs: { "lab-login": login } } }, {}), "auto"),
                    worker,
                );
                const known = await eventually("an endpoint", async (api) => (await apiServersKnownTo(api))[0], worker);
                assert.equal(known, controlPlane.host);
            });

            it("renders kube-proxy's manifest", async () => {
                const manifest = await ask((api) =>
                    api.resources.get("controlplane", "Manifests.kubernetes", "10-kube-proxy"),
                );
                assert.match(manifest.yaml, /^- apiVersion: [^]*kube-proxy:v1\.34\.1/);
            });

            it("gives a snapshot of etcd that ends in its checksum", async () =>
                assert.equal(
                    statSync(await ask((api) => saveSnapshot(api, scratchFolder("snapshot")))).size % 512,
                    32,
                ));

            it("names a failing check of health only in its stream, and takes no host name", async () => {
                const lines: string[] = [];
                const check = (...controlPlaneNodes: string[]) =>
                    ask((api) =>
                        api.checkHealth(
                            { controlPlaneNodes, workerNodes: [] },
                            10_000,
                            (line) => void lines.push(line),
                        ),
                    );
                await assert.rejects(check(controlPlane.host), /deadline exceeded/);
                assert.ok(lines.includes("waiting for etcd to be healthy: OK"), lines.join("\n"));
                await assert.rejects(check("cp.test"), /ParseAddr/);
            });
        });
    });
}
