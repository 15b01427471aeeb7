/** What can be asked of one node. */
import { ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { MINUTE, SECOND } from "../../util/time";
import { stringsIn, valuesAt } from "../../util/values";
import { firstFileOf } from "./archive";
import type { CallOptions, Connection } from "./connection";
import type { MachineStatus } from "./machine-status";
import { decode, METHODS, type Member, type Method, type RawDisk, type Replies, type Service } from "./messages";
import { parseAnswer, Resources } from "./resources";
import { Status, unless } from "./status";

const APPLY_MODES = { reboot: 0, auto: 1, "no-reboot": 2, staged: 3, try: 4 };
const WIPE_SYSTEM_DISK_ONLY = 1;
/** The CRI instance of containerd, and its system namespace. */
const CONTAINERD = { driver: 1, namespace: 1 };
/** Where Talos runs the kubelet from, and where the kubelet runs pods from. */
const IMAGE_STORES = { system: 1, cri: 2 };
/** These calls download an image before they answer. */
const LONGEST_PULL = 30 * MINUTE;

/** What boards report whose maker did not set one. */
const PLACEHOLDER_UUID = /^([0-]*|[f-]*|03000200-0400-0500-0006-000700080009)$/i;

export type ApplyMode = keyof typeof APPLY_MODES;

export interface ClusterNodes {
    controlPlaneNodes: string[];
    workerNodes: string[];
}

const seconds = (milliseconds: number) => ({ seconds: Math.ceil(milliseconds / SECOND) });

export class NodeApi {
    hasAnswered = false;
    readonly resources = new Resources((method, request) => this.call(method, request));

    constructor(
        private readonly connection: Connection,
        private readonly via?: string,
    ) {}

    /** Another node, reached through the dialled one. Only a control plane forwards. */
    peer(host: string): NodeApi {
        return new NodeApi(this.connection, host);
    }

    async version(): Promise<string> {
        return (await this.system()).version;
    }

    async system(): Promise<{ version: string; platform: string | undefined }> {
        const [reply] = (await this.first(METHODS.version)).messages;
        return { version: required(reply?.version?.tag, "its version"), platform: reply?.platform?.name || undefined };
    }

    /** How the firmware started it. Nothing before Talos 1.5. */
    async firmware(): Promise<{ secureBoot: boolean; bootedWithUki: boolean } | undefined> {
        type Spec = { secureBoot?: string; bootedWithUKI?: string };
        const spec = await this.resources.spec<Spec>("runtime", "SecurityStates", "securitystate");
        return spec && { secureBoot: spec.secureBoot === "true", bootedWithUki: spec.bootedWithUKI === "true" };
    }

    async commandLine(): Promise<string> {
        return (await this.download(METHODS.readFile, { path: "/proc/cmdline" })).toString();
    }

    /** Why the install failed, which Talos tells from 1.14 on. */
    async installError(): Promise<string | undefined> {
        type Spec = { phase?: string; error?: string };
        const spec = await this.resources.spec<Spec>(
            "runtime",
            "UnattendedInstallStatuses.runtime",
            "unattended-install",
        );
        return spec?.phase === "failed" ? spec.error || "it gives no reason" : undefined;
    }

    async status(): Promise<MachineStatus> {
        type Spec = { stage: string; status?: { unmetConditions?: MachineStatus["unmet"] } };
        const spec = required(
            await this.resources.spec<Spec>("runtime", "MachineStatuses.runtime", "machine"),
            "its stage",
        );
        const unmet = spec.status?.unmetConditions;
        return { stage: spec.stage, unmet: Array.isArray(unmet) ? unmet : [] };
    }

    /** Drawn on the first boot from the disk, and kept until a reset. */
    async identity(): Promise<string | undefined> {
        return (await this.resources.spec<{ nodeId: string }>("cluster", "Identities.cluster", "local"))?.nodeId;
    }

    /** The machine's own UUID, which outlives a reset. Nothing where the firmware has none. */
    async hardwareId(): Promise<string | undefined> {
        const spec = await this.resources.spec<{ uuid?: string }>(
            "hardware",
            "SystemInformations.hardware",
            "systeminformation",
        );
        return PLACEHOLDER_UUID.test(spec?.uuid ?? "") ? undefined : spec?.uuid;
    }

    async bootId(): Promise<string> {
        return (await this.download(METHODS.readFile, { path: "/proc/sys/kernel/random/boot_id" })).toString().trim();
    }

    /** Nothing on an image that no factory made. */
    async schematic(): Promise<string | undefined> {
        return (await this.schematicInfo()).id;
    }

    /** With the kernel arguments that the schematic asks for, which an image holds from Talos 1.7 on. */
    async schematicInfo(): Promise<{ id: string | undefined; kernelArgs: string[] }> {
        type Extension = { metadata?: { name?: string; version?: string; extraInfo?: string } };
        const extensions = await this.resources.specs<Extension>("runtime", "ExtensionStatuses.runtime");
        const { version, extraInfo } =
            extensions.find(({ metadata }) => metadata?.name === "schematic")?.metadata ?? {};
        const text = extraInfo ? parseAnswer<unknown>(extraInfo) : undefined;
        return { id: version, kernelArgs: stringsIn(valuesAt(text, "customization.extraKernelArgs")) };
    }

    /** The config in use, or the one for the next boot. Before Talos 1.10 only the first can be read. */
    async config(which: "active" | "saved"): Promise<string | undefined> {
        const id = which === "active" ? "v1alpha1" : "persistent";
        const resource = await this.resources.get("config", "MachineConfigs.config", id);
        return resource && decode("ConfigSpec", resource.proto).yamlMarshalled.toString();
    }

    async service(id: string): Promise<Service | undefined> {
        return (await this.first(METHODS.services)).messages[0]?.services.find((service) => service.id === id);
    }

    async filesIn(path: string): Promise<string[]> {
        try {
            const entries = await this.call(METHODS.listFiles, { path });
            return entries.map(({ relativeName }) => relativeName).filter((name) => name !== ".");
        } catch (error) {
            if (messageOf(error).includes("no such file or directory")) return [];
            throw error;
        }
    }

    async etcdMembers(): Promise<Member[]> {
        return required((await this.first(METHODS.members)).messages[0], "the members of etcd").members;
    }

    /** In decimal, as in the list of members. */
    async etcdMemberId(): Promise<string> {
        const spec = await this.resources.spec<{ memberID: string }>("etcd", "EtcdMembers.etcd", "local");
        return BigInt(`0x${required(spec?.memberID, "its id in etcd")}`).toString();
    }

    async kubeconfig(): Promise<string> {
        return firstFileOf(await this.download(METHODS.kubeconfig));
    }

    async disks(): Promise<RawDisk[]> {
        return (await this.first(METHODS.disks)).messages.flatMap(({ disks }) => disks);
    }

    /** Talos's own checks of the whole cluster. `hear` gets each line of progress. Throws if time runs out. */
    checkHealth(nodes: ClusterNodes, timeout: number, hear: (line: string) => "enough" | undefined): Promise<void> {
        const request = { waitTimeout: seconds(timeout), clusterInfo: nodes };
        const options = { via: this.via, limit: timeout + 15 * SECOND };
        return this.connection.stream(METHODS.health, request, ({ message }) => hear(message), options);
    }

    /** etcd's database, piece by piece. */
    snapshotEtcd(take: (bytes: Buffer) => void): Promise<void> {
        const options = { via: this.via, limit: LONGEST_PULL };
        return this.connection.stream(METHODS.snapshot, {}, ({ bytes }) => void take(bytes), options);
    }

    async apply(config: string, mode: ApplyMode, options: { dryRun?: boolean; tryFor?: number } = {}) {
        const { dryRun, tryFor } = options;
        const tryModeTimeout = tryFor === undefined ? undefined : seconds(tryFor);
        const request = { data: Buffer.from(config), mode: APPLY_MODES[mode], dryRun, tryModeTimeout };
        const [reply] = await this.write(METHODS.apply, request);
        const { mode: chosen, warnings } = required(reply?.messages[0], "whether it took the config");
        return { reboots: chosen === APPLY_MODES.reboot, warnings };
    }

    /**
     * Whether the config needs a reboot. Throws what the node would refuse. It is asked as a trial, because a dry run in
     * any other mode cancels the rollback of a config that is being tried.
     */
    async needsReboot(config: string): Promise<boolean> {
        try {
            await this.apply(config, "try", { dryRun: true });
            return false;
        } catch (error) {
            if (messageOf(error).includes("can't be applied in immediate mode")) return true;
            throw error;
        }
    }

    async bootstrap(): Promise<void> {
        await this.write(METHODS.bootstrap).catch(unless(Status.ALREADY_EXISTS));
    }

    async leaveEtcd(): Promise<void> {
        await this.write(METHODS.leave);
    }

    async removeFromEtcd(memberId: string): Promise<void> {
        await this.write(METHODS.removeMember, { memberId });
    }

    /** Before Talos 1.5 an image is pulled only when it is needed. */
    async pullImage(store: keyof typeof IMAGE_STORES, reference: string): Promise<void> {
        const request = { namespace: IMAGE_STORES[store], reference };
        await this.write(METHODS.pullImage, request, LONGEST_PULL).catch(unless(Status.UNIMPLEMENTED));
    }

    async reboot(): Promise<void> {
        await this.write(METHODS.reboot);
    }

    /** Naming the partitions matters: with none, Talos wipes the whole disk and nothing is left to boot. */
    async reset({ graceful, reboot }: { graceful: boolean; reboot: boolean }): Promise<void> {
        const systemPartitionsToWipe = ["STATE", "EPHEMERAL"].map((label) => ({ label, wipe: true }));
        await this.write(METHODS.reset, {
            graceful,
            reboot,
            systemPartitionsToWipe,
            mode: WIPE_SYSTEM_DISK_ONLY,
        });
    }

    /** By the old call while a node has it, because that one drains the node and reboots it. */
    async upgrade(image: string, skipEtcdChecks: boolean): Promise<"reboots" | "awaits a reboot"> {
        // Without `preserve`, an older Talos leaves etcd and wipes the node's data.
        const request = { image, preserve: true, force: skipEtcdChecks };
        if (await this.write(METHODS.upgrade, request, LONGEST_PULL).catch(unless(Status.UNIMPLEMENTED)))
            return "reboots";

        const pulled = await this.write(METHODS.pull, { containerd: CONTAINERD, imageRef: image }, LONGEST_PULL);
        const source = { imageName: pulled.findLast(({ name }) => name)?.name ?? image };
        const replies = await this.write(METHODS.install, { containerd: CONTAINERD, source }, LONGEST_PULL);
        const exitCode = replies.findLast(({ progress }) => progress?.exitCode !== undefined)?.progress?.exitCode;
        if (required(exitCode, "how the installer ended") !== 0) {
            const lastWords = replies.findLast(({ progress }) => progress?.message)?.progress?.message?.trim();
            throw new ConfirmedError(`the installer ended with code ${exitCode}: ${lastWords ?? "it printed nothing"}`);
        }
        return "awaits a reboot";
    }

    private async call<Reply extends keyof Replies>(method: Method<Reply>, request = {}, options: CallOptions = {}) {
        const replies = await this.connection.call(method, request, { ...options, via: this.via });
        this.hasAnswered = true;
        return replies;
    }

    private write<Reply extends keyof Replies>(method: Method<Reply>, request = {}, limit = 2 * MINUTE) {
        return this.call(method, request, { isWrite: true, limit });
    }

    private async first<Reply extends keyof Replies>(method: Method<Reply>, request = {}): Promise<Replies[Reply]> {
        return required((await this.call(method, request))[0], "anything");
    }

    private async download(method: Method<"Data">, request = {}): Promise<Buffer> {
        return Buffer.concat((await this.call(method, request)).map(({ bytes }) => bytes));
    }
}

function required<T>(value: T | undefined, what: string): T {
    if (value === undefined) throw new PassingError(`the node has not yet reported ${what}`);
    return value;
}
