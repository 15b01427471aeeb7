import * as pulumi from "@pulumi/pulumi";
import { isBag } from "../../providers/util/values";
import { joinAddress, splitAddress } from "../../providers/talos/client/address";
import { whenResolved } from "../core/inputs";
import { derivedFrom } from "../core/marks";
import { Bootstrap } from "./bootstrap";
import type { ClusterArgs, ClusterNodeArgs } from "./cluster-args";
import { generateConfigOutput, generateTalosconfigOutput, type GenerateConfigOutputArgs } from "./config";
import { Kubeconfig } from "./kubeconfig";
import { MachineConfig } from "./machine-config";
import { Schematic, type SchematicArgs } from "./schematic";
import { Secrets } from "./secrets";

const TYPE = "talos:index:Cluster";
const KUBERNETES_PORT = 6443;

const POLICY = [
    "applyMode",
    "upgrade",
    "allowDowngrade",
    "force",
    "onDelete",
    "reset",
    "etcdSnapshots",
    "adopt",
] as const;
const CONFIG = ["factoryUrl", "platform", "secureBoot", "contract", "kubernetesVersion", "installDisk"] as const;
const REACH = ["node", "endpoint", "maintenanceAddress", "certFingerprint"] as const;
const NODE_CONFIG = ["hostname", "installDisk", "platform", "secureBoot"] as const;
const BUILD = ["talosVersion", "schematic", "installerImage"] as const;

const CLUSTER_KEYS = [
    ...[...POLICY, ...CONFIG, ...BUILD, "clusterName", "clusterEndpoint", "secrets", "controlPlanes", "workers"],
    ...["patches", "controlPlanePatches", "workerPatches", "workersAtOnce"],
];
const NODE_KEYS = [...POLICY, ...REACH, ...NODE_CONFIG, ...BUILD, "patches", "replaceWith"];

type Entry = [key: string, node: ClusterNodeArgs];
type Patches = GenerateConfigOutputArgs["patches"];

/**
 * From the addresses of nodes to a kubeconfig. Each node depends on the one before it, control planes first, so a change
 * rolls through the cluster and stops at the first node that fails.
 */
export class Cluster extends pulumi.ComponentResource {
    /** An admin's kubeconfig, once every node is configured and the API server answers. Secret. */
    readonly kubeconfig: pulumi.Output<string>;
    /** A config for talosctl, with the control planes as its endpoints. Secret. */
    readonly talosconfig: pulumi.Output<string>;
    /** The cluster's secrets. */
    readonly secrets: Secrets;
    /** Each node, by its key. */
    readonly nodes: Record<string, MachineConfig> = {};

    /** Whether the value is a cluster, even one made by another copy of the package. */
    static override isInstance(value: unknown): value is Cluster {
        return (value as { __pulumiType?: string } | undefined)?.__pulumiType === TYPE;
    }

    /**
     * @param name The logical name. The children's names begin with it.
     * @param args The declared cluster.
     * @param opts Pulumi's resource options. `customTimeouts` bounds the wait for each child.
     */
    constructor(name: string, args: ClusterArgs, opts: pulumi.ComponentResourceOptions = {}) {
        check(name, args);
        super(TYPE, name, {}, opts);
        const child = { parent: this, customTimeouts: opts.customTimeouts };
        // A component's dependencies do not reach its children.
        const outside = pulumi.output(opts.dependsOn ?? []).apply((resources) => [resources].flat());
        const controlPlanes = Object.entries(args.controlPlanes);
        const [, first] = controlPlanes[0] as Entry;
        const addresses = controlPlanes.map(([, { node }]) => node);

        const secrets = (this.secrets = secretsOf(name, args, child));
        const { clusterName = name, clusterEndpoint = apiServerOn(first.node) } = args;
        const shared = { ...pick(args, CONFIG), clusterName, clusterEndpoint, secrets };
        const installerOf = (owner: string, { schematic, installerImage }: ClusterArgs | ClusterNodeArgs) => {
            if (!isBag(schematic)) return { schematic, installerImage };
            const spec = { ...(schematic as SchematicArgs), factoryUrl: args.factoryUrl };
            return { schematic: new Schematic(owner, spec, { ...child, dependsOn: outside }), installerImage };
        };
        const usualInstaller = installerOf(name, args);

        const chain = (
            entries: Entry[],
            machineType: "controlplane" | "worker",
            width: number,
            start: pulumi.Input<pulumi.Resource[]>,
        ) => {
            const made: MachineConfig[] = [];
            for (const [key, node] of entries) {
                const rolePatches = machineType === "worker" ? args.workerPatches : args.controlPlanePatches;
                const patches = joined([args.patches, rolePatches, node.patches]);
                const { talosVersion = args.talosVersion } = node;
                const hasOwnInstaller = node.schematic !== undefined || node.installerImage !== undefined;
                const installer = hasOwnInstaller ? installerOf(`${name}-${key}`, node) : usualInstaller;
                const own = { ...pick(node, NODE_CONFIG), ...installer, talosVersion, machineType, patches };
                const config = generateConfigOutput({ ...shared, ...own });
                const policy = { ...pick(args, POLICY), ...pick(node, POLICY) };
                const inputs = {
                    ...pick(node, REACH),
                    ...policy,
                    talosVersion,
                    secrets,
                    config,
                    controlPlanes: addresses,
                };
                const options = { ...child, dependsOn: made.at(-width) ?? start, replaceWith: node.replaceWith };
                made.push((this.nodes[key] = new MachineConfig(`${name}-${key}`, inputs, options)));
            }
            return made;
        };

        const target = { node: first.node, endpoint: first.endpoint, secrets };
        const dependsOn = chain(controlPlanes, "controlplane", 1, outside);
        // If the rebuilt control planes were all that there was, etcd must be founded again.
        const replaceWith = controlPlanes.flatMap(([, node]) => node.replaceWith ?? []);
        const etcd = new Bootstrap(
            name,
            { ...target, ...pick(args, ["adopt"]), peers: addresses, waitForPeers: true },
            { ...child, dependsOn, replaceWith },
        );
        const workers = chain(Object.entries(args.workers ?? {}), "worker", args.workersAtOnce ?? 1, [etcd]);
        const admin = new Kubeconfig(name, { ...target, clusterEndpoint }, { ...child, dependsOn: [etcd, ...workers] });

        const endpoints = pulumi
            .all(controlPlanes.map(([, { node, endpoint }]) => pulumi.output([endpoint, node])))
            .apply((pairs) => [...new Set(pairs.flatMap(([endpoint, node]) => endpoint ?? node ?? []))]);
        this.kubeconfig = admin.kubeconfig;
        this.talosconfig = generateTalosconfigOutput({ clusterName, secrets, endpoints, nodes: [first.node] });
        this.registerOutputs({});
    }
}

