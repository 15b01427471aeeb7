/** Ordinary steps in a row that must lose nothing, and take nothing that is someone else's. */
import assert from "node:assert/strict";
import { CRD, VIRTUAL_MACHINE } from "../../../providers/kubevirt/objects/object";
import { uniqueName } from "../../support/driver";
import { stackWith } from "../../support/histories/story";
import { CANARY } from "../../support/histories/world";
import { sharedCluster } from "../../support/kubevirt/cluster";
import { configMap, machineSpec, ownedBy, route } from "../../support/kubevirt/objects";

const claim = (name: string, namespace?: string) => ({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name, namespace },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});
const json = JSON.stringify;

async function setStage(options = {}) {
    const cluster = await sharedCluster();
    const stack = await stackWith({ "kubernetes:kubeconfig": cluster.server.kubeconfigFile }, options);
    const uidOf = async (kind, name: string, namespace?: string) => {
        const { uid, deletionTimestamp } = (await cluster.get(kind, name, namespace))?.metadata ?? {};
        return deletionTimestamp ? undefined : uid;
    };
    return { cluster, stack, uidOf, name: uniqueName("it") };
}

describe("KubeVirt: one object under two names", () => {
    const manifests = (object: object, more = "") =>
        `new kubevirt.Manifests("files", { yaml: ${json(json(object))}, ${more} });`;

    it("does not take the renaming of a claim in Manifests for consent, and lets it be undone", async () => {
        const { stack, uidOf, name } = await setStage();
        await stack.up(manifests(claim(name)));
        const uid = await uidOf("pvc", name);
        for (let tries = 0; tries < 2; tries++)
            await stack.refuses(/would discard its data.*renamed.*allowDataLoss/, manifests(claim(`${name}-2`)));
        await stack.up(manifests(claim(name)));
        assert.deepEqual([await uidOf("pvc", name), await uidOf("pvc", `${name}-2`)], [uid, undefined]);
        await stack.up(manifests(claim(`${name}-2`), "allowDataLoss: true"));
        assert.equal(await uidOf("pvc", name), undefined);
        await stack.destroy();
    });

    it("does not take the renaming of a claim for consent after its Manifests has moved by an alias", async () => {
        const { stack, uidOf, name } = await setStage();
        const moved = (object: object) =>
            `new kubevirt.Manifests("moved", { yaml: ${json(json(object))} }, { aliases: [{ name: "files" }] });`;
        await stack.up(manifests(claim(name)));
        const uid = await uidOf("pvc", name);
        await stack.up(moved(claim(name)));
        await stack.refuses(/would discard its data.*renamed/, moved(claim(`${name}-2`)));
        assert.equal(await uidOf("pvc", name), uid);
        await stack.destroy();
    });

    it("takes the usual namespace, written out or left out, for no change @long", async () => {
        const { stack, uidOf, name } = await setStage({ real: true });
        const inNamespace = (namespace?: string) => manifests({ ...configMap(), metadata: { name, namespace } });
        await stack.up(inNamespace());
        const uid = await uidOf("cm", name);
        for (const namespace of ["default", undefined])
            assert.deepEqual(
                [(await stack.up(inNamespace(namespace), { continueOnError: true })).steps, await uidOf("cm", name)],
                [[], uid],
            );
    });

    it("keeps an object in state whose new logical name was refused it", async () => {
        const { stack, uidOf, name } = await setStage();
        const program = (logicalName: string) =>
            `new kubevirt.Manifest("${logicalName}", { manifest: ${json(configMap(name))} });`;
        await stack.up(program("old"));
        await stack.refuses(/already exists.*aliases[^]*"fresh" is meant to take it over/, program("fresh"), {
            continueOnError: true,
        });
        assert.equal(await uidOf("cm", name), stack.outputs("old").uid);
    });
});

