/** Talos's gRPC services, described apart from the provider's own description so that each checks the other. */
import { parse } from "protobufjs";

const { root } = parse(`syntax = "proto3";
message None {}
message Acks { message Ack {} repeated Ack messages = 1; }
message Chunk { bytes bytes = 2; }
message Path { string path = 1; }
message Entry { string name = 2; string relative_name = 9; }
message Seconds { int64 seconds = 1; }
message Versions {
    message Build { string tag = 1; string os = 5; string arch = 6; }
    message Platform { string name = 1; }
    message One { Build version = 2; Platform platform = 3; }
    repeated One messages = 1;
}
enum Mode { REBOOT = 0; AUTO = 1; NO_REBOOT = 2; STAGED = 3; TRY = 4; }
message Apply { bytes data = 1; Mode mode = 4; bool dry_run = 5; Seconds try_mode_timeout = 6; }
message Applied {
    message One { repeated string warnings = 2; Mode mode = 3; string mode_details = 4; }
    repeated One messages = 1;
}
message Members {
    message Member { uint64 id = 2; string hostname = 3; repeated string peer_urls = 4; bool is_learner = 6; }
    message One { repeated Member members = 3; }
    repeated One messages = 1;
}
message Removal { uint64 member_id = 1; }
message ImagePull { int32 namespace = 1; string reference = 2; }
message Services {
    message Health { bool unknown = 1; bool healthy = 2; }
    message Service { string id = 1; string state = 2; Health health = 4; }
    message One { repeated Service services = 2; }
    repeated One messages = 1;
}
message Upgrade { string image = 1; bool preserve = 2; bool stage = 3; bool force = 4; }
message Reset {
    message Wipe { string label = 1; bool wipe = 2; }
    bool graceful = 1; bool reboot = 2; repeated Wipe system_partitions_to_wipe = 3;
}
message Instance { int32 driver = 1; int32 namespace = 2; }
message Pull { Instance containerd = 1; string image_ref = 3; }
message Pulled { string name = 1; }
message Install { message Source { string image_name = 1; } Instance containerd = 1; Source source = 2; }
message Installing { message Step { oneof is { string message = 1; int32 exit_code = 2; } } Step progress = 1; }
message Check {
    message Info { repeated string control_plane_nodes = 1; repeated string worker_nodes = 2; }
    Seconds wait_timeout = 1; Info cluster_info = 2;
}
message Checked { string message = 2; }
message Disks {
    message Disk {
        uint64 size = 1; string model = 2; string device_name = 3; string serial = 5; int32 type = 9;
        bool system_disk = 11; bool readonly = 13;
    }
    message One { repeated Disk disks = 2; }
    repeated One messages = 1;
}
message Query { string namespace = 1; string type = 2; string id = 3; }
message Listing { string namespace = 1; string type = 2; }
message Found {
    message Metadata {
        string namespace = 1; string type = 2; string id = 3; string version = 4; string phase = 6; Seconds updated = 8;
        map<string, string> annotations = 11;
    }
    message Spec { bytes proto_spec = 1; string yaml_spec = 2; }
    message Resource { Metadata metadata = 1; Spec spec = 2; }
    Resource resource = 1;
}
message ConfigSpec { bytes yaml_marshalled = 1; }
message DefinitionSpec {
    string resource_type = 1; string display_type = 2; string default_namespace = 3;
    repeated string aliases = 4; repeated string all_aliases = 5;
}`);

export const encode = (name: string, message: object) => {
    const type = root.lookupType(name);
    return Buffer.from(type.encode(type.fromObject(message)).finish());
};

function decode(name: string, bytes: Buffer) {
    const type = root.lookupType(name);
    return type.toObject(type.decode(bytes), {
        defaults: true,
        enums: String,
        longs: name === "Removal" ? String : Number,
    });
}

const machine = "machine.MachineService";

/** Path, request, reply, and whether it streams or writes. */
const METHODS = {
    Version: [`${machine}/Version`, "None", "Versions"],
    ApplyConfiguration: [`${machine}/ApplyConfiguration`, "Apply", "Applied", "writes"],
    Bootstrap: [`${machine}/Bootstrap`, "None", "Acks", "writes"],
    EtcdMemberList: [`${machine}/EtcdMemberList`, "None", "Members"],
    EtcdLeaveCluster: [`${machine}/EtcdLeaveCluster`, "None", "Acks", "writes"],
    EtcdRemoveMemberByID: [`${machine}/EtcdRemoveMemberByID`, "Removal", "Acks", "writes"],
    EtcdSnapshot: [`${machine}/EtcdSnapshot`, "None", "Chunk", "streams"],
    ImagePull: [`${machine}/ImagePull`, "ImagePull", "Acks", "writes"],
    ServiceList: [`${machine}/ServiceList`, "None", "Services"],
    Upgrade: [`${machine}/Upgrade`, "Upgrade", "Acks", "writes"],
    Reboot: [`${machine}/Reboot`, "None", "Acks", "writes"],
    Reset: [`${machine}/Reset`, "Reset", "Acks", "writes"],
    Kubeconfig: [`${machine}/Kubeconfig`, "None", "Chunk", "streams"],
    Read: [`${machine}/Read`, "Path", "Chunk", "streams"],
    List: [`${machine}/List`, "Path", "Entry", "streams"],
    Pull: ["machine.ImageService/Pull", "Pull", "Pulled", "streams", "writes"],
    LifecycleUpgrade: ["machine.LifecycleService/Upgrade", "Install", "Installing", "streams", "writes"],
    HealthCheck: ["cluster.ClusterService/HealthCheck", "Check", "Checked", "streams"],
    Disks: ["storage.StorageService/Disks", "None", "Disks"],
    GetResource: ["cosi.resource.State/Get", "Query", "Found"],
    ListResources: ["cosi.resource.State/List", "Listing", "Found", "streams"],
};

export const SERVICE = Object.fromEntries(
    Object.entries(METHODS).map(([name, [path, request, reply, ...traits]]) => [
        name,
        {
            path: `/${path}`,
            writes: traits.includes("writes"),
            requestStream: false,
            responseStream: traits.includes("streams"),
            requestDeserialize: (bytes: Buffer) => decode(request, bytes),
            responseSerialize: (message: object) => encode(reply, message),
        },
    ]),
);

/** Ends a call with a gRPC status, after any messages that it streams first. */
export class Refusal {
    constructor(
        readonly code: number,
        readonly details: string,
        readonly after: object[] = [],
    ) {}
}
