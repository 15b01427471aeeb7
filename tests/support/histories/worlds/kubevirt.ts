/** Claims, a volume and a VM. A real API server and namespace controller; KubeVirt and CDI are stand-ins. */
import assert from "node:assert/strict";
import { DATA_VOLUME } from "../../../../providers/kubevirt/objects/object";
import { oncePerFile } from "../../cleanup";
import { uniqueName } from "../../driver";
import { sharedCluster } from "../../kubevirt/cluster";
import { configMap, machineSpec, route, volumeSpec } from "../../kubevirt/objects";
import { startProxy } from "../../kubevirt/proxy";
import { until } from "../../processes";
import { ref } from "../program";
import type { Stated } from "../runner";
import { CANARY, stemOf, type World } from "../world";

const stage = oncePerFile(async () => {
    const cluster = await sharedCluster();
    cluster.server.startGarbageCollection();
    return { cluster, proxy: await startProxy(cluster) };
});

export async function kubevirtWorld(): Promise<World> {
    const { cluster, proxy } = await stage();
    const id = uniqueName("h");
    const foreign = new Set<string>();
    const claim = (name: string, namespace?: unknown) => ({
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        metadata: { name: `${id}-${name}`, namespace },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    });
    const yaml = (name: string, namespace?: string) =>
        [claim(name), { ...configMap(), metadata: { name: id, namespace } }]
            .map((object) => JSON.stringify(object))
            .join("\n---\n");
    const spec = machineSpec(({ instance }) => {
        instance.volumes[0] = { name: "root", dataVolume: { name: ref("disk") } };
        instance.volumes[1] = { name: "scratch", cloudInitNoCloud: { userData: CANARY, networkData: CANARY } };
    });
    const spare = {
        name: "spare",
        type: "kubevirt.DataVolume",
        args: { metadata: { name: `${id}-spare` }, spec: volumeSpec() },
    };
    const KINDS = { PersistentVolumeClaim: "pvc", ConfigMap: "cm" };
    const kindOf = ({ token, id }: Stated) =>
        ({ "kubevirt:DataVolume": "pvc", "kubevirt:VirtualMachine": "vm" })[token] ?? KINDS[id.split(":")[1]];
    const mine = async (kind) =>
        (await cluster.server.call("GET", route(kind, "", ""))).items.filter(({ metadata }) =>
            metadata.name.startsWith(id),
        );

    return {
        config: { "kubernetes:kubeconfig": cluster.server.file("through-proxy", proxy.connection.kubeconfig) },
        wire: proxy.wire,
        program: [
            { name: "files", type: "kubevirt.Manifests", args: { yaml: yaml("files") } },
            {
                name: "disk",
                type: "kubevirt.DataVolume",
                args: { metadata: { name: `${id}-disk` }, spec: volumeSpec() },
            },
            {
                name: "vm",
                type: "kubevirt.VirtualMachine",
                args: { metadata: { name: id }, spec: { ...spec, runStrategy: "Halted" } },
            },
        ],
        extras: [
            [spare],
            [
                {
                    name: "space",
                    type: "kubevirt.Manifest",
                    args: { manifest: { apiVersion: "v1", kind: "Namespace", metadata: { name: id } } },
                },
                { name: "kept", type: "kubevirt.Manifest", args: { manifest: claim("kept", ref("space", "name")) } },
            ],
        ],
        edits: {
            files: { yaml: [yaml("other"), yaml("files", "default"), yaml("files")] },
            disk: { spec: [volumeSpec("2Gi"), volumeSpec("1Gi", { blank: {} }, "fixed")], allowDataLoss: [true] },
            vm: {
                "spec.template.spec.domain.cpu.cores": [2, 3],
                "spec.runStrategy": ["Always", "Halted"],
                restart: ["auto"],
            },
            spare: { adopt: [true] },
            space: { "manifest.metadata.name": [`${id}-2`], "manifest.metadata.labels": [{ a: "b" }] },
        },
        saboteur: { name: "saboteur", type: "kubevirt.Manifest", args: { manifest: configMap("Not A Name") } },
        rival: [spare],
        outside: [
            async function takeName() {
                const made = await cluster.server
                    .call("POST", route("dv"), { ...DATA_VOLUME, ...spare.args })
                    .catch(() => undefined);
                if (!made) return undefined;
                foreign.add((await until("its claim", () => cluster.get("pvc", made.metadata.name))).metadata.uid);
                return {
                    story: "make a volume named spare",
                    remedy: [
                        /already exists/,
                        () =>
                            cluster
                                .remove("dv", made.metadata.name)
                                .then(() => cluster.remove("pvc", made.metadata.name)),
                    ],
                };
            },
            async function setRunStrategy() {
                if (!(await cluster.merge("vm", id, { spec: { runStrategy: "Manual" } }))) return undefined;
                return { story: "set the VM's runStrategy to Manual" };
            },
            async function addClaim() {
                const made = await cluster.server
                    .call("POST", route("pvc", "", id), claim("stray"))
                    .catch(() => undefined);
                if (!made) return undefined;
                foreign.add(made.metadata.uid);
                return {
                    story: "make a claim in the namespace",
                    remedy: [/stray/, () => cluster.server.call("DELETE", route("pvc", `${id}-stray`, id))],
                };
            },
        ],

        objectOf: (resource) => `${kindOf(resource)} ${resource.outputs.name}`,
        adoption: ({ token, outputs }) => ({
            adopt: true,
            [`${token === "kubevirt:Manifest" ? "manifest." : ""}metadata.name`]: outputs.name,
        }),
        async holdings() {
            const objects = [
                ...(await mine("pvc")).map((one) => ["pvc", one]),
                ...(await mine("cm")).map((one) => ["cm", one]),
            ];
            return objects
                .filter(([, { metadata }]) => !metadata.deletionTimestamp)
                .map(([kind, { metadata }]) => ({
                    mark: metadata.uid,
                    within: [`${kind} ${metadata.name}`],
                    foreign: foreign.has(metadata.uid) ? "" : undefined,
                }));
        },
        consented({ within: [object] }, { program, before, command }) {
            if (/stray/.test(object))
                return (
                    before.some(({ name, outputs }) => stemOf(name) === "space" && outputs.allowDataLoss) ||
                    program.some(({ name, args }) => stemOf(name) === "space" && args.allowDataLoss)
                );
            const ages = before
                .filter(({ name }) => name.includes("/Persistent"))
                .map(({ outputs }) => outputs.__confirmed.memo?.madeAt ?? 0);
            const newest = ages.length > 1 ? Math.max(...ages) : -1;
            // An edit of the YAML is no consent to lose a claim, nor is respelling an object's namespace to lose it.
            const group = before
                .find(
                    ({ outputs }) =>
                        object.endsWith(` ${outputs.name}`) && outputs.__confirmed.logicalName.includes("/"),
                )
                ?.name.split("/")[0];
            const files = program.find(({ name }) => name === group);
            // The claim that a rename has just made may go again.
            const isFirst =
                before.find(({ outputs }) => object.endsWith(` ${outputs.name}`))?.outputs.__confirmed.memo?.madeAt !==
                newest;
            return files && !files.args.allowDataLoss && command === "up" && isFirst ? false : undefined;
        },
        async verify(resource, declaration) {
            const kind = kindOf(resource);
            const live = kind && (await cluster.get(kind, resource.outputs.name, resource.outputs.namespace));
            assert.ok(!kind || live, "it is missing");
            if (kind !== "vm") return;
            const declared = declaration.args.spec as typeof spec;
            assert.equal(live.spec.template.spec.domain.cpu.cores, declared.template.spec.domain.cpu.cores);
            if (!declaration.options?.ignoreChanges) assert.equal(live.spec.runStrategy, declared.runStrategy);
        },
        async dispose() {
            for (const kind of ["vm", "dv", "pvc", "cm"] as const) {
                for (const { metadata } of await mine(kind))
                    await cluster.server.call("DELETE", route(kind, metadata.name, metadata.namespace));
            }
        },
    };
}
