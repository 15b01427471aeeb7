/** These run on the stand-ins, and under `test:real` on CDI's and KubeVirt's own controllers. */
import assert from "node:assert/strict";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { bytesIn } from "../../support/kubevirt/admission";
import { assertTimesOut, BRIEFLY, declareAnywhere } from "../../support/kubevirt/declare";
import { machineSpec, route, volumeSpec } from "../../support/kubevirt/objects";
import { URLS } from "../../support/kubevirt/script";

const cloneOf = (name: string, storageClass?: string) =>
    volumeSpec("1Gi", { pvc: { namespace: "default", name } }, storageClass);

function bootingFrom(name: string, ownVolume?: object) {
    return machineSpec(({ spec, instance }) => {
        instance.volumes[0] = { name: "root", dataVolume: { name } };
        if (ownVolume) spec.dataVolumeTemplates = [{ metadata: { name }, spec: ownVolume }];
    });
}

async function volume(spec: object) {
    const declared = await declareAnywhere(dataVolume);
    await declared.resource.up({ metadata: { name: declared.name }, spec });
    return declared;
}

describe("a volume that cannot be filled", () => {
    const cases = {
        "a URL that answers 404": [volumeSpec("1Gi", { http: { url: URLS.missing } }), /got 404/],
        "an importer that runs out of memory": [volumeSpec("1Gi", { http: { url: URLS.tooLarge } }), /OOMKilled/],
        "an importer that no node can take": [volumeSpec("1Gi", undefined, "remote"), /Unschedulable/],
        "an unknown storage class": [volumeSpec("1Gi", undefined, "misspelt"), /ErrClaimNotValid/],
        "a missing source": [cloneOf("nowhere"), /CloneWithoutSource/],
    } as const;
    for (const [what, [spec, message]] of Object.entries(cases)) {
        it(`fails with the reason for ${what}`, async () => {
            const { resource } = await declareAnywhere(dataVolume, { timeouts: { create: 60_000 } });
            await assert.rejects(
                resource.up({ spec, failAfter: BRIEFLY }),
                new RegExp(`cannot be filled: .*${message.source}`),
            );
            await resource.destroy();
        });
    }

    it("is refused by the webhook without a size, or with a bad URL", async () => {
        const { resource } = await declareAnywhere(dataVolume);
        await assert.rejects(resource.up({ spec: { source: { blank: {} }, storage: {} } }), /denied .*size is missing/);
        await assert.rejects(
            resource.up({ spec: volumeSpec("1Gi", { http: { url: "images" } }) }),
            /denied .*Invalid source URL/,
        );
    });
});

describe("storage that binds late", () => {
    it("does not deadlock a volume with its VM", async () => {
        const { name, resource } = await volume(volumeSpec("1Gi", undefined, "late"));
        assert.equal(resource.outputs.phase, "PendingPopulation");
        await (await declareAnywhere(virtualMachine)).resource.up({ spec: bootingFrom(name) });
        await resource.refresh();
        assert.equal(resource.outputs.phase, "Succeeded");
    });

    it("has a golden image filled for a clone, with no drift in it afterwards", async () => {
        const spec = volumeSpec("1Gi", undefined, "late");
        const golden = await volume(spec);
        assert.equal((await volume(cloneOf(golden.name))).resource.outputs.phase, "Succeeded");
        await golden.resource.refresh();
        assert.equal(golden.resource.outputs.phase, "Succeeded");
        assert.equal(await golden.resource.up({ metadata: { name: golden.name }, spec }), "same");
    });

    it("has a golden image filled for a VM's own volume", async () => {
        const golden = await volume(volumeSpec("1Gi", undefined, "late"));
        const { name, resource } = await declareAnywhere(virtualMachine, { timeouts: { create: 120_000 } });
        await resource.up({ spec: bootingFrom(name, cloneOf(golden.name, "late")) });
        assert.equal(resource.outputs.ready, true);
    });

    it("leaves someone else's image alone, and says what it needs", async () => {
        const { cluster, name, resource } = await declareAnywhere(dataVolume);
        const spec = volumeSpec("1Gi", undefined, "late");
        await cluster.server.call("POST", route("dv"), {
            apiVersion: "cdi.kubevirt.io/v1beta1",
            kind: "DataVolume",
            metadata: { name },
            spec,
        });
        await assert.rejects(
            resource.up({ spec: cloneOf(name), failAfter: BRIEFLY }),
            /is not filled until a pod uses it/,
        );
        assert.equal((await cluster.get("dv", name)).status.phase, "PendingPopulation");

        const annotation = "cdi.kubevirt.io/storage.bind.immediate.requested=true";
        await cluster.server.kubectl(["annotate", `datavolumes/${name}`, `pvc/${name}`, annotation]);
        await resource.up({ spec: cloneOf(name) });
    });
});

