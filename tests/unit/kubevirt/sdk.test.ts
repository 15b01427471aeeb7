import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import * as kubevirt from "../../../sdk/kubevirt";
import { setMocks, valueOf } from "../../../sdk/testing";
import { machineSpec, volumeSpec } from "../../support/kubevirt/objects";

const yamlOf = (kind: string, name: string) =>
    `apiVersion: v1\nkind: ${kind}\nmetadata: { name: ${name} }\ndata: { a: Yg== }\n`;

describe("KubeVirt's classes under mocks", () => {
    it("give believable outputs, and take a volume for its name", async () => {
        const mocks = await setMocks();
        const root = new kubevirt.DataVolume("Root Disk", { spec: volumeSpec("20Gi") });
        const spec = machineSpec(
            ({ instance }) => (instance.volumes[0] = { name: "root", dataVolume: { name: root } }),
        );
        const vm = new kubevirt.VirtualMachine("vm", { metadata: { name: "web", namespace: "shop" }, spec } as never);
        const service = new kubevirt.Manifest("service", {
            manifest: { apiVersion: "v1", kind: "Service" },
            waitFor: { fields: { "status.loadBalancer.ingress[0].ip": "*" } },
        });
        assert.deepEqual(await valueOf([vm.id, vm.ready, root.phase, root.capacity]), [
            "shop/web",
            true,
            "Succeeded",
            "20Gi",
        ]);
        assert.match(await valueOf(vm.address), /^192\.0\.2\./);
        assert.match(JSON.stringify((await mocks.resource("vm")).inputs), /"dataVolume":\{"name":"root-disk-\w{7}"\}/);
        assert.deepEqual(await valueOf(service.status), { loadBalancer: { ingress: [{ ip: "sample" }] } });
        assert.equal((await kubevirt.getVirtualMachine({ name: "web" })).runStrategy, "Always");
        assert.equal((await kubevirt.getDataVolume({ name: "root" })).phase, "Succeeded");
        assert.equal(await valueOf(kubevirt.Manifest.get("read", "v1:Secret:shop/login").namespace), "shop");
        assert.equal(await valueOf(kubevirt.DataVolume.get("read", "shop/root").phase), "Succeeded");
        assert.equal(await valueOf(kubevirt.VirtualMachine.get("read", "shop/web").name), "web");
    });

    it("keep a Secret secret, and all that comes from secret YAML", async () => {
        await setMocks();
        const isSecret = async (yaml) => {
            const { resources } = new kubevirt.Manifests(`all-${Math.random()}`, { yaml });
            const [child] = Object.values(await valueOf(resources));
            return pulumi.isSecret(child["manifest"]);
        };
        const texts = [yamlOf("ConfigMap", "a"), yamlOf("Secret", "a"), pulumi.secret(yamlOf("ConfigMap", "a"))];
        assert.deepEqual(await Promise.all(texts.map(isSecret)), [false, true, true]);
    });

    const mistakes: [() => unknown, RegExp][] = [
        [
            () => new kubevirt.Manifest("it", { manifest: `${yamlOf("A", "a")}---\n${yamlOf("A", "b")}` }),
            /holds 2 objects. Use Manifests/,
        ],
        [() => new kubevirt.Manifest("it", { manifest: "kind: [" }), /"it": manifest, line 1/],
        [() => new kubevirt.Manifest("it", { manifest: "kind: Secret" }), /manifest.apiVersion: is required/],
        [
            () => new kubevirt.Manifest("it", { manifest: yamlOf("A", "a, labels: { on: 1 }") }),
            /labels.true: must be text/,
        ],
        [() => new kubevirt.Manifest("it", { manifest: yamlOf("A", "a/../b") }), /metadata.name: must not/],
        [
            () => new kubevirt.Manifest("it", { manifest: yamlOf("A", "a"), waitFor: { fields: { "a..b": 1 } } }),
            /is not a path/,
        ],
        [
            () => new kubevirt.Manifests("it", { yaml: `${yamlOf("A", "a")}---\n${yamlOf("A", "a")}` }),
            /A\/a comes twice/,
        ],
        [() => new kubevirt.Manifests("it", { files: ["/dev/null"] }), /null holds no object/],
        [() => new kubevirt.Manifests("it", { yaml: "kind: A" }), /object 1 needs metadata.name/],
        [
            () => new kubevirt.Manifests("it", { yaml: yamlOf("A", "a"), waitFor: { "A/b": {} } }),
            /"A\/b" in waitFor or failOn matches no/,
        ],
        [() => new kubevirt.DataVolume("it", { spec: { source: { blank: {} } } }), /needs either storage or pvc/],
        [
            () => new kubevirt.DataVolume("it", { spec: volumeSpec(), upload: { path: "a.img" } }),
            /upload: cannot be used with another source/,
        ],
        [
            () => new kubevirt.DataVolume("it", { spec: volumeSpec(), failAfter: "soon" }),
            /failAfter: "soon" is not a duration/,
        ],
        [
            () => new kubevirt.VirtualMachine("it", { spec: { ...machineSpec(), running: true } as never }),
            /spec.runStrategy: .*not both/,
        ],
    ];
    for (const [program, message] of mistakes) {
        it(`refuse bad input with ${message}`, async () => {
            assert.match((await (await setMocks()).failureOf(program)).message, message);
        });
    }
});
