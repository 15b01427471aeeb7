import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { Stack } from "../../support/engine";
import { kubernetesTools } from "../../support/kubevirt/api-server";
import { Cluster, sharedCluster } from "../../support/kubevirt/cluster";
import { addGoldenImage } from "../../support/kubevirt/lab";
import { ROOT } from "../../support/paths";

describe("the KubeVirt examples", function () {
    this.timeout(300_000);

    for (const minor of [4, 9] as const) {
        it(`bring up a VM on a cloned disk once, and leave nothing, on KubeVirt 1.${minor}${minor < 9 ? " @long" : ""}`, async () => {
            const cluster = await (minor === 9 ? sharedCluster() : Cluster.start(minor));
            await addGoldenImage(cluster);
            const config = { "kubernetes:kubeconfig": cluster.server.kubeconfigFile };
            const stack = await Stack.create({ example: "kubevirt-vm", config });
            const machine = () => cluster.get("vm", "vm-test", "engineering");

            assert.deepEqual((await stack.up()).steps, ["create vm-root", "create vm"]);
            const { metadata, spec, status } = await machine();
            assert.deepEqual(
                [status.ready, spec.template.spec.volumes[0].dataVolume],
                [true, { name: "vm-test-root" }],
            );
            assert.ok(Object.keys(spec.template.metadata).length > 1, "the cluster has added a key to the template");
            assert.match(stack.resource("vm").outputs.address, /^198\.51\.100\./);

            assert.deepEqual((await stack.up("--refresh")).changes, {});
            assert.equal((await machine()).metadata.uid, metadata.uid);

            await stack.destroy();
            const left = await cluster.server.kubectl([
                "get",
                "virtualmachines,virtualmachineinstances,datavolumes,pvc",
                "--namespace=engineering",
                "-o",
                "name",
            ]);
            assert.deepEqual(
                left
                    .trim()
                    .split("\n")
                    .map((line) => line.split("/")[1]),
                ["ubuntu-cloud-noble", "ubuntu-cloud-noble"],
            );
        });
    }

    it("share metadata and stack config with @pulumi/kubernetes @long", async () => {
        const cluster = await sharedCluster();
        const { kubeconfigFile } = cluster.server;
        const env = { LAB_KUBECTL: path.join(await kubernetesTools(), "bin/kubectl"), LAB_KUBECONFIG: kubeconfigFile };
        const stack = await Stack.create({
            example: "kubevirt-with-kubernetes",
            config: { "kubernetes:kubeconfig": kubeconfigFile },
            env,
        });
        const plugins = scratchFolder("plugins");
        symlinkSync(
            path.join(ROOT, "tests/support/kubevirt/kubernetes-plugin.js"),
            path.join(plugins, "pulumi-resource-kubernetes"),
        );
        stack.env.PATH += path.delimiter + plugins;

        await stack.up();
        const service = await cluster.server.call("GET", "/api/v1/namespaces/guests/services/web");
        assert.deepEqual((await cluster.get("vmi", "web", "guests")).metadata.labels, service.spec.selector);
    });
});
