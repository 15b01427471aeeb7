/** What a node answers. */
import { status } from "@grpc/grpc-js";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import { applyConfiguration } from "./apply";
import { Etcd } from "./etcd";
import { checkHealth } from "./health";
import { certify } from "./listener";
import type { SimulatedNode } from "./node";
import { Refusal } from "./protocol";
import { resourcesOf } from "./resources";

const ACK = [{ messages: [{}] }];
const IN_MAINTENANCE = ["ApplyConfiguration", "Disks", "GetResource", "ListResources"];
const CONTROL_PLANE_ONLY = ["EtcdMemberList", "EtcdLeaveCluster", "EtcdSnapshot", "Kubeconfig", "HealthCheck"];

export function answer(dialled: SimulatedNode, method: string, request, forwardTo: string | undefined): object[] {
    const node = route(dialled, forwardTo);
    if (
        node.stage === "maintenance" &&
        !IN_MAINTENANCE.includes(method) &&
        !(method === "Version" && node.minor >= 13)
    ) {
        throw node.minor >= 13
            ? new Refusal(status.PERMISSION_DENIED, "not authorized")
            : new Refusal(status.UNIMPLEMENTED, "API is not implemented in maintenance mode");
    }
    if (CONTROL_PLANE_ONLY.includes(method) && !node.active.isControlPlane)
        throw new Refusal(status.UNIMPLEMENTED, `${method} is only available on control plane nodes`);
    try {
        return CALLS[method](node, request);
    } finally {
        node.site.reconcile();
    }
}

function route(dialled: SimulatedNode, host: string | undefined): SimulatedNode {
    if (dialled.stage === "off") throw new Refusal(status.UNAVAILABLE, "transport is closing");
    if (!host || host === dialled.host || dialled.stage === "maintenance") return dialled;
    if (!dialled.active.isControlPlane) throw new Refusal(status.PERMISSION_DENIED, "no request forwarding");
    const node = dialled.site.nodes.find((one) => one.host === host);
    if (node?.active?.machine.ca.crt === dialled.active.machine.ca.crt) return node;
    throw new Refusal(status.UNAVAILABLE, `connection error: dial tcp ${host}:50000`);
}

function workingEtcd(node: SimulatedNode): Etcd {
    if (node.etcd?.runsOn(node) && node.etcd.hasQuorum) return node.etcd;
    throw new Refusal(status.UNKNOWN, "etcd: context deadline exceeded");
}

function pull(node: SimulatedNode, name: string) {
    const image = node.site.factory.imageOf(name);
    if (!image) throw new Refusal(status.UNKNOWN, `error validating installer image "${name}": not found`);
    return image;
}

/** The old calls answer before their sequence begins, and only the node's log says that it could not. */
const isBusy = (node: SimulatedNode) => node.busyFor-- > 0 || !["booting", "running"].includes(node.stage);

function foundEtcd(node: SimulatedNode): void {
    // Nothing stops a second cluster.
    const etcd = new Etcd(node.active.machine.ca.crt);
    node.site.clusters.push(etcd);
    etcd.add(node);
}

