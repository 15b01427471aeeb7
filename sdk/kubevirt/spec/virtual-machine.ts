import type { Input } from "@pulumi/pulumi";
import type { DataVolumeSpec } from "./data-volume";
import type { Domain } from "./domain";
import type { Network } from "./network";
import type { Placement } from "./placement";
import type { Chosen, List, TemplateMeta } from "./shared";
import type { UtilityVolume, Volume } from "./volumes";

/** A virtual machine. Defaults are KubeVirt's own. */
export interface VirtualMachineSpec {
    /** When the guest runs, and so what is waited for. Give this or `running`. */
    runStrategy?: Input<"Always" | "RerunOnFailure" | "Once" | "Manual" | "Halted" | "WaitAsReceiver">;
    /** The older way to say `Always` or `Halted`. */
    running?: Input<boolean>;
    /** What each start of the guest is made from. */
    template: Input<InstanceTemplate>;
    /** Volumes that live and die with the VM. Editing one recreates the VM, and needs `allowDataLoss`. */
    dataVolumeTemplates?: List<DataVolumeTemplate>;
    /** A named size, in place of CPU and memory settings. */
    instancetype?: Input<Matcher>;
    /** A named set of device defaults. */
    preference?: Input<Matcher>;
    /** Whether a swapped volume waits for a restart, or is copied to while the guest runs. */
    updateVolumesStrategy?: Input<"Replacement" | "Migration">;
}

/** A volume of the VM's own. */
export interface DataVolumeTemplate {
    /** Not needed. */
    apiVersion?: Input<string>;
    /** Not needed. */
    kind?: Input<string>;
    /** Its name, by which `volumes` refers to it. */
    metadata: Input<NamedTemplateMeta>;
    /** Its source and storage. */
    spec: Input<DataVolumeSpec>;
}

/** Metadata with a name. */
export interface NamedTemplateMeta extends TemplateMeta {
    /** Unique among the namespace's claims. */
    name: Input<string>;
}

/** Picks an instance type or a preference. */
export interface Matcher {
    /** Its name. */
    name?: Input<string>;
    /** Default: the cluster-wide kind. */
    kind?: Input<string>;
    /** A stored copy of it to use. */
    revisionName?: Input<string>;
    /** A volume whose labels name it, in place of `name`. */
    inferFromVolume?: Input<string>;
    /** What happens when they do not. Default `Reject`. */
    inferFromVolumeFailurePolicy?: Input<"Reject" | "Ignore">;
}

/** The pattern of a running instance. */
export interface InstanceTemplate {
    /** Labels here reach the instance's pod, where a Service can select them. */
    metadata?: Input<TemplateMeta>;
    /** The instance. */
    spec: Input<InstanceSpec>;
}

/** A running guest. Most edits here take effect at its next start. */
export interface InstanceSpec extends Placement {
    /** The virtual hardware. */
    domain: Input<Domain>;
    /** What backs each disk or filesystem of the same name. */
    volumes?: List<Volume>;
    /** Claims for KubeVirt's own use, which the guest does not see. */
    utilityVolumes?: List<UtilityVolume>;
    /** What each interface of the same name is plugged into. */
    networks?: List<Network>;
    /** Such as `amd64`. Default: the cluster's. */
    architecture?: Input<string>;
    /** Default: the VM's name. */
    hostname?: Input<string>;
    /** A headless Service under which the guest gets a DNS name. */
    subdomain?: Input<string>;
    /** Whose resolver the guest is given. */
    dnsPolicy?: Input<"ClusterFirst" | "ClusterFirstWithHostNet" | "Default" | "None">;
    /** Additions to that resolver's settings. */
    dnsConfig?: Input<DnsConfig>;
    /** Keys and passwords to put into the guest. */
    accessCredentials?: List<AccessCredential>;
    /** Must pass before the VM counts as ready. */
    readinessProbe?: Input<Probe>;
    /** Stops the guest when it fails. */
    livenessProbe?: Input<Probe>;
    /** Start with the CPUs halted. */
    startStrategy?: Input<"Paused">;
    /** What happens when its node is drained. */
    evictionStrategy?: Input<"None" | "LiveMigrate" | "LiveMigrateIfPossible" | "External">;
    /** How long the guest may take to shut down. */
    terminationGracePeriodSeconds?: Input<number>;
    /** The service account of its pod. */
    serviceAccountName?: Input<string>;
    /** Dynamically allocated devices, for GPUs, host devices and networks to name. */
    resourceClaims?: List<ResourceClaim>;
}

