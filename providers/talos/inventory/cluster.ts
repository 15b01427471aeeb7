/** The nodes that were read, as resources whose configs are patches over what we generate. */
import { Call, Listed, looksSecret, mapParts, Withheld, type Inventory } from "../../core/inventory";
import { ConfirmedError } from "../../util/errors";
import { asJson, type Bag } from "../../util/values";
import { splitAddress } from "../client/address";
import { readConfig, writeDocuments } from "../config/documents";
import { generateConfig } from "../config/generate";
import { inspectConfig, isSameConfig } from "../config/inspect";
import { patchConfig } from "../config/patch";
import { minorOf } from "../config/versions";
import { EMPTY_SCHEMATIC } from "../image/schematic";
import { schematicOfImage, versionOfImage } from "../image/urls";
import { patchesOf, piecesOf, takeShared, type Piece } from "./patches";
import { bundleIn, clusterIn, imageIn, nodeIn } from "./recovery";

export interface FoundNode {
    node: string;
    endpoint?: string;
    version: string;
    schematic: string | undefined;
    config: string;
}

const OLDEST_CONTRACT = 3;

function describe(found: FoundNode) {
    const [documents, facts] = [readConfig(found.config), inspectConfig(found.config)];
    const [own, image] = [nodeIn(documents), imageIn(documents, found.version)];
    const machineType = facts.isControlPlane ? "controlplane" : "worker";
    const key = own.hostname?.split(".")[0] ?? splitAddress(found.node).host;
    return { ...found, documents, facts, own, image, machineType, key };
}

type Node = ReturnType<typeof describe>;
type Fitted = Node & { pieces: Piece[]; isExact: boolean };

function fit(node: Node, shared: Bag): Fitted {
    const generated = generateConfig(asJson({ ...shared, ...node.image, ...node.own, machineType: node.machineType }));
    const pieces = piecesOf(readConfig(generated), node.documents);
    return { ...node, pieces, isExact: isSameConfig(patchConfig(generated, patchesOf(pieces)), node.config) };
}

/** A config does not say which contract it was made to. The one that needs the least patching is it. */
function contractOf(first: Node, shared: Bag, newest: number): string {
    const costs = Array.from({ length: newest - OLDEST_CONTRACT + 1 }, (_, at) => `v1.${newest - at}`).flatMap(
        (contract) => {
            try {
                const { pieces, isExact } = fit(first, { ...shared, contract });
                return [{ contract, cost: JSON.stringify(pieces).length + (isExact ? 0 : 1e9) }];
            } catch (error) {
                if (error instanceof ConfirmedError) return [];
                throw error;
            }
        },
    );
    return costs.toSorted((one, other) => one.cost - other.cost)[0]?.contract ?? `v1.${newest}`;
}

export function listCluster(found: FoundNode[]): Inventory {
    const all = found
        .map(describe)
        .toSorted((one, other) => Number(other.facts.isControlPlane) - Number(one.facts.isControlPlane));
    const [first] = all;
    if (!first?.facts.isControlPlane)
        throw new ConfirmedError("none of these nodes is a control plane, and only those have the secrets");
    const [bundle, cluster] = [bundleIn(first.documents), clusterIn(first.documents)];
    const oldest = Math.min(...all.map(({ version }) => minorOf(version)));
    const shared = { ...cluster, contract: contractOf(first, { ...cluster, secrets: bundle }, oldest) };
    const nodes = all.map((node) => ({
        ...fit(node, { ...shared, secrets: bundle }),
        key: all.filter(({ key }) => key === node.key).length > 1 ? node.node : node.key,
    }));

    const { contract, kubernetesVersion } = shared;
    const args = {
        talosVersion: first.version,
        contract,
        kubernetesVersion,
        bundle: new Withheld("talos secrets", writeDocuments([bundle])),
    };
    const secrets = new Listed("talos:Secrets", cluster.clusterName, args).with({
        options: { ignoreChanges: ["contract", "kubernetesVersion"] },
    });
    // `talosctl upgrade` leaves the old installer in the config, which a Cluster would correct.
    const isOutdated = ({ facts, version }: Node) => (versionOfImage(facts.installer ?? "") ?? version) !== version;
    const isUniform =
        nodes.every(({ image }) => image.factoryUrl === first.image.factoryUrl) && !nodes.some(isOutdated);
    const resources = isUniform
        ? [asCluster(nodes, first, { ...shared, secrets })]
        : asNodes(nodes, { ...shared, secrets });
    return { resources: [secrets, ...resources], notes: nodes.flatMap(warningsOf) };
}

