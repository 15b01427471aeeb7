/** The COSI resources of a node. */
import { status } from "@grpc/grpc-js";
import { parse, stringify } from "yaml";
import type { Config } from "./config";
import type { SimulatedNode } from "./node";
import { encode, Refusal } from "./protocol";

const CONFIGS = "MachineConfigs.config.talos.dev";

function resource(namespace: string, type: string, id: string, spec: object, more = {}) {
    return { metadata: { namespace, type, id, version: "1", phase: "running", ...more }, spec };
}

function unmetConditions(node: SimulatedNode) {
    if (!node.active) return [];
    const etcdIsDown = node.active.isControlPlane && !(node.etcd?.runsOn(node) && node.etcd.hasQuorum);
    return [
        etcdIsDown && { name: "services", reason: 'service(s) "etcd" not healthy' },
        !node.started && { name: "services", reason: 'service(s) "kubelet" not healthy' },
        !node.pods.areReady && { name: "staticPods", reason: "a static pod is not ready" },
        !node.isReady && { name: "nodeReady", reason: "node is not ready: cni plugin not initialized" },
    ].filter(Boolean);
}

function configResource(node: SimulatedNode, id: string, { text }: Config) {
    const isQuoted = node.minor >= 12;
    const spec = {
        protoSpec: encode("ConfigSpec", { yamlMarshalled: Buffer.from(text) }),
        yamlSpec: isQuoted ? JSON.stringify(text) : text,
    };
    return resource("config", CONFIGS, id, spec, isQuoted ? { annotations: { "talos.dev/yaml-spec": "1" } } : {});
}

type Listing = Record<string, object | undefined>;

function extensionsOf(node: SimulatedNode): Listing {
    const { customization, image } = node;
    const extraInfo = node.minor >= 7 ? stringify({ customization }) : undefined;
    const official = customization.systemExtensions?.officialExtensions ?? [];
    const all = [
        ...official.map((name) => ({ name: name.split("/")[1], version: "1.0" })),
        ...(image.schematic ? [{ name: "schematic", version: image.schematic, extraInfo }] : []),
    ];
    return { ...all.map((metadata) => ({ metadata })) } as unknown as Listing;
}

function manifestsOf({ active: { proxy, inlineManifests } }: SimulatedNode): Listing {
    const metadata = { name: "kube-proxy", namespace: "kube-system" };
    const spec = { template: { spec: { containers: [{ image: proxy }] } } };
    return {
        "10-kube-proxy": [{ apiVersion: "apps/v1", kind: "DaemonSet", metadata, spec }],
        ...Object.fromEntries(inlineManifests.map(({ name, contents }) => [`99-${name}`, [parse(contents)]])),
    };
}

const fromPods = <T>(pods: Map<string, T>, entry: (name: string, pod: T) => [string, object]) =>
    Object.fromEntries([...pods].map(([name, pod]) => entry(name, pod)));

/** The specs by id, for each namespace and type. */
const SPECS: Record<string, (node: SimulatedNode) => Listing> = {
    "runtime MachineStatuses.runtime": (node) => ({
        machine: { stage: node.stage, status: { ready: false, unmetConditions: unmetConditions(node) } },
    }),
    "runtime ExtensionStatuses.runtime": extensionsOf,
    "runtime SecurityStates": ({ options: { bootloader = "grub" } }) => ({
        securitystate: { secureBoot: bootloader === "secure boot", bootedWithUKI: bootloader !== "grub" },
    }),
    "runtime UnattendedInstallStatuses.runtime": ({ installError: error }) => ({
        "unattended-install": error && { phase: "failed", error },
    }),
    "hardware SystemInformations.hardware": ({ hardwareId }) => ({ systeminformation: { uuid: hardwareId } }),
    "cluster Identities.cluster": ({ identity }) => ({ local: identity && { nodeId: identity } }),
    "cluster Members.cluster": ({ site }) =>
        Object.fromEntries(
            site.nodes.map(({ hostname, host, active }) => [
                hostname,
                active && { hostname, addresses: [host], machineType: active.machine.type },
            ]),
        ),
    "etcd EtcdMembers.etcd": (node) => ({
        local: node.etcd?.runsOn(node) && { memberID: node.etcd.members.get(node).id.toString(16) },
    }),
    "k8s StaticPods.kubernetes": ({ pods }) => fromPods(pods.wanted, (name) => [name, { kind: "Pod" }]),
    "k8s StaticPodStatuses.kubernetes": ({ pods, hostname }) =>
        fromPods(pods.reported, (name, container) => [
            `kube-system/${name}-${hostname}`,
            { containerStatuses: [container] },
        ]),
    "k8s NodeStatuses.kubernetes": (node) => ({
        [node.hostname]: node.started &&
            node.site.clusterOf(node) && { nodename: node.hostname, ...node.site.kubernetes.node(node.hostname) },
    }),
    "controlplane Endpoints.kubernetes": (node) => ({
        "kube-apiserver": { addresses: node.site.clusterOf(node)?.voters.map(({ host }) => host) ?? [] },
    }),
    "controlplane Manifests.kubernetes": manifestsOf,
};

/** The first Talos minor that knows a type. */
const SINCE = { SecurityStates: 5, "UnattendedInstallStatuses.runtime": 14 };

function allOf(node: SimulatedNode, namespace: string, type: string) {
    if (namespace === "meta") {
        const aliases = ["machineconfig", "machineconfigs", "mc"];
        const definition = { resourceType: CONFIGS, displayType: "MachineConfig", defaultNamespace: "config", aliases };
        const protoSpec = encode("DefinitionSpec", { ...definition, allAliases: aliases });
        return [resource(namespace, type, CONFIGS.toLowerCase(), { protoSpec })];
    }
    if (type === CONFIGS) {
        const configs = { v1alpha1: node.active, persistent: node.showsSaved && node.minor >= 10 && node.saved };
        return Object.entries(configs).flatMap(([id, config]) => (config ? configResource(node, id, config) : []));
    }
    const name = type.replace(".talos.dev", "");
    const specs = SPECS[`${namespace} ${name}`];
    if (!specs || node.minor < SINCE[name])
        throw new Refusal(status.PERMISSION_DENIED, `resource type "${type}" is not supported`);
    const updated = (id: string) => ({ seconds: node.pods.wanted.get(id)?.updated });
    return Object.entries(specs(node)).flatMap(([id, spec]) =>
        spec ? resource(namespace, type, id, { yamlSpec: stringify(spec) }, { updated: updated(id) }) : [],
    );
}

export const resourcesOf = (node: SimulatedNode, namespace: string, type: string) =>
    allOf(node, namespace, type).map((one) => ({ resource: one }));
