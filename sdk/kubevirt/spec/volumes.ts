import type { Input } from "@pulumi/pulumi";
import type { DataVolume } from "../data-volume";
import type { Chosen, List, LocalReference, PullPolicy, Quantity } from "./shared";

/** What backs a disk or a shared folder. Give one source. */
export interface Volume {
    /** The disk's or filesystem's name. */
    name: Input<string>;
    /** A CDI volume. The guest starts once it is filled. */
    dataVolume?: Input<DataVolumeUse>;
    /** A claim. */
    persistentVolumeClaim?: Input<HotpluggableClaim>;
    /** A disk in a container image. Writes are lost when the guest stops. */
    containerDisk?: Input<ContainerDisk>;
    /** A claim that is only read. Writes are lost when the guest stops. */
    ephemeral?: Input<Ephemeral>;
    /** Scratch space that lasts until the guest stops. */
    emptyDisk?: Input<EmptyDisk>;
    /** A cloud-init disk in the NoCloud layout. */
    cloudInitNoCloud?: Input<CloudInit>;
    /** A cloud-init or Ignition disk in OpenStack's layout. */
    cloudInitConfigDrive?: Input<CloudInit>;
    /** Answers for Windows setup. */
    sysprep?: Input<Sysprep>;
    /** A ConfigMap's keys, as files. */
    configMap?: Input<ConfigMapDisk>;
    /** A Secret's keys, as files. */
    secret?: Input<SecretDisk>;
    /** A service account's token, as files. */
    serviceAccount?: Input<ServiceAccountDisk>;
    /** Facts about the pod, as files. */
    downwardAPI?: Input<DownwardDisk>;
    /** The node's metrics. */
    downwardMetrics?: Input<Chosen>;
    /** An image file on the node. */
    hostDisk?: Input<HostDisk>;
    /** A folder of the guest's pod. */
    containerPath?: Input<ContainerPath>;
    /** Where a memory dump is written. */
    memoryDump?: Input<HotpluggableClaim>;
}

/** A DataVolume in the VM's namespace. */
export interface DataVolumeUse {
    /** The resource, or its name. */
    name: Input<string | DataVolume>;
    /** Whether it can come and go while the guest runs. Default false. */
    hotpluggable?: Input<boolean>;
}

/** A claim in the VM's namespace. */
export interface ClaimUse {
    /** Its name, or the DataVolume that made it. */
    claimName: Input<string | DataVolume>;
    /** Refuse writes. Default false. */
    readOnly?: Input<boolean>;
}

/** A claim that may be attached at any time. */
export interface HotpluggableClaim extends ClaimUse {
    /** Whether it can come and go while the guest runs. Default false. */
    hotpluggable?: Input<boolean>;
}

/** A claim for KubeVirt's own use. */
export interface UtilityVolume extends ClaimUse {
    /** What this VM calls it. */
    name: Input<string>;
    /** What it is for, such as `Backup`. */
    type?: Input<string>;
}

/** A throw-away layer over a claim. */
export interface Ephemeral {
    /** The claim below. */
    persistentVolumeClaim?: Input<ClaimUse>;
}

/** An image in a registry. */
export interface ContainerImage {
    /** Its reference. */
    image: Input<string>;
    /** Default: `Always` for the tag `latest`, else `IfNotPresent`. */
    imagePullPolicy?: Input<PullPolicy>;
    /** The Secret that holds the registry's login. */
    imagePullSecret?: Input<string>;
}

/** An image that holds a disk. */
export interface ContainerDisk extends ContainerImage {
    /** The disk's path in it. Default: the one file in `/disk`. */
    path?: Input<string>;
}

/** Scratch space. */
export interface EmptyDisk {
    /** Its size. */
    capacity: Input<Quantity>;
}

/** What the guest is told at first boot. */
export interface CloudInit {
    /** As text. It is kept secret in state. */
    userData?: Input<string>;
    /** As base64. It is kept secret in state. */
    userDataBase64?: Input<string>;
    /** A Secret that holds it under `userdata`. */
    secretRef?: Input<LocalReference>;
    /** Network settings, as text. */
    networkData?: Input<string>;
    /** Network settings, as base64. */
    networkDataBase64?: Input<string>;
    /** A Secret that holds them under `networkdata`. */
    networkDataSecretRef?: Input<LocalReference>;
}

/** Where `autounattend.xml` is kept. */
export interface Sysprep {
    /** In a ConfigMap. */
    configMap?: Input<LocalReference>;
    /** In a Secret. */
    secret?: Input<LocalReference>;
}

/** A disk made of files. */
export interface LabelledDisk {
    /** The label of its filesystem. */
    volumeLabel?: Input<string>;
}

/** A disk made of a ConfigMap. */
export interface ConfigMapDisk extends LabelledDisk {
    /** The ConfigMap's name. */
    name: Input<string>;
    /** Start without it if it is missing. Default false. */
    optional?: Input<boolean>;
}

/** A disk made of a Secret. */
export interface SecretDisk extends LabelledDisk {
    /** The Secret's name. */
    secretName: Input<string>;
    /** Start without it if it is missing. Default false. */
    optional?: Input<boolean>;
}

/** A disk made of a service account. */
export interface ServiceAccountDisk {
    /** Its name. */
    serviceAccountName: Input<string>;
}

/** A disk made of facts about the pod. */
export interface DownwardDisk extends LabelledDisk {
    /** One file for each. */
    fields?: List<DownwardFile>;
}

/** One fact. */
export interface DownwardFile {
    /** The file's path on the disk. */
    path: Input<string>;
    /** Its permission bits. */
    mode?: Input<number>;
    /** A field of the pod. */
    fieldRef?: Input<FieldReference>;
    /** A request or limit. */
    resourceFieldRef?: Input<ResourceReference>;
}

/** A field of the pod. */
export interface FieldReference {
    /** Such as `metadata.labels`. */
    fieldPath: Input<string>;
    /** Default `v1`. */
    apiVersion?: Input<string>;
}

/** A container's request or limit. */
export interface ResourceReference {
    /** Such as `limits.cpu`. */
    resource: Input<string>;
    /** Whose. */
    containerName?: Input<string>;
    /** The unit to count in. Default 1. */
    divisor?: Input<Quantity>;
}

/** An image file on the node. */
export interface HostDisk {
    /** Where it is. */
    path: Input<string>;
    /** Whether it is made when missing. */
    type: Input<"Disk" | "DiskOrCreate">;
    /** Its size, if it is made. */
    capacity?: Input<Quantity>;
    /** Whether every node sees the same file. */
    shared?: Input<boolean>;
}

/** A folder of the guest's pod. */
export interface ContainerPath {
    /** Where it is. */
    path: Input<string>;
    /** Default true. */
    readOnly?: Input<boolean>;
}
