import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { stringify } from "yaml";
import * as talos from "../../../sdk/talos";
import { setMocks } from "../../../sdk/testing";
import { bundle } from "../../support/talos/fixtures";
import { documentsOf } from "../../support/talos/talosctl";

const valueOf = <T>(output: pulumi.Output<T>) => new Promise<T>((resolve) => output.apply(resolve));
const ONE_NODE = { talosVersion: "v1.12.6", controlPlanes: { cp1: { node: "192.0.2.1" } } };
const arg = (name: string) => [{ machine: { install: { extraKernelArgs: [name] } } }];

describe("talos.Cluster under mocks", () => {
    it("patches by cluster, role and node, and lets a node override the cluster", async () => {
        const mocks = await setMocks();
        const cluster = new talos.Cluster("home", {
            ...ONE_NODE,
            workers: {
                w1: {
                    node: "192.0.2.2",
                    patches: pulumi.output(arg("node")),
                    installDisk: "/dev/vdb",
                    onDelete: "leave",
                },
            },
            patches: arg("cluster"),
            controlPlanePatches: arg("control plane"),
            workerPatches: arg("worker"),
            installDisk: "/dev/vda",
            onDelete: "reset",
        });
        const summary = async (name: string) => {
            const { inputs } = await mocks.resource(name);
            const [{ machine, cluster }] = documentsOf(inputs.config as string);
            return [
                machine.install.extraKernelArgs,
                machine.install.disk,
                inputs.onDelete,
                cluster.controlPlane.endpoint,
            ];
        };
        const endpoint = "https://192.0.2.1:6443";
        assert.deepEqual(await summary("home-cp1"), [["cluster", "control plane"], "/dev/vda", "reset", endpoint]);
        assert.deepEqual(await summary("home-w1"), [["cluster", "worker", "node"], "/dev/vdb", "leave", endpoint]);
        assert.equal(documentsOf(await valueOf(cluster.kubeconfig))[0].clusters[0].cluster.server, endpoint);
        assert.deepEqual(documentsOf(await valueOf(cluster.talosconfig))[0].contexts.home.endpoints, ["192.0.2.1"]);
        for (const output of [cluster.kubeconfig, cluster.talosconfig, cluster.secrets.bundle])
            assert.ok(await pulumi.isSecret(output));
        assert.ok(talos.Cluster.isInstance(cluster));
    });

    for (const [form, secrets] of Object.entries({ text: stringify(bundle), parsed: bundle })) {
        it(`takes an existing cluster's secrets, as ${form}, and its versions`, async () => {
            const mocks = await setMocks();
            new talos.Cluster("home", { ...ONE_NODE, secrets, contract: "v1.9", kubernetesVersion: "1.32.0" });
            const { inputs, outputs } = await mocks.resource("home-cp1");
            assert.deepEqual(inputs.secrets, { certs: { os: bundle.certs.os } });
            assert.deepEqual([documentsOf(inputs.config as string).length, outputs.kubernetesVersion], [1, "v1.32.0"]);
        });
    }

    it("takes the installer from the factory that it registers its schematic with", async () => {
        const mocks = await setMocks();
        const schematic = { customization: { extraKernelArgs: ["quiet"] } };
        new talos.Cluster("home", { ...ONE_NODE, schematic, factoryUrl: "https://f.test" });
        const { id } = await mocks.resource("talos:Schematic::home");
        const { inputs } = await mocks.resource("home-cp1");
        assert.equal(id, talos.schematicId(schematic));
        assert.match(inputs.config as string, new RegExp(`image: f.test/metal-installer/${id}:v1.12.6`));
    });

    it("gives a node its own version, schematic, platform and Secure Boot", async () => {
        const mocks = await setMocks();
        const [usual, gpu] = ["zfs", "nvidia"].map((name) => ({
            customization: { systemExtensions: { officialExtensions: [`siderolabs/${name}`] } },
        }));
        new talos.Cluster("home", {
            ...ONE_NODE,
            schematic: usual,
            workers: {
                canary: { node: "192.0.2.2", talosVersion: "v1.13.9" },
                gpu: { node: "192.0.2.3", schematic: gpu, platform: "nocloud", secureBoot: true },
                custom: { node: "192.0.2.4", installerImage: "registry.test/mine:v1.12.6" },
            },
        });
        const installer = async (key: string) =>
            documentsOf((await mocks.resource(`home-${key}`)).inputs.config as string)[0].machine.install.image;
        const factory = "factory.talos.dev";
        assert.deepEqual(await Promise.all(["cp1", "canary", "custom"].map(installer)), [
            `${factory}/metal-installer/${talos.schematicId(usual)}:v1.12.6`,
            `${factory}/metal-installer/${talos.schematicId(usual)}:v1.13.9`,
            "registry.test/mine:v1.12.6",
        ]);
        const { id } = await mocks.resource("talos:Schematic::home-gpu");
        const { inputs } = await mocks.resource("talos:MachineConfig::home-gpu");
        assert.equal(id, talos.schematicId(gpu));
        assert.ok(String(inputs.config).includes(`${factory}/nocloud-installer-secureboot/${id}:v1.12.6`));
    });

    const mistakes: [object, RegExp][] = [
        [{ controlPlanes: {} }, /at least one/],
        [{ adopt: "exact" }, /secrets: is required to adopt/],
        [{ controlPlanes: [{ node: "a" }] }, /must be a plain object/],
        [{ controlPlanes: { a: { node: "a" }, b: { node: "b" } } }, /clusterEndpoint: is required/],
        [{ workers: { cp1: { node: "b" } } }, /cp1 is both/],
        [{ workers: { w1: { node: "192.0.2.1" } } }, /cp1 and w1 have one address/],
        [{ workers: { w1: { node: "b", patch: [] } } }, /workers\.w1\.patch: is not a known property/],
    ];
    for (const [args, message] of mistakes)
        it(`refuses with ${message}`, () =>
            assert.throws(() => new talos.Cluster("home", { ...ONE_NODE, ...args }), message));
});
