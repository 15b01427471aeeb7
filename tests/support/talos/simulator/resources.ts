/** The COSI resources of a node. */
import { stringify } from "yaml";
import type { Config } from "./config";
import type { SimulatedNode } from "./node";
import { encode } from "./protocol";

const CONFIGS = "MachineConfigs.config.talos.dev";

function resource(namespace: string, type: string, id: string, spec: () => object, annotations = {}) {
    return { metadata: { namespace, type, id, version: "1", phase: "running", annotations }, spec };
}

function unmetConditions(node: SimulatedNode) {
    if (!node.active) return [];
    const etcdIsDown = node.active.isControlPlane && !(node.etcd?.runsOn(node) && node.etcd.hasQuorum);
    return [
        etcdIsDown && { name: "services", reason: 'service(s) "etcd" not healthy' },
        !node.started && { name: "services", reason: 'service(s) "kubelet" not healthy' },
        { name: "nodeReady", reason: "node is not ready: cni plugin not initialized" },
    ].filter(Boolean);
}

function configResource(node: SimulatedNode, id: string, { text }: Config) {
    const isQuoted = node.minor >= 12;
    const spec = () => ({
        protoSpec: encode("ConfigSpec", { yamlMarshalled: Buffer.from(text) }),
        yamlSpec: isQuoted ? JSON.stringify(text) : text,
    });
    return resource("config", CONFIGS, id, spec, isQuoted ? { "talos.dev/yaml-spec": "1" } : {});
}

export function resourcesOf(node: SimulatedNode, namespace: string, type: string) {
    const { active, saved, identity, image, etcd, started } = node;
    const plain = (namespace: string, type: string, id: string, spec: object) =>
        resource(namespace, `${type}.talos.dev`, id, () => ({ yamlSpec: stringify(spec) }));
    const extensions = [
        ...(node.customization.systemExtensions?.officialExtensions ?? []).map((name) => [name.split("/")[1], "1.0"]),
        ...(image.schematic ? [["schematic", image.schematic]] : []),
    ];
    const aliases = ["machineconfig", "machineconfigs", "mc"];
    const definition = { resourceType: CONFIGS, displayType: "MachineConfig", defaultNamespace: "config", aliases };
    const runsEtcd = etcd?.runsOn(node);
    const all = [
        resource("meta", "ResourceDefinitions.meta.cosi.dev", CONFIGS.toLowerCase(), () => ({
            protoSpec: encode("DefinitionSpec", { ...definition, allAliases: aliases }),
        })),
        plain("runtime", "MachineStatuses.runtime", "machine", {
            stage: node.stage,
            status: { ready: false, unmetConditions: unmetConditions(node) },
        }),
        ...extensions.map(([name, version], at) =>
            plain("runtime", "ExtensionStatuses.runtime", String(at), { metadata: { name, version } }),
        ),
        plain("hardware", "SystemInformations.hardware", "systeminformation", { uuid: node.hardwareId }),
        active && configResource(node, "v1alpha1", active),
        active && saved && node.minor >= 10 && configResource(node, "persistent", saved),
        identity && plain("cluster", "Identities.cluster", "local", { nodeId: identity }),
        runsEtcd && plain("etcd", "EtcdMembers.etcd", "local", { memberID: etcd.members.get(node).id.toString(16) }),
        runsEtcd &&
            started &&
            plain("k8s", "StaticPodStatuses.kubernetes", "kube-system/kube-apiserver", {
                containerStatuses: [{ image: started.apiServer, ready: true }],
            }),
    ];
    return all
        .filter((one) => one && one.metadata.namespace === namespace && one.metadata.type === type)
        .map(({ metadata, spec }) => ({ resource: { metadata, spec: spec() } }));
}
