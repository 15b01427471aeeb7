import assert from "node:assert/strict";
import { Stack } from "../../support/engine";
import { sharedStage } from "../../support/kubevirt/declare";
import { addGoldenImage } from "../../support/kubevirt/lab";

describe("the example of a VM on a cloned disk, under the engine", () => {
    const namespace = "engineering";

    before(async () => {
        const stage = await sharedStage();
        await addGoldenImage(stage);
        await stage.server.kubectl([
            "create",
            "rolebinding",
            "tenant",
            "-n",
            namespace,
            "--clusterrole=edit",
            "--user=tenant",
        ]);
    });

    for (const user of ["admin", "tenant"]) {
        const who = user === "admin" ? "an administrator" : "a user who may only edit the namespace";
        it(`comes up at once, shows no drift and leaves nothing, for ${who}`, async () => {
            const stage = await sharedStage();
            const { server } = stage;
            const kubeconfig = server.file(user, server.kubeconfig({ user: { token: server.tokens[user] } }));
            const stack = await Stack.create({
                example: "kubevirt-vm",
                config: { "kubernetes:kubeconfig": kubeconfig },
            });

            assert.doesNotMatch((await stack.preview()).output, /warning|could not query/);
            assert.deepEqual((await stack.up()).steps, ["create vm-root", "create vm"]);
            const { spec, status } = await stage.get("vm", "vm-test", namespace);
            assert.ok(Object.keys(spec.template.metadata).length > 1, "the cluster has added a key to the template");
            assert.equal(status.ready, true);
            assert.equal((await stage.get("dv", "vm-test-root", namespace)).status.phase, "Succeeded");
            assert.match(stack.resource("vm").outputs.address, /^198\.51\.100\./);

            assert.deepEqual((await stack.up("--refresh")).changes, {});

            await stack.destroy();
            const left = await server.kubectl(["get", "vm,vmi,dv,pvc,pods", "-n", namespace, "-o", "name"]);
            assert.deepEqual(left.trim().split("\n"), [
                "datavolume.cdi.kubevirt.io/ubuntu-cloud-noble",
                "persistentvolumeclaim/ubuntu-cloud-noble",
            ]);
        });
    }
});