/** The given fields that are set. */
function pick<T extends object, Key extends keyof T>(from: T, keys: readonly Key[]): Pick<T, Key> {
    return Object.fromEntries(keys.flatMap((key) => (from[key] === undefined ? [] : [[key, from[key]]]))) as Pick<
        T,
        Key
    >;
}

/** Plain lists stay one, so that the known patches are checked in a preview even when others are not known. */
function joined(lists: Patches[]): Patches {
    const given = lists.filter((list) => list !== undefined);
    if (given.every((list) => Array.isArray(list))) return given.flat();
    const all = pulumi.all(given).apply((resolved) => resolved.flatMap((list) => list ?? []));
    return derivedFrom(given, all);
}

function apiServerOn(node: pulumi.Input<string>): pulumi.Output<string> {
    return pulumi
        .output(node)
        .apply((known) => `https://${joinAddress({ ...splitAddress(known), port: KUBERNETES_PORT })}`);
}

function secretsOf(name: string, args: ClusterArgs, opts: pulumi.CustomResourceOptions): Secrets {
    if (Secrets.isInstance(args.secrets)) return args.secrets;
    const asText = (given: unknown): unknown => {
        if (Secrets.isInstance(given)) return given.bundle;
        return isBag(given) ? pulumi.jsonStringify(given) : given;
    };
    const bundle = whenResolved(args.secrets, asText) as pulumi.Input<string | undefined>;
    const versions = pick(args, ["talosVersion", "contract", "kubernetesVersion"]);
    // They record the versions at creation. An update would leave every config unknown in the preview of an upgrade.
    return new Secrets(name, { ...versions, bundle }, { ...opts, ignoreChanges: ["contract", "kubernetesVersion"] });
}

function check(name: string, args: ClusterArgs): void {
    const refuse = (reason: string) => new pulumi.RunError(`talos:Cluster "${name}": ${reason}`);
    const checkKeys = (given: object, known: string[], where: string) => {
        const stray = Object.keys(given).find((key) => !known.includes(key));
        if (stray) throw refuse(`${where}${stray}: is not a known property`);
    };
    checkKeys(args, CLUSTER_KEYS, "");
    const { controlPlanes, workers = {}, workersAtOnce = 1 } = args;
    const keyOfAddress = new Map<unknown, string>();
    for (const [role, nodes] of Object.entries({ controlPlanes, workers })) {
        if (!isBag(nodes) || !Object.values(nodes).every(isBag))
            throw refuse(`${role}: must be a plain object like { cp1: { node } }. Its fields may be outputs`);
        for (const [key, node] of Object.entries(nodes)) {
            checkKeys(node, NODE_KEYS, `${role}.${key}.`);
            if (node.node === undefined) throw refuse(`${role}.${key}.node: is required`);
            if (keyOfAddress.has(node.node)) throw refuse(`${keyOfAddress.get(node.node)} and ${key} have one address`);
            if (role === "workers" && Object.hasOwn(controlPlanes, key))
                throw refuse(`${key} is both a control plane and a worker`);
            keyOfAddress.set(node.node, key);
        }
    }
    const count = Object.keys(controlPlanes).length;
    if (count === 0) throw refuse("controlPlanes: at least one is required");
    if (count > 1 && args.clusterEndpoint === undefined)
        throw refuse(
            "clusterEndpoint: is required with several control planes, so that any one of them can be removed",
        );
    if (args.adopt === "exact" && args.secrets === undefined)
        throw refuse("secrets: is required to adopt a running cluster");
    if (!Number.isInteger(workersAtOnce) || workersAtOnce < 1)
        throw refuse("workersAtOnce: must be a whole number from 1");
}