/** A claim on devices, existing or made from a template. */
export interface ResourceClaim {
    /** What this VM calls it. */
    name: Input<string>;
    /** An existing claim. */
    resourceClaimName?: Input<string>;
    /** A template to make one from. */
    resourceClaimTemplateName?: Input<string>;
}

/** Resolver settings. */
export interface DnsConfig {
    /** Addresses of name servers. */
    nameservers?: List<string>;
    /** Domains tried after a short name. */
    searches?: List<string>;
    /** As in `resolv.conf`. */
    options?: List<NameValue>;
}

/** A named setting. */
export interface NameValue {
    /** Its name. */
    name: Input<string>;
    /** Its value. */
    value?: Input<string>;
}

/** One of the two. */
export interface AccessCredential {
    /** Keys to authorise. */
    sshPublicKey?: Input<Credential>;
    /** Passwords, by user. Only the guest agent can set them. */
    userPassword?: Input<Credential>;
}

/** A Secret, and its way into the guest. */
export interface Credential {
    /** Where it is kept. */
    source: Input<CredentialSource>;
    /** How it gets there. */
    propagationMethod: Input<Propagation>;
}

/** Where a credential is kept. */
export interface CredentialSource {
    /** In a Secret. */
    secret: Input<SecretName>;
}

/** A Secret in the VM's namespace. */
export interface SecretName {
    /** Its name. */
    secretName: Input<string>;
}

/** One of the three. */
export interface Propagation {
    /** At boot, on the `cloudInitNoCloud` disk. */
    noCloud?: Input<Chosen>;
    /** At boot, on the `cloudInitConfigDrive` disk. */
    configDrive?: Input<Chosen>;
    /** At any time, by the guest agent. */
    qemuGuestAgent?: Input<AgentPropagation>;
}

/** What the guest agent needs to know. */
export interface AgentPropagation {
    /** The accounts that get the keys. Not for passwords. */
    users?: List<string>;
}

/** A repeated check of the guest, by one of four methods. */
export interface Probe {
    /** Passes when a port accepts. */
    tcpSocket?: Input<TcpProbe>;
    /** Passes when a page loads. */
    httpGet?: Input<HttpProbe>;
    /** Passes when the guest agent runs a command with success. */
    exec?: Input<ExecProbe>;
    /** Passes when the guest agent answers. */
    guestAgentPing?: Input<Chosen>;
    /** The pause before the first check. */
    initialDelaySeconds?: Input<number>;
    /** The pause between checks. Default 10. */
    periodSeconds?: Input<number>;
    /** The limit on each check. Default 1. */
    timeoutSeconds?: Input<number>;
    /** Passes in a row that make it good. Default 1. */
    successThreshold?: Input<number>;
    /** Failures in a row that make it bad. Default 3. */
    failureThreshold?: Input<number>;
}

/** A port to try. */
export interface TcpProbe {
    /** Its number or name. */
    port: Input<number | string>;
    /** Default: the pod's address. */
    host?: Input<string>;
}

/** A page to load. */
export interface HttpProbe extends TcpProbe {
    /** Its path. */
    path?: Input<string>;
    /** Default `HTTP`. */
    scheme?: Input<"HTTP" | "HTTPS">;
    /** Headers to send. */
    httpHeaders?: List<NameValue>;
}

/** A command in the guest. */
export interface ExecProbe {
    /** The program and its arguments. No shell is involved. */
    command?: List<string>;
}
