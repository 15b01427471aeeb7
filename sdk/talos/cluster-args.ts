import type { Input, Resource } from "@pulumi/pulumi";
import type { GenerateConfigOutputArgs } from "./config";
import type { MaintenanceArgs, NodePolicy } from "./machine-config";
import type { NodeArgs } from "./types";

/** One node of a {@link Cluster}. What it sets overrides what the cluster sets. Each is changed in place. */
export interface ClusterNodeArgs
    extends
        Omit<NodeArgs, "secrets">,
        MaintenanceArgs,
        NodePolicy,
        Pick<GenerateConfigOutputArgs, "hostname" | "installDisk"> {
    /** This node's own version, as for a canary. It must support the cluster's contract. Default: the cluster's. */
    talosVersion?: Input<string>;
    /** In place of the cluster's `schematic` or `installerImage`, and registered like it. Default: the cluster's. */
    schematic?: GenerateConfigOutputArgs["schematic"];
    /** A custom build, in place of the cluster's `schematic` or `installerImage`. Default: the cluster's. */
    installerImage?: GenerateConfigOutputArgs["installerImage"];
    /** Like "metal" or "nocloud". Default: the cluster's. */
    platform?: GenerateConfigOutputArgs["platform"];
    /** Whether the node boots with Secure Boot. Default: the cluster's. */
    secureBoot?: GenerateConfigOutputArgs["secureBoot"];
    /** Config patches, applied after those of the cluster and the role. Default: none. */
    patches?: GenerateConfigOutputArgs["patches"];
    /** When one of these is replaced, such as the guest's disk, the node is configured again. Default: none. */
    replaceWith?: Resource[];
}

/**
 * The inputs of {@link Cluster}. Other than `secrets`, each is changed in place. A `schematic` that is a plain object,
 * whose fields may be outputs, is registered with the factory; an id or a resource is taken as registered.
 */
export interface ClusterArgs
    extends
        NodePolicy,
        Omit<
            GenerateConfigOutputArgs,
            "clusterName" | "clusterEndpoint" | "machineType" | "secrets" | "hostname" | "patches"
        > {
    /** At least one node. The keys name the child resources, so changing a key removes a node and adds one. */
    controlPlanes: Record<string, ClusterNodeArgs>;
    /** Keyed like `controlPlanes`. Default: none. */
    workers?: Record<string, ClusterNodeArgs>;
    /** The cluster's name in Talos. Default: the logical name. */
    clusterName?: Input<string>;
    /**
     * The URL of the Kubernetes API. With one control plane it defaults to port 6443 there; with more it is required.
     */
    clusterEndpoint?: Input<string>;
    /** A `Secrets` resource, or an existing cluster's `secrets.yaml`. Default: new secrets. They cannot be changed. */
    secrets?: NodeArgs["secrets"];
    /** Config patches for every node, applied first. Default: none. */
    patches?: GenerateConfigOutputArgs["patches"];
    /** Config patches for every control plane, applied second. Default: none. */
    controlPlanePatches?: GenerateConfigOutputArgs["patches"];
    /** Config patches for every worker, applied second. Default: none. */
    workerPatches?: GenerateConfigOutputArgs["patches"];
    /** How many workers are installed, changed or removed at a time. Default 1. */
    workersAtOnce?: number;
}
