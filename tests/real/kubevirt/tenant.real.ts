import assert from "node:assert/strict";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { Driver, uniqueName } from "../../support/driver";
import { sharedStage } from "../../support/kubevirt/declare";
import { machineSpec, volumeSpec } from "../../support/kubevirt/objects";
import { digestOf, UPLOADED } from "../../support/kubevirt/script";

async function asTenant() {
    const stage = await sharedStage();
    const { server } = stage;
    const namespace = uniqueName("team");
    await server.kubectl(["create", "namespace", namespace]);
    await server.kubectl(["create", "rolebinding", "tenant", "-n", namespace, "--clusterrole=edit", "--user=tenant"]);
    const connection = { kubeconfig: server.kubeconfig({ user: { token: server.tokens.tenant } }), namespace };
    return { stage, namespace, connection };
}

describe("a user who may only edit one namespace", () => {
    it("uploads an image and grows it", async () => {
        const { stage, namespace, connection } = await asTenant();
        const upload = { path: stage.server.file("tenant.img", "an image"), caCert: stage.server.certificates.ca };
        const resource = new Driver(dataVolume);
        await resource.up({ spec: volumeSpec("1Gi", {}), upload, connection });
        await resource.up({ spec: volumeSpec("2Gi", {}), upload, connection });
        const { metadata, status } = await stage.get("pvc", resource.outputs.name, namespace);
        assert.deepEqual([metadata.annotations[UPLOADED], status.capacity.storage], [digestOf("an image"), "2171Mi"]);
        await resource.destroy();
    });

    it("restarts a guest, and shares the stack with an administrator", async () => {
        const { stage, namespace, connection } = await asTenant();
        const resource = new Driver(virtualMachine);
        await resource.up({ spec: machineSpec(), connection: { ...stage.connection, namespace } });
        await resource.up({ spec: machineSpec(({ domain }) => (domain.cpu.cores = 2)), restart: "auto", connection });
        const { name } = resource.outputs;
        assert.equal((await stage.get("vmi", name, namespace)).spec.domain.cpu.cores, 2);

        await stage.server.kubectl(["delete", "vm", name, "-n", namespace]);
        resource.outputs.connection = stage.connection;
        await resource.refresh();
        assert.equal(resource.state, undefined);
    });

    it("is told that a clone from another namespace needs a right there, and clones once it is granted", async () => {
        const { stage, connection } = await asTenant();
        const source = new Driver(dataVolume);
        await source.up({ spec: volumeSpec(), connection: stage.connection });
        const args = {
            spec: volumeSpec("1Gi", { pvc: { namespace: "default", name: source.outputs.name } }),
            connection,
        };
        const resource = new Driver(dataVolume);
        await assert.rejects(resource.up(args), /insufficient permissions in clone source namespace default/);
        const role = uniqueName("cloner");
        await stage.server.call("POST", "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles", {
            metadata: { name: role },
            rules: [{ apiGroups: ["cdi.kubevirt.io"], resources: ["datavolumes/source"], verbs: ["create"] }],
        });
        await stage.server.kubectl(["create", "rolebinding", role, `--role=${role}`, "--user=tenant"]);
        await resource.up(args);
        assert.equal(resource.outputs.phase, "Succeeded");
        await stage.server.kubectl(["delete", "rolebinding", role]);
    });
});
