import type { Input } from "@pulumi/pulumi";
import type { DataVolume } from "../data-volume";
import type { Chosen, LabelSelector, List, Resources } from "./shared";

/** What a volume is filled from, and where it is stored. Give `storage` or `pvc`. */
export interface DataVolumeSpec {
    /** Where the content comes from. */
    source?: Input<VolumeSource>;
    /** A DataSource to take the content from, in place of `source`. */
    sourceRef?: Input<SourceReference>;
    /** The claim to make. CDI fills in what is left out, and adds room for a filesystem. */
    storage?: Input<Storage>;
    /** The claim to make, exactly as given. */
    pvc?: Input<Claim>;
    /** A disk image, the default, or a tar file to unpack. */
    contentType?: Input<"kubevirt" | "archive">;
    /** Write the whole disk out at once. Default: CDI's setting. */
    preallocation?: Input<boolean>;
    /** The priority of the pod that fills it. */
    priorityClassName?: Input<string>;
    /** The service account of the pod that fills it. */
    serviceAccountName?: Input<string>;
    /** The snapshots of an import in stages. */
    checkpoints?: List<Checkpoint>;
    /** Whether the last of `checkpoints` ends the import. */
    finalCheckpoint?: Input<boolean>;
}

/** One stage of an import. */
export interface Checkpoint {
    /** The snapshot that was copied before. */
    previous: Input<string>;
    /** The snapshot to copy now. */
    current: Input<string>;
}

/** A DataSource object. */
export interface SourceReference {
    /** Its kind. */
    kind: Input<"DataSource">;
    /** Its name. */
    name: Input<string>;
    /** Default: the volume's. */
    namespace?: Input<string>;
}

/** Exactly one source. */
export interface VolumeSource {
    /** An empty disk. */
    blank?: Input<Chosen>;
    /** A download. */
    http?: Input<HttpSource>;
    /** A disk inside a container image. */
    registry?: Input<RegistrySource>;
    /** A clone of a claim. */
    pvc?: Input<ClaimSource>;
    /** A copy of a VolumeSnapshot. */
    snapshot?: Input<SnapshotSource>;
    /** An image that is sent to the upload proxy. */
    upload?: Input<Chosen>;
    /** An object in an S3 bucket. */
    s3?: Input<GuardedSource>;
    /** An object in Google Cloud Storage. */
    gcs?: Input<RemoteSource>;
    /** An oVirt disk. */
    imageio?: Input<ImageIoSource>;
    /** A VMware disk. */
    vddk?: Input<VddkSource>;
}

/** Content at a URL. */
export interface RemoteSource {
    /** Where it is. */
    url: Input<string>;
    /** The Secret that holds the login. */
    secretRef?: Input<string>;
}

/** Content on a server that may have a private CA. */
export interface GuardedSource extends RemoteSource {
    /** The ConfigMap that holds the CA's certificate. */
    certConfigMap?: Input<string>;
}

/** A file on a web server. */
export interface HttpSource extends GuardedSource {
    /** What it must hash to, like `sha256:…`. */
    checksum?: Input<string>;
    /** Request headers, each `Name: value`. They are kept secret in state. */
    extraHeaders?: List<string>;
    /** Secrets that hold further headers. */
    secretExtraHeaders?: List<string>;
    /** Do not verify the server. Default false. */
    insecureSkipVerify?: Input<boolean>;
}

/** A disk behind oVirt's API. */
export interface ImageIoSource extends GuardedSource {
    /** Which disk. */
    diskId: Input<string>;
    /** Do not verify the server. Default false. */
    insecureSkipVerify?: Input<boolean>;
}

/** A container image, by a `docker://` URL or an image stream. */
export interface RegistrySource extends Partial<GuardedSource> {
    /** An OpenShift image stream, in place of `url`. */
    imageStream?: Input<string>;
    /** Who pulls it: the importer, which is the default, or the node's runtime. */
    pullMethod?: Input<"pod" | "node">;
    /** Which image of a multi-platform index. */
    platform?: Input<Platform>;
}

/** What an image is built for. */
export interface Platform {
    /** Such as `arm64`. */
    architecture?: Input<string>;
}

/** A disk on vCenter or ESXi. */
export interface VddkSource extends Partial<GuardedSource> {
    /** The VMware machine that has the disk. */
    uuid?: Input<string>;
    /** The disk's path in its datastore. */
    backingFile?: Input<string>;
    /** The fingerprint of the host's certificate. */
    thumbprint?: Input<string>;
    /** An image that holds VMware's library. */
    initImageURL?: Input<string>;
    /** The ConfigMap that holds options for that library. */
    extraArgs?: Input<string>;
}

/** A claim to clone. */
export interface ClaimSource {
    /** The DataVolume, or the claim's name. */
    name: Input<string | DataVolume>;
    /** Its namespace. */
    namespace: Input<string>;
}

/** A VolumeSnapshot. */
export interface SnapshotSource {
    /** Its name. */
    name: Input<string>;
    /** Its namespace. */
    namespace: Input<string>;
}

/** What is asked of the cluster's storage. */
export interface Storage {
    /** The size, as `requests.storage`. A clone may leave it out. */
    resources?: Input<Resources>;
    /** Default: the cluster's default class. */
    storageClassName?: Input<string>;
    /** Live migration takes `ReadWriteMany`. */
    accessModes?: List<"ReadWriteOnce" | "ReadWriteMany" | "ReadOnlyMany" | "ReadWriteOncePod">;
    /** A raw device, or an image file on a filesystem. */
    volumeMode?: Input<"Block" | "Filesystem">;
    /** A particular PersistentVolume to bind. */
    volumeName?: Input<string>;
    /** Which PersistentVolumes may be bound. */
    selector?: Input<LabelSelector>;
    /** What the storage driver fills it from. */
    dataSource?: Input<DataSource>;
    /** What a volume populator fills it from. */
    dataSourceRef?: Input<NamespacedDataSource>;
}

/** The spec of a PersistentVolumeClaim. */
export interface Claim extends Storage {
    /** A class of driver settings that can change later. */
    volumeAttributesClassName?: Input<string>;
}

/** An object that a claim is filled from. */
export interface DataSource {
    /** Default: the core group. */
    apiGroup?: Input<string>;
    /** Its kind. */
    kind: Input<string>;
    /** Its name. */
    name: Input<string>;
}

/** One that may be in another namespace. */
export interface NamespacedDataSource extends DataSource {
    /** Default: the claim's. */
    namespace?: Input<string>;
}
