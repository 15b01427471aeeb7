import assert from "node:assert/strict";
import { setMocks } from "pulumi-confirmed/testing";
import { documentsOf } from "../../support/talos/talosctl";

describe("examples/talos-libvirt under mocks", () => {
    it("configures each guest for the image that it boots, and gives Kubernetes the cluster's kubeconfig", async () => {
        const mocks = await setMocks();
        require("../../../examples/talos-libvirt");
        const { id } = await mocks.resource("talos:Schematic::image");
        const base = await mocks.resource("libvirt:Volume::base");
        assert.equal(base.inputs.source, `https://factory.talos.dev/image/${id}/v1.12.6/metal-amd64.qcow2`);

        const nodes = await mocks.resources("talos:MachineConfig");
        assert.deepEqual(
            nodes.map(({ inputs, outputs }) => [inputs.node, outputs.version, outputs.schematic]),
            [11, 21, 22].map((host) => [`192.168.150.${host}`, "v1.12.6", id]),
        );
        const { inputs } = await mocks.resource("pulumi:providers:kubernetes::lab");
        const [{ clusters }] = documentsOf(inputs.kubeconfig as string);
        assert.equal(clusters[0].cluster.server, "https://192.168.150.11:6443");
    });
});
