/** talhelper's `talconfig.yaml`, for `pulumi-confirmed convert`. */
import { Call, Listed, mapParts, Withheld } from "../../core/inventory";
import type { Spot } from "../../util/spots";
import { asJson, withValue, type Bag } from "../../util/values";
import { document } from "../config/blueprint";

/** Where in the machine config each of these keys goes as it is. */
const OF_CLUSTER = {
    domain: "cluster.network.dnsDomain",
    clusterPodNets: "cluster.network.podSubnets",
    clusterSvcNets: "cluster.network.serviceSubnets",
    cniConfig: "cluster.network.cni",
    additionalMachineCertSans: "machine.certSANs",
};
const OF_CONTROL_PLANES = {
    allowSchedulingOnMasters: "cluster.allowSchedulingOnControlPlanes",
    allowSchedulingOnControlPlanes: "cluster.allowSchedulingOnControlPlanes",
    additionalApiServerCertSans: "cluster.apiServer.certSANs",
    inlineManifests: "cluster.inlineManifests",
};
const OF_NODE = {
    nodeLabels: "machine.nodeLabels",
    nodeAnnotations: "machine.nodeAnnotations",
    nodeTaints: "machine.nodeTaints",
    machineDisks: "machine.disks",
    machineFiles: "machine.files",
    kernelModules: "machine.kernel.modules",
    disableSearchDomain: "machine.network.disableSearchDomain",
    nameservers: "machine.network.nameservers",
    networkInterfaces: "machine.network.interfaces",
    certSANs: "machine.certSANs",
};
const DOCUMENTS = {
    extensionServices: "ExtensionServiceConfig",
    volumes: "VolumeConfig",
    userVolumes: "UserVolumeConfig",
};

const TOP_KEYS = [
    "clusterName",
    "endpoint",
    "talosVersion",
    "kubernetesVersion",
    "patches",
    "nodes",
    "controlPlane",
    "worker",
    "imageFactory",
];
const ROLE_KEYS = [
    ...Object.keys({ ...OF_NODE, ...DOCUMENTS }),
    "patches",
    "extraManifests",
    "schematic",
    "talosImageURL",
    "machineSpec",
    "ingressFirewall",
];
const NODE_KEYS = [
    "hostname",
    "ipAddress",
    "controlPlane",
    "installDisk",
    "installDiskSelector",
    "ignoreHostname",
    "overridePatches",
    "overrideExtraManifests",
    "overrideMachineCertSANs",
];

type InFolder = (path: string) => string;

export function convertTalconfig(top: Spot, inFolder: InFolder): Listed[] {
    top.skipAllBut(...TOP_KEYS, ...Object.keys({ ...OF_CLUSTER, ...OF_CONTROL_PLANES }));
    const required = (key: string) => top.get(key).text() ?? raise(top.get(key).refusal("is required"));
    const talosVersion = required("talosVersion");
    const roles = { controlPlanes: top.get("controlPlane"), workers: top.get("worker") };
    for (const role of Object.values(roles)) role.skipAllBut(...ROLE_KEYS);
    const nodes = top.get("nodes").items();
    const inRole = (isControlPlane: boolean, role: Spot) => {
        const members = nodes.filter((node) => !!node.get("controlPlane").flag() === isControlPlane);
        const entries = members.flatMap((node) => entriesOf(node, role, talosVersion, inFolder));
        return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    };
    const factory = top.get("imageFactory");
    factory.skipAllBut("registryURL", "protocol");
    const host = factory.get("registryURL").text();
    const args = {
        clusterName: required("clusterName"),
        clusterEndpoint: required("endpoint"),
        talosVersion,
        kubernetesVersion: top.get("kubernetesVersion").text(),
        factoryUrl: host && `${factory.get("protocol").text() ?? "https"}://${host}`,
        secrets: new Withheld("talos secrets"),
        patches: some([
            ...fieldsOf((key) => top.get(key), OF_CLUSTER, inFolder),
            ...patchesIn(top.get("patches"), inFolder),
        ]),
        controlPlanePatches: some(fieldsOf((key) => top.get(key), OF_CONTROL_PLANES, inFolder)),
        controlPlanes: inRole(true, roles.controlPlanes) ?? raise(top.get("nodes").refusal("has no control plane")),
        workers: inRole(false, roles.workers),
    };
    const notes = [
        "The secrets are the text of talsecret.sops.yaml, decrypted. Each ${VARIABLE} is a secret of the stack too",
        "`patches` apply before each node's own here, and after them in talhelper. A preview shows any difference that makes",
    ];
    const cluster = new Listed("talos:Cluster", args.clusterName, mapParts(args, substitute) as Bag);
    return [cluster.with({ notes, exports: ["kubeconfig", "talosconfig"] })];
}

function raise(error: Error): never {
    throw error;
}

const some = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);

