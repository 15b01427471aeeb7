import type { Input } from "@pulumi/pulumi";
import type { Dictionary, LabelSelector, List, Requirement } from "./shared";

/** Which nodes may run the guest. */
export interface Placement {
    /** Labels that the node must have. */
    nodeSelector?: Dictionary<string>;
    /** Finer rules about nodes and neighbours. */
    affinity?: Input<Affinity>;
    /** Taints that do not keep it away. */
    tolerations?: List<Toleration>;
    /** How evenly like guests are spread. */
    topologySpreadConstraints?: List<SpreadConstraint>;
    /** Its rank when room is short. */
    priorityClassName?: Input<string>;
    /** Default: the cluster's scheduler. */
    schedulerName?: Input<string>;
}

/** What draws the guest to a node, or keeps it off. */
export interface Affinity {
    /** By the node's own labels. */
    nodeAffinity?: Input<NodeAffinity>;
    /** Near certain pods. */
    podAffinity?: Input<PodAffinity>;
    /** Away from certain pods. */
    podAntiAffinity?: Input<PodAffinity>;
}

/** Rules about nodes, checked when the guest is placed. */
export interface NodeAffinity {
    /** Must be met. */
    requiredDuringSchedulingIgnoredDuringExecution?: Input<NodeSelector>;
    /** Met where possible. */
    preferredDuringSchedulingIgnoredDuringExecution?: List<NodePreference>;
}

/** Alternatives. */
export interface NodeSelector {
    /** One of them is enough. */
    nodeSelectorTerms: List<NodeTerm>;
}

/** Tests that a node must all pass. */
export interface NodeTerm {
    /** Of its labels. */
    matchExpressions?: List<Requirement>;
    /** Of its fields. */
    matchFields?: List<Requirement>;
}

/** A wish about nodes. */
export interface NodePreference {
    /** From 1 to 100. */
    weight: Input<number>;
    /** The nodes wished for. */
    preference: Input<NodeTerm>;
}

/** Rules about other pods, checked when the guest is placed. */
export interface PodAffinity {
    /** Must all be met. */
    requiredDuringSchedulingIgnoredDuringExecution?: List<PodTerm>;
    /** Met where possible. */
    preferredDuringSchedulingIgnoredDuringExecution?: List<PodPreference>;
}

/** Some pods, and what counts as the same place. */
export interface PodGroup {
    /** The node label whose value is the place. */
    topologyKey: Input<string>;
    /** Which pods. */
    labelSelector?: Input<LabelSelector>;
    /** Labels on which they must agree with the guest. */
    matchLabelKeys?: List<string>;
}

/** Pods to be near, or away from. */
export interface PodTerm extends PodGroup {
    /** Labels on which they must differ from the guest. */
    mismatchLabelKeys?: List<string>;
    /** Where to look. Default: the VM's namespace. */
    namespaces?: List<string>;
    /** Further namespaces, by label. */
    namespaceSelector?: Input<LabelSelector>;
}

/** A wish about pods. */
export interface PodPreference {
    /** From 1 to 100. */
    weight: Input<number>;
    /** The pods meant. */
    podAffinityTerm: Input<PodTerm>;
}

/** A bound on uneven spread. */
export interface SpreadConstraint extends PodGroup {
    /** How many more one place may have than the emptiest. */
    maxSkew: Input<number>;
    /** Whether the bound is hard. */
    whenUnsatisfiable: Input<"DoNotSchedule" | "ScheduleAnyway">;
    /** How many places to assume at the least. */
    minDomains?: Input<number>;
    /** Whether only nodes that suit the guest count. */
    nodeAffinityPolicy?: Input<"Honor" | "Ignore">;
    /** Whether only nodes whose taints it tolerates count. */
    nodeTaintsPolicy?: Input<"Honor" | "Ignore">;
}

/** A taint to put up with. */
export interface Toleration {
    /** Default: every taint. */
    key?: Input<string>;
    /** Whether `value` matters. Default `Equal`. */
    operator?: Input<"Equal" | "Exists">;
    /** The taint's value. */
    value?: Input<string>;
    /** Default: all three. */
    effect?: Input<"NoSchedule" | "PreferNoSchedule" | "NoExecute">;
    /** How long to stay under `NoExecute`. Default: for good. */
    tolerationSeconds?: Input<number>;
}