const CALLS: Record<string, (node: SimulatedNode, request) => object[]> = {
    ApplyConfiguration: applyConfiguration,

    Version: ({ image, platform }) => [
        { messages: [{ version: { tag: image.version, os: "linux", arch: "amd64" }, platform: { name: platform } }] },
    ],

    ListResources: (node, { namespace, type }) => resourcesOf(node, namespace, type),

    GetResource(node, { namespace, type, id }) {
        const found = resourcesOf(node, namespace, type).filter(({ resource }) => resource.metadata.id === id);
        if (found.length === 0) throw new Refusal(status.NOT_FOUND, `resource ${type}(${id}) doesn't exist`);
        return found;
    },

    Read(node, { path }) {
        if (path === "/proc/sys/kernel/random/boot_id") return [{ bytes: Buffer.from(`${node.bootId}\n`) }];
        const commandLine = [`talos.platform=${node.platform}`, ...node.kernelArgs].join(" ");
        if (path === "/proc/cmdline") return [{ bytes: Buffer.from(`${commandLine}\n`) }];
        throw new Refusal(status.UNKNOWN, `stat ${path}: no such file or directory`);
    },

    List(node, { path }) {
        // Until etcd's volume is mounted, its data cannot be seen.
        const isMounted = ["Preparing", "Running"].includes(node.etcdService) || node.stage === "running";
        if (path !== "/var/lib/etcd" || !isMounted)
            throw new Refusal(status.UNKNOWN, `lstat ${path}: no such file or directory`);
        return [".", ...(node.etcd ? ["member"] : [])].map((relativeName) => ({ name: path, relativeName }));
    },

    ServiceList(node) {
        // The check is a read, which a learner refuses.
        const healthy = !!node.etcd?.runsOn(node) && node.etcd.hasQuorum && node.etcd.voters.includes(node);
        const etcd = node.etcdService ? [{ id: "etcd", state: node.etcdService, health: { healthy } }] : [];
        return [{ messages: [{ services: [{ id: "apid", state: "Running", health: { healthy: true } }, ...etcd] }] }];
    },

    Disks(node) {
        const disk = { deviceName: "/dev/sda", size: 10 * 2 ** 30, model: "QEMU HARDDISK", serial: "QM1", type: 2 };
        const cd = { deviceName: "/dev/sr0", size: 2 ** 27, type: 5, readonly: true };
        return [{ messages: [{ disks: [{ ...disk, systemDisk: node.isInstalled }, cd] }] }];
    },

    Bootstrap(node) {
        if (!node.active.isControlPlane)
            throw new Refusal(status.FAILED_PRECONDITION, "bootstrap can only be performed on a control plane node");
        if (node.etcd) throw new Refusal(status.ALREADY_EXISTS, "etcd data directory is not empty");
        if (node.etcdService !== "Preparing" && node.etcdService !== "Failed")
            throw new Refusal(status.FAILED_PRECONDITION, "bootstrap is not available yet");
        node.writes.push("bootstrap");
        node.etcdService = "Preparing";
        const [pull, { pullDelay }] = [++node.etcdPulls, node.site];
        if (pullDelay === 0) foundEtcd(node);
        else node.later(() => pull === node.etcdPulls && foundEtcd(node), pullDelay);
        return ACK;
    },

    EtcdMemberList(node) {
        const members = [...workingEtcd(node).members].map(([{ host }, { id, hostname, isLearner }]) => ({
            id: id.toString(),
            hostname,
            peerUrls: [`https://${host}:2380`],
            isLearner,
        }));
        return [{ messages: [{ members }] }];
    },

    EtcdLeaveCluster(node) {
        const etcd = workingEtcd(node);
        if (etcd.members.size === 1) throw new Refusal(status.UNKNOWN, "etcdserver: not enough started members");
        node.writes.push("leave");
        etcd.remove(node);
        return ACK;
    },

    EtcdRemoveMemberByID(node, { memberId }) {
        const { members } = workingEtcd(node);
        const [removed] = [...members].find(([, { id }]) => id.toString() === memberId) ?? [];
        if (!members.delete(removed)) throw new Refusal(status.NOT_FOUND, "etcdserver: member not found");
        node.writes.push("remove member");
        return ACK;
    },

    EtcdSnapshot(node) {
        const database = Buffer.alloc(4096, `${workingEtcd(node).members.size} members `);
        const whole = Buffer.concat([database, createHash("sha256").update(database).digest()]);
        node.site.events.push("snapshot");
        return [whole.subarray(0, 4100), whole.subarray(4100)].map((bytes) => ({ bytes }));
    },

    ImagePull(node, { reference }) {
        if (node.minor < 5) throw new Refusal(status.UNIMPLEMENTED, "unknown method ImagePull");
        if (reference.includes("missing"))
            throw new Refusal(status.NOT_FOUND, `error pulling image: ${reference}: not found`);
        node.site.events.push(`${node.hostname} pulled ${reference.split("/").at(-1)}`);
        return ACK;
    },

    Upgrade(node, { image: name, preserve, force }) {
        if (node.options.lacksOldUpgrade) throw new Refusal(status.UNIMPLEMENTED, "unknown method Upgrade");
        pull(node, name);
        // Newer releases take `preserve` for `force`.
        if (node.active.isControlPlane && !force && !(preserve && node.minor >= 13)) {
            const etcd = workingEtcd(node);
            if (etcd.members.size === 2 || etcd.voters.filter((one) => etcd.runsOn(one)).length < etcd.members.size)
                throw new Refusal(status.UNKNOWN, "error validating etcd for upgrade");
        }
        if (isBusy(node)) return ACK;
        node.writes.push("upgrade");
        const { active } = node;
        node.reboot("upgrading", () => {
            if (!node.installerFails) node.writeImage(name, active);
            if (preserve || node.minor >= 8) return;
            node.etcd?.remove(node);
            node.data = undefined;
        });
        return ACK;
    },

    Pull(node, { imageRef, containerd }) {
        if (node.minor < 13) throw new Refusal(status.UNIMPLEMENTED, "unknown service machine.ImageService");
        if (containerd?.namespace !== 1) throw new Refusal(status.INVALID_ARGUMENT, "unknown namespace");
        pull(node, imageRef);
        return [{}, { name: (node.pulled = `${imageRef}@sha256:${"0".repeat(64)}`) }];
    },

    LifecycleUpgrade(node, { source }) {
        if (isBusy(node)) throw new Refusal(status.FAILED_PRECONDITION, "another upgrade is in progress");
        if (source.imageName !== node.pulled) throw new Refusal(status.NOT_FOUND, "installer image not found");
        node.writes.push("install");
        // A failure still ends the stream well.
        if (node.installerFails) return [{ progress: { message: "no space left\n" } }, { progress: { exitCode: 1 } }];
        node.writeImage(source.imageName);
        return [{ progress: { message: "installation complete" } }, { progress: { exitCode: 0 } }];
    },

    Reboot(node) {
        node.writes.push("reboot");
        node.reboot();
        return ACK;
    },

    Reset(node, { graceful, reboot, systemPartitionsToWipe: partitions }) {
        if (isBusy(node)) return ACK;
        node.writes.push(graceful ? "graceful reset" : "reset");
        const wipes = (label: string) => partitions.some((one) => one.label === label && one.wipe);
        // The last member cannot leave, and only the node's log says so.
        if (graceful && node.etcd?.members.size === 1) return (node.sequence(() => (node.stage = "resetting")), ACK);
        if (graceful) node.etcd?.remove(node);
        node.reboot("resetting", () => {
            if (partitions.length === 0) node.wipeSystemDisk();
            if (wipes("STATE")) node.identity = node.saved = undefined;
            if (wipes("EPHEMERAL")) node.data = node.etcd = undefined;
            if (!reboot) node.powerOff();
        });
        return ACK;
    },

    Kubeconfig({ active, site }) {
        const { kubernetesAuthority: ca, clusterName: name, endpoint: server } = active;
        const admin = certify(ca, { organization: "system:masters", purposes: ["client"], ...site.adminValidity });
        const text = stringify({
            apiVersion: "v1",
            kind: "Config",
            clusters: [{ name, cluster: { server, "certificate-authority-data": ca.crt } }],
            users: [{ name: "admin", user: { "client-certificate-data": admin.crt, "client-key-data": admin.key } }],
            contexts: [{ name: `admin@${name}`, context: { cluster: name, user: "admin" } }],
            "current-context": `admin@${name}`,
        });
        const archive = gzipSync(unfinishedTar("kubeconfig", text));
        return [archive.subarray(0, 100), archive.subarray(100)].map((bytes) => ({ bytes }));
    },

    HealthCheck: checkHealth,
};

/** With no padding and no end blocks, as Talos sends it. */
export function unfinishedTar(name: string, text: string | Buffer, mode = 0o600): Buffer {
    const header = Buffer.alloc(512);
    const octal = (value: number, digits: number) => value.toString(8).padStart(digits, "0");
    header.write(name);
    header.write(octal(mode, 7), 100);
    header.write(octal(Buffer.byteLength(text), 11), 124);
    header.write("        0", 148);
    const checksum = header.reduce((sum, byte) => sum + byte, 0);
    header.write(`${octal(checksum, 6)}\0`, 148);
    return Buffer.concat([header, Buffer.from(text)]);
}
