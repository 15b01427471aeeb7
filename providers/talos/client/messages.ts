/** The fields of Talos's API that are used here. On the wire only their numbers and types count. */
import { parse, type Type } from "protobufjs";
import { Keyed } from "../../util/shared-read";

const SCHEMA = `syntax = "proto3";
message Empty {}
message Duration { int64 seconds = 1; }
message Data { bytes bytes = 2; }

message VersionReply {
    message Version { string tag = 1; }
    message Platform { string name = 1; }
    message Item { Version version = 2; Platform platform = 3; }
    repeated Item messages = 1;
}
message ApplyRequest { bytes data = 1; int32 mode = 4; bool dry_run = 5; Duration try_mode_timeout = 6; }
message ApplyReply {
    message Item { repeated string warnings = 2; int32 mode = 3; }
    repeated Item messages = 1;
}
message MembersReply {
    message Member { uint64 id = 2; string hostname = 3; repeated string peer_urls = 4; bool is_learner = 6; }
    message Item { repeated Member members = 3; }
    repeated Item messages = 1;
}
message MemberRequest { uint64 member_id = 1; }
message ServicesReply {
    message Health { bool healthy = 2; }
    message Service { string id = 1; string state = 2; Health health = 4; }
    message Item { repeated Service services = 2; }
    repeated Item messages = 1;
}
message UpgradeRequest { string image = 1; bool preserve = 2; bool force = 4; }
message ResetRequest {
    message Partition { string label = 1; bool wipe = 2; }
    bool graceful = 1; bool reboot = 2; repeated Partition system_partitions_to_wipe = 3; int32 mode = 5;
}
message PathRequest { string path = 1; }
message FileInfo { string relative_name = 9; }

message ImageRequest { int32 namespace = 1; string reference = 2; }
message Containerd { int32 driver = 1; int32 namespace = 2; }
message PullRequest { Containerd containerd = 1; string image_ref = 3; }
message PullReply { string name = 1; }
message InstallRequest {
    message Source { string image_name = 1; }
    Containerd containerd = 1; Source source = 2;
}
message InstallReply {
    message Progress { oneof response { string message = 1; int32 exit_code = 2; } }
    Progress progress = 1;
}

message HealthRequest {
    message Nodes { repeated string control_plane_nodes = 1; repeated string worker_nodes = 2; }
    Duration wait_timeout = 1; Nodes cluster_info = 2;
}
message HealthReply { string message = 2; }
message DisksReply {
    message Disk {
        uint64 size = 1; string model = 2; string device_name = 3; string serial = 5; string modalias = 6;
        string uuid = 7; string wwid = 8; int32 type = 9; string bus_path = 10; bool system_disk = 11;
        bool readonly = 13;
    }
    message Item { repeated Disk disks = 2; }
    repeated Item messages = 1;
}

message ResourceRequest { string namespace = 1; string type = 2; string id = 3; }
message ResourceReply {
    message Spec { bytes proto_spec = 1; string yaml_spec = 2; }
    message Metadata { string id = 3; Duration updated = 8; }
    message Resource { Metadata metadata = 1; Spec spec = 2; }
    Resource resource = 1;
}
message ConfigSpec { bytes yaml_marshalled = 1; }
`;

const { root } = parse(SCHEMA);

export interface Member {
    /** In decimal: it does not fit a number. */
    id: string;
    hostname: string;
    peerUrls: string[];
    isLearner: boolean;
}

export interface Service {
    id: string;
    state: string;
    health: { healthy: boolean } | null;
}

export interface RawDisk {
    size: string;
    model: string;
    deviceName: string;
    serial: string;
    modalias: string;
    uuid: string;
    wwid: string;
    type: number;
    busPath: string;
    systemDisk: boolean;
    readonly: boolean;
}

export interface RawResource {
    metadata: { id: string; updated: { seconds: string } | null } | null;
    spec: { protoSpec: Buffer; yamlSpec: string } | null;
}

export interface Replies {
    Empty: object;
    Data: { bytes: Buffer };
    VersionReply: { messages: { version: { tag: string } | null; platform: { name: string } | null }[] };
    ApplyReply: { messages: { warnings: string[]; mode: number }[] };
    MembersReply: { messages: { members: Member[] }[] };
    ServicesReply: { messages: { services: Service[] }[] };
    FileInfo: { relativeName: string };
    PullReply: { name: string };
    InstallReply: { progress: { message?: string; exitCode?: number } | null };
    HealthReply: { message: string };
    DisksReply: { messages: { disks: RawDisk[] }[] };
    ResourceReply: { resource: RawResource | null };
    ConfigSpec: { yamlMarshalled: Buffer };
}

export interface Method<Reply extends keyof Replies> {
    path: string;
    request: string;
    reply: Reply;
}

const method = <Reply extends keyof Replies>(path: string, request: string, reply: Reply): Method<Reply> => ({
    path: path.includes("/") ? `/${path}` : `/machine.MachineService/${path}`,
    request,
    reply,
});

export const METHODS = {
    version: method("Version", "Empty", "VersionReply"),
    apply: method("ApplyConfiguration", "ApplyRequest", "ApplyReply"),
    bootstrap: method("Bootstrap", "Empty", "Empty"),
    members: method("EtcdMemberList", "Empty", "MembersReply"),
    leave: method("EtcdLeaveCluster", "Empty", "Empty"),
    removeMember: method("EtcdRemoveMemberByID", "MemberRequest", "Empty"),
    snapshot: method("EtcdSnapshot", "Empty", "Data"),
    pullImage: method("ImagePull", "ImageRequest", "Empty"),
    services: method("ServiceList", "Empty", "ServicesReply"),
    upgrade: method("Upgrade", "UpgradeRequest", "Empty"),
    reboot: method("Reboot", "Empty", "Empty"),
    reset: method("Reset", "ResetRequest", "Empty"),
    kubeconfig: method("Kubeconfig", "Empty", "Data"),
    readFile: method("Read", "PathRequest", "Data"),
    listFiles: method("List", "PathRequest", "FileInfo"),
    pull: method("machine.ImageService/Pull", "PullRequest", "PullReply"),
    install: method("machine.LifecycleService/Upgrade", "InstallRequest", "InstallReply"),
    health: method("cluster.ClusterService/HealthCheck", "HealthRequest", "HealthReply"),
    disks: method("storage.StorageService/Disks", "Empty", "DisksReply"),
    getResource: method("cosi.resource.State/Get", "ResourceRequest", "ResourceReply"),
    listResources: method("cosi.resource.State/List", "ResourceRequest", "ResourceReply"),
};

const types = new Keyed<Type>((name) => root.lookupType(name));

export const encode = (name: string, message: object): Uint8Array => types.for(name).encode(message).finish();

export function decode<Name extends keyof Replies>(name: Name, bytes: Buffer): Replies[Name] {
    const type = types.for(name);
    return type.toObject(type.decode(bytes), { defaults: true, longs: String }) as Replies[Name];
}