describe("KubeVirt: only what the diff showed", () => {
    const program = (name: string, runStrategy: string, cores: number, options = "") =>
        `new kubevirt.VirtualMachine("vm", ${json({ metadata: { name }, spec: { ...machineSpec(({ domain }) => (domain.cpu.cores = cores)), runStrategy } })}, { ${options} });`;

    it("leaves a run strategy that is in ignoreChanges as it was set by hand", async () => {
        const { stack, cluster, name } = await setStage();
        await stack.up(program(name, "Always", 1, `ignoreChanges: ["spec.runStrategy"]`));
        await cluster.merge("vm", name, { spec: { runStrategy: "Halted" } });
        await stack.up(program(name, "Always", 2, `ignoreChanges: ["spec.runStrategy"]`));
        const { spec } = await cluster.get("vm", name);
        assert.deepEqual([spec.runStrategy, spec.template.spec.domain.cpu.cores], ["Halted", 2]);
    });

    it("does not stop a guest that was started by hand for a change of its CPU", async () => {
        const { stack, cluster, name } = await setStage();
        await stack.up(program(name, "Halted", 1));
        await cluster.merge("vm", name, { spec: { runStrategy: "Always" } });
        await stack.refuses(/would stop the guest.*--refresh/, program(name, "Halted", 2));
        assert.equal((await cluster.get("vm", name)).spec.runStrategy, "Always");
    });
});

describe("KubeVirt: what goes along", () => {
    const namespace = (name: string, more = "") =>
        `const ns = new kubevirt.Manifest("ns", { manifest: { apiVersion: "v1", kind: "Namespace", metadata: { name: "${name}" } }, ${more} });`;

    it("refuses to rename a namespace under a declared claim, before anything is deleted", async () => {
        const { stack, uidOf, name } = await setStage();
        const inIt = `new kubevirt.Manifest("data", { manifest: ${json(claim("data", "NS")).replace('"NS"', "ns.name")} });`;
        await stack.up(namespace(name) + inIt);
        const { deleted } = await stack.refuses(
            /would discard the data of "data"/,
            namespace(`${name}-2`, "allowDataLoss: true") + inIt,
        );
        assert.deepEqual([deleted, await uidOf("pvc", "data", name)], [[], stack.outputs("data").uid]);
    });

    it("neither renames nor deletes a namespace under someone else's claim", async () => {
        const { stack, cluster, uidOf, name } = await setStage();
        await stack.up(namespace(name));
        const { metadata } = await cluster.server.call("POST", route("pvc", "", name), claim("theirs"));
        assert.deepEqual(
            (await stack.refuses(/would discard the claims ".*theirs"/, namespace(`${name}-2`))).deleted,
            [],
        );
        await stack.destroy(/would discard the claims ".*theirs".*allowDataLoss/);
        assert.equal(await uidOf("pvc", "theirs", name), metadata.uid);
    });

    it("does not delete a CRD whose objects own a claim", async () => {
        const { stack, cluster, name } = await setStage();
        const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
        const spec = { group: "lab.test", scope: "Namespaced", names: { kind: "Store", plural: "stores" }, versions };
        await stack.up(
            `new kubevirt.Manifest("crd", { manifest: ${json({ ...CRD, metadata: { name: "stores.lab.test" }, spec })} });`,
        );
        const store = await cluster.server.call("POST", "/apis/lab.test/v1/namespaces/default/stores", {
            apiVersion: "lab.test/v1",
            kind: "Store",
            metadata: { name },
        });
        await cluster.server.call("POST", route("pvc"), {
            ...claim(name),
            metadata: { name, ownerReferences: ownedBy(store) },
        });
        await stack.destroy(/would discard the claims/);
    });
});

describe("KubeVirt: first-boot data", () => {
    it("is secret in a VirtualMachine and in a Manifest alike", async () => {
        const { stack, name } = await setStage();
        const withData = (cloudInitNoCloud: object) => ({
            ...machineSpec(({ instance }) => (instance.volumes[1] = { name: "scratch", cloudInitNoCloud })),
            runStrategy: "Halted",
        });
        await stack.up(`new kubevirt.VirtualMachine("typed", { spec: ${json(withData({ networkData: CANARY }))} });
            new kubevirt.Manifest("plain", { manifest: ${json(json({ ...VIRTUAL_MACHINE, metadata: { name }, spec: withData({ userData: CANARY }) }))} });`);
        assert.ok(stack.runner.stateText().includes(name) && !stack.runner.stateText().includes(CANARY));
    });
});