describe("a clone", () => {
    it("says that it waits for a guest to let go of its source", async () => {
        const source = await volume(volumeSpec());
        const user = (await declareAnywhere(virtualMachine)).resource;
        await user.up({ spec: bootingFrom(source.name) });
        const { resource } = await declareAnywhere(dataVolume, { timeouts: { create: 300_000, update: 300_000 } });
        const args = { spec: cloneOf(source.name) };
        await assertTimesOut(resource, () => resource.up(args), /CloneSourceInUse: pod default\/virt-launcher-/);
        await user.destroy();
        await resource.up(args);
        assert.equal(resource.outputs.phase, "Succeeded");
    });
});

describe("growth", () => {
    it("keeps a VM's own volume, its guest and its data, and is not undone without consent", async () => {
        const { cluster, name, resource } = await declareAnywhere(virtualMachine);
        const sized = (size: string) => ({
            metadata: { name },
            spec: bootingFrom(name, volumeSpec(size)),
            restart: "auto",
        });
        const uids = async () => [
            (await cluster.get("pvc", name)).metadata.uid,
            (await cluster.get("vmi", name)).metadata.uid,
        ];
        await resource.up(sized("1Gi"));
        const before = await uids();
        assert.equal(await resource.foresee(sized("2Gi")), `will expand the claim "${name}" in place`);
        for (const size of ["2Gi", "4Gi"]) {
            assert.equal(await resource.up(sized(size)), "update");
            assert.ok(bytesIn((await cluster.get("pvc", name)).status.capacity.storage) > bytesIn(size));
        }
        assert.deepEqual(await uids(), before);
        await resource.refresh();
        assert.equal(await resource.up(sized("4096Mi")), "same");
        for (const size of ["1Gi", "3Gi"]) await assert.rejects(resource.preview(sized(size)), /discard its data/);
        const reclassed = { ...sized("5Gi"), spec: bootingFrom(name, volumeSpec("5Gi", undefined, "fixed")) };
        await assert.rejects(resource.preview(reclassed), /discard its data/);
    });

    it("of a VM's own volume can be taken back when the storage class refuses it", async () => {
        const { name, resource } = await declareAnywhere(virtualMachine);
        const sized = (size: string) => ({ spec: bootingFrom(name, volumeSpec(size, undefined, "fixed")) });
        await resource.up(sized("1Gi"));
        assert.match(
            (await resource.foresee(sized("2Gi"))).replaceAll("warning: ", ""),
            /refused: .*must support resize/,
        );
        for (let run = 0; run < 2; run++) await assert.rejects(resource.up(sized("2Gi")), /must support resize/);
        assert.equal(await resource.up(sized("1Gi")), "update");
    });

    it("by someone else's hand is no reason to replace a VM, even with consent", async () => {
        const { cluster, name, resource } = await declareAnywhere(virtualMachine);
        const args = { metadata: { name }, spec: bootingFrom(name, volumeSpec()), allowDataLoss: true };
        await resource.up(args);
        await cluster.merge("vm", name, { spec: bootingFrom(name, volumeSpec("5Gi")) });
        await cluster.merge("pvc", name, { spec: { resources: { requests: { storage: "6Gi" } } } });
        for (let run = 0; run < 2; run++) await resource.refresh();
        assert.equal(await resource.preview(args), "update");
    });

    it("is refused where KubeVirt would leave the disk as it is in a larger filesystem", async () => {
        const { cluster, name, resource } = await volume(volumeSpec());
        const [{ metadata, spec }] = await cluster.list("kv", "");
        const { featureGates } = spec.configuration.developerConfiguration;
        const setGates = (featureGates: string[]) =>
            cluster.server.call("PATCH", route("kv", metadata.name, metadata.namespace), {
                spec: { configuration: { developerConfiguration: { featureGates } } },
            });
        const larger = { metadata: { name }, spec: volumeSpec("2Gi") };
        await setGates(featureGates.filter((gate) => gate !== "ExpandDisks"));
        try {
            await assert.rejects(resource.up(larger), /disk would stay as it is.*feature gate ExpandDisks/);
            assert.equal((await cluster.get("pvc", name)).spec.resources.requests.storage, "1138166334");
        } finally {
            await setGates(featureGates);
        }
        await resource.up(larger);
        assert.ok(bytesIn((await cluster.get("pvc", name)).status.capacity.storage) > bytesIn("2Gi"));
    });
});