/** talhelper fills these in from its environment. `$$` is a dollar. */
function substitute(leaf: unknown): unknown {
    if (typeof leaf !== "string") return leaf;
    const parts = leaf.split(/(\$\$|\$\{\w+\})/).reduce<unknown[]>((all, part) => {
        const [last, text] = [all.at(-1), part === "$$" ? "$" : part];
        if (/^\$\{\w+\}$/.test(part)) return [...all, new Withheld(part.slice(2, -1))];
        return typeof last === "string" ? all.with(-1, last + text) : text ? [...all, text] : all;
    }, []);
    return parts.length > 1 ? new Call("pulumi.concat", ...parts) : (parts[0] ?? "");
}

/** Text that begins with `@` names a file. */
const contentOf = (text: unknown, inFolder: InFolder) =>
    typeof text === "string" && text.startsWith("@")
        ? new Call("fs.readFileSync", inFolder(text.slice(1)), "utf8")
        : text;

function patchesIn(list: Spot, inFolder: InFolder, areFiles = false): unknown[] {
    return list.items().flatMap((spot) => {
        const text = spot.text() ?? "";
        if (/\.sops\.ya?ml$/.test(text)) return spot.skip("it is encrypted. Give its text as a secret") ?? [];
        if (/\{\{.*\}\}/.test(text)) return spot.skip("it is a template") ?? [];
        return [contentOf(areFiles ? `@${text.replace(/^@/, "")}` : text, inFolder)];
    });
}

/** One patch of all the keys that are given. */
function fieldsOf(at: (key: string) => Spot, places: Record<string, string>, inFolder: InFolder): Bag[] {
    const given = Object.entries(places).filter(([key]) => at(key).isGiven);
    const valueOf = (spot: Spot): unknown => {
        if (Array.isArray(spot.value)) return spot.items().map(valueOf);
        if (spot.path.at(-1) === "skipEnvsubst") return spot.skip("variables in files are not filled in here");
        if (typeof spot.value === "object" && spot.isGiven)
            return Object.fromEntries(spot.entries().map(([key, part]) => [key, valueOf(part)]));
        if (/^contents?$/.test(String(spot.path.at(-1)))) return contentOf(spot.value, inFolder);
        return /\{\{.*\}\}/s.test(spot.text() ?? "") ? spot.skip("it is a template") : spot.value;
    };
    return given.length > 0 ? [given.reduce((patch, [key, path]) => withValue(patch, path, valueOf(at(key))), {})] : [];
}

function documentsOf(at: (key: string) => Spot): Bag[] {
    const firewall = at("ingressFirewall");
    firewall.skipAllBut("defaultAction", "rules");
    const action = firewall.get("defaultAction").text();
    const listed = (list: Spot, kind: string) => list.items().map(({ value }) => document(kind, value as Bag));
    return [
        ...Object.entries(DOCUMENTS).flatMap(([key, kind]) => listed(at(key), kind)),
        ...(action ? [document("NetworkDefaultActionConfig", { ingress: action })] : []),
        ...listed(firewall.get("rules"), "NetworkRuleConfig"),
    ];
}

/** One entry of a `Cluster` for each of the node's addresses. What the node leaves out comes from its role. */
function entriesOf(node: Spot, role: Spot, talosVersion: string, inFolder: InFolder): [string, Bag][] {
    node.skipAllBut(...ROLE_KEYS, ...NODE_KEYS);
    const at = (key: string) => (node.get(key).isGiven ? node.get(key) : role.get(key));
    const lists = (key: string, override: string) =>
        (node.get(override).flag() ? [node] : [role, node]).map((one) => one.get(key));
    const spec = at("machineSpec");
    spec.skipAllBut("mode", "secureboot");
    const installer = at("talosImageURL").text();
    const [roleNames] = node.get("certSANs").isGiven ? lists("certSANs", "overrideMachineCertSANs").slice(0, -1) : [];
    const args = {
        installDisk: node.get("installDiskSelector").value ?? node.get("installDisk").text(),
        schematic: installer ? undefined : asJson(at("schematic").value),
        platform: spec.get("mode").text(),
        secureBoot: spec.get("secureboot").flag(),
        patches: some([
            ...(installer ? [{ machine: { install: { image: `${installer}:${talosVersion}` } } }] : []),
            ...(roleNames?.isGiven ? [{ machine: { certSANs: roleNames.value } }] : []),
            ...fieldsOf(at, OF_NODE, inFolder),
            ...documentsOf(at),
            ...lists("patches", "overridePatches").flatMap((list) => patchesIn(list, inFolder)),
            ...lists("extraManifests", "overrideExtraManifests").flatMap((list) => patchesIn(list, inFolder, true)),
        ]),
    };
    const hostname = node.get("hostname").text() ?? raise(node.get("hostname").refusal("is required"));
    const addresses =
        node
            .get("ipAddress")
            .text()
            ?.split(/\s*,\s*/) ?? raise(node.get("ipAddress").refusal("is required"));
    const isNamed = addresses.length === 1 && !node.get("ignoreHostname").flag();
    return addresses.map((address, index) => [
        addresses.length > 1 ? `${hostname}-${index + 1}` : hostname,
        { node: address, hostname: isNamed ? hostname : undefined, ...args },
    ]);
}