function warningsOf({ node, isExact, facts, schematic = EMPTY_SCHEMATIC }: Fitted): string[] {
    const installs = schematicOfImage(facts.installer ?? "") ?? schematic;
    return [
        !isExact && `No patch gives the config of ${node} exactly. A preview names what differs`,
        installs !== schematic &&
            `${node} runs the schematic ${schematic}, but its config would install ${installs}. Correct machine.install.image on the node first`,
    ].filter((warning) => warning !== false);
}

/** With the keys, tokens and passwords withheld. Nothing if there are none. */
function patchesFor(pieces: Piece[], nodes: Fitted[], owner: string): unknown {
    const known = new Set(nodes.flatMap(({ facts }) => facts.secrets));
    const withhold = (leaf: unknown, path: string[]) =>
        (typeof leaf === "string" && leaf !== "" && known.has(leaf)) || looksSecret(path.at(-1) ?? "", leaf)
            ? new Withheld([owner, ...path.filter((key) => /^[a-z]\w*$/i.test(key)).slice(-2)].join(" "), leaf)
            : leaf;
    return pieces.length > 0 ? mapParts(patchesOf(pieces), withhold) : undefined;
}

function asCluster(nodes: Fitted[], first: Node, shared: Bag & { clusterName: string }): Listed {
    const [controlPlanes, workers] = [true, false].map((role) =>
        nodes.filter(({ facts }) => facts.isControlPlane === role),
    ) as [Fitted[], Fitted[]];
    const sharedBy = (some: Fitted[]) => patchesFor(takeShared(some.map(({ pieces }) => pieces)), nodes, "");
    const patches = {
        patches: sharedBy(nodes),
        controlPlanePatches: sharedBy(controlPlanes),
        workerPatches: sharedBy(workers),
    };
    const fields = Object.keys(first.image) as (keyof Node["image"])[];
    const common = fields.filter(
        (key) => key === "talosVersion" || nodes.every(({ image }) => image[key] === first.image[key]),
    );
    const entryOf = ({ key, node, endpoint, own, image, pieces }: Fitted) => {
        const differing = fields.filter((field) => !common.includes(field) || image[field] !== first.image[field]);
        const overrides = Object.fromEntries(differing.map((field) => [field, image[field]]));
        return [key, { node, endpoint, ...own, ...overrides, patches: patchesFor(pieces, nodes, key) }] as const;
    };
    const { clusterName, ...rest } = shared;
    return new Listed("talos:Cluster", clusterName, {
        clusterName,
        ...Object.fromEntries(common.map((field) => [field, first.image[field]])),
        ...rest,
        ...patches,
        controlPlanes: Object.fromEntries(controlPlanes.map(entryOf)),
        workers: workers.length > 0 ? Object.fromEntries(workers.map(entryOf)) : undefined,
        adopt: "exact",
    }).with({ exports: ["kubeconfig", "talosconfig"], handles: ["cluster"] });
}

function asNodes(nodes: Fitted[], shared: Bag & { clusterName: string; secrets: Listed }): Listed[] {
    const { secrets } = shared;
    const listed: Listed[] = [];
    for (const { key, node, endpoint, version, image, own, machineType, pieces } of nodes) {
        const generated = new Call("talos.generateConfigOutput", { ...shared, machineType, ...image, ...own });
        const config = new Call("talos.patchConfigOutput", generated, patchesFor(pieces, nodes, "") ?? []);
        const machine = new Listed("talos:MachineConfig", key, {
            node,
            endpoint,
            secrets,
            talosVersion: version,
            config,
        });
        listed.push(machine.with({ options: { dependsOn: listed.at(-1) } }));
    }
    const target = { node: nodes[0]?.node, endpoint: nodes[0]?.endpoint, secrets };
    const admin = new Listed("talos:Kubeconfig", shared.clusterName, target);
    listed[0]?.notes.push(
        "The nodes are separate resources, since a config names another installer than the one that its node runs, which a Cluster would change",
    );
    return [...listed, admin.with({ exports: ["kubeconfig"], options: { dependsOn: listed.at(-1) } })];
}
