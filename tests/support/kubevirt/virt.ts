/** Stands in for KubeVirt's controllers, the scheduler and the guests. */
import { isDeepStrictEqual } from "node:util";
import type { ApiServer } from "./api-server";
import type { Cdi } from "./cdi";
import { Controller } from "./controller";
import { condition, ownedBy, route } from "./objects";

const FINALIZER = "kubevirt.io/virtualMachineControllerFinalize";
const GENERATION = "kubevirt.io/vm-generation";

const strategyOf = ({ spec }) => spec.runStrategy ?? (spec.running ? "Always" : "Halted");

/** The part of a spec that a running guest cannot take up. */
function needingRestart({ nodeSelector: _a, affinity: _b, tolerations: _c, domain, ...spec }) {
    return {
        ...spec,
        domain: { ...domain, cpu: { ...domain.cpu, sockets: 0 }, memory: { ...domain.memory, guest: 0 } },
    };
}

export class Virt extends Controller {
    /** Container disks that cannot be pulled, and ones whose guest dies at once. Nothing is ever pulled. */
    readonly missingImages = new Set<string>();
    readonly crashingImages = new Set<string>();
    /** The labels of the one node. */
    readonly nodeLabels: Record<string, string> = { "kubernetes.io/os": "linux" };
    /** VMs whose guests get only a link-local address. */
    readonly withoutLease = new Set<string>();
    /** VMs whose guests have shut themselves down. */
    readonly shutDown = new Set<string>();
    /** The names in each restart that was granted. */
    readonly restarts: string[] = [];
    /** When each VM's status last turned ready, by `performance.now`. */
    readonly readyAt = new Map<string, number>();
    private readonly ownVolumes = new Map<string, Set<string>>();
    private leases = 0;

    constructor(
        server: ApiServer,
        private readonly cdi: Cdi,
    ) {
        super(server);
    }

    start(): void {
        void this.watch("vm");
        void this.watch("vmi");
    }

    /** The `restart` subresource's status and message. */
    async restart(name: string, namespace: string): Promise<[number, string]> {
        const vm = await this.server.call("GET", route("vm", name, namespace));
        const instance = await this.server.call("GET", route("vmi", name, namespace));
        if (!instance || ["Halted", "Once"].includes(strategyOf(vm))) return [409, "VM is not running"];
        if (vm.status.stateChangeRequests) return [409, "stop/start already underway"];
        const stateChangeRequests = [{ action: "Stop", uid: instance.metadata.uid }, { action: "Start" }];
        await this.server.call("PATCH", `${route("vm", name, namespace)}/status`, { status: { stateChangeRequests } });
        this.restarts.push(name);
        return [202, ""];
    }

    protected async reconcile(name: string, namespace: string) {
        const { server } = this;
        const [vmAt, instanceAt] = [route("vm", name, namespace), route("vmi", name, namespace)];
        const [vm, instance] = await Promise.all([server.call("GET", vmAt), server.call("GET", instanceAt)]);
        if (!vm) return this.collect(name, namespace);
        const { deletionTimestamp, finalizers = [], annotations } = vm.metadata;
        const withMetadata = (changes) => server.call("PUT", vmAt, { ...vm, metadata: { ...vm.metadata, ...changes } });
        if (deletionTimestamp) {
            if (instance) return server.call("DELETE", instanceAt);
            return (
                finalizers.includes(FINALIZER) &&
                withMetadata({ finalizers: finalizers.filter((one) => one !== FINALIZER) })
            );
        }
        if (!finalizers.includes(FINALIZER)) {
            const observed = {
                "kubevirt.io/latest-observed-api-version": "v1",
                "kubevirt.io/storage-observed-api-version": "v1",
            };
            return withMetadata({
                finalizers: [...finalizers, FINALIZER],
                annotations: { ...annotations, ...observed },
            });
        }

        const strategy = strategyOf(vm);
        const requests = vm.status?.stateChangeRequests;
        const mustStop =
            strategy === "Halted" || this.shutDown.has(name) || requests?.[0].uid === instance?.metadata.uid;
        const shouldRun =
            (["Always", "RerunOnFailure", "Once"].includes(strategy) || requests) && !this.shutDown.has(name);
        const obstacle = await this.obstacleOf(vm, instance ?? (shouldRun && vm.spec.template));
        if (obstacle) setTimeout(() => this.enqueue(name, namespace), 100).unref();
        if (instance && mustStop) return server.call("DELETE", instanceAt);
        const mayStart = shouldRun && !["Provisioning", "CrashLoopBackOff"].includes(obstacle?.printableStatus);
        if (instance?.status?.phase === "Running" && !vm.status?.ready) this.readyAt.set(name, performance.now());
        await this.setStatus(`${vmAt}/status`, vm, statusOf(vm, instance, obstacle));
        if (!instance) return mayStart && server.call("POST", route("vmi", "", namespace), instanceFor(vm));

        return this.setStatus(instanceAt, instance, this.nextInstanceStatus(instance, obstacle));
    }

    /** What the garbage collector does once a VM is gone. */
    private async collect(name: string, namespace: string) {
        for (const volume of this.ownVolumes.get(`${namespace}/${name}`) ?? [])
            await this.server.call("DELETE", route("dv", volume, namespace));
        this.ownVolumes.delete(`${namespace}/${name}`);
        return "gone";
    }

    /** An instance keeps the spec that it was made with, whatever becomes of the VM's. */
    private async obstacleOf(vm, instance) {
        const { name, namespace } = vm.metadata;
        for (const template of vm.spec.dataVolumeTemplates ?? []) {
            if (await this.server.call("GET", route("dv", template.metadata.name, namespace))) continue;
            const metadata = { ...template.metadata, ownerReferences: ownedBy(vm) };
            await this.server.call("POST", route("dv", "", namespace), {
                apiVersion: "cdi.kubevirt.io/v1beta1",
                kind: "DataVolume",
                metadata,
                spec: template.spec,
            });
            const key = `${namespace}/${name}`;
            this.ownVolumes.set(key, new Set(this.ownVolumes.get(key)).add(metadata.name));
        }
        if (!instance) return undefined;
        const { volumes = [], nodeSelector = {} } = instance.spec;
        const unschedulable = (printableStatus, message) => ({
            printableStatus,
            condition: condition("PodScheduled", false, "Unschedulable", message),
        });
        for (const { dataVolume, persistentVolumeClaim, containerDisk } of volumes) {
            const volume = dataVolume && (await this.server.call("GET", route("dv", dataVolume.name, namespace)));
            if (volume) this.cdi.consume(volume);
            if (volume && volume.status?.phase !== "Succeeded") return { printableStatus: "Provisioning" };
            const claim = dataVolume?.name ?? persistentVolumeClaim?.claimName;
            if (claim && !(await this.server.call("GET", route("pvc", claim, namespace)))) {
                return unschedulable(
                    "ErrorPvcNotFound",
                    `PVC ${namespace}/${claim} does not exist, waiting for it to appear`,
                );
            }
            if (this.crashingImages.has(containerDisk?.image)) return { printableStatus: "CrashLoopBackOff" };
            if (this.missingImages.has(containerDisk?.image)) {
                const message = `Back-off pulling image "${containerDisk.image}"`;
                return {
                    printableStatus: "ImagePullBackOff",
                    condition: condition("Synchronized", false, "ImagePullBackOff", message),
                };
            }
        }
        if (Object.keys(nodeSelector).every((label) => this.nodeLabels[label] === nodeSelector[label]))
            return undefined;
        return unschedulable(
            "ErrorUnschedulable",
            "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.",
        );
    }

    /** Addresses come after readiness, the link-local one first. */
    private nextInstanceStatus({ metadata, spec, status }, obstacle) {
        if (!status || (obstacle && status.phase !== "Running")) {
            const notReady = condition("Ready", false, "GuestNotRunning", "Guest VM is not reported as running");
            return { phase: "Scheduling", conditions: [notReady, obstacle?.condition].filter(Boolean) };
        }
        const cards = spec.domain.devices.interfaces ?? [{ name: "default" }];
        const withAddresses = (addresses: () => string[]) => ({
            phase: "Running",
            nodeName: "node-1",
            conditions: [condition("Ready", true)],
            interfaces: [
                { interfaceName: "docker0", ipAddress: "172.17.0.1", infoSource: "guest-agent" },
                ...cards.map(({ name }) => ((all) => ({ name, ipAddress: all[0], ipAddresses: all }))(addresses())),
            ],
        });
        if (status.phase !== "Running") return withAddresses(() => ["fe80::1"]);
        if (status.interfaces[1]?.ipAddresses.length > 1 || this.withoutLease.has(metadata.name)) return status;
        return withAddresses(() => ["fe80::1", `198.51.100.${1 + (this.leases++ % 250)}`]);
    }
}

function instanceFor(vm) {
    const { metadata = {}, spec } = vm.spec.template;
    return {
        apiVersion: vm.apiVersion,
        kind: "VirtualMachineInstance",
        metadata: {
            name: vm.metadata.name,
            labels: metadata.labels,
            annotations: { [GENERATION]: String(vm.metadata.generation) },
            ownerReferences: ownedBy(vm),
        },
        spec,
    };
}

/** Neither generation moves without an instance, and `ready` is left out when false. */
function statusOf(vm, instance, obstacle) {
    const { observedGeneration, desiredGeneration, stateChangeRequests } = vm.status ?? {};
    if (!instance) {
        return {
            observedGeneration,
            desiredGeneration,
            stateChangeRequests: stateChangeRequests && strategyOf(vm) !== "Halted" ? [{ action: "Start" }] : undefined,
            printableStatus: obstacle?.printableStatus ?? "Stopped",
            startFailure: obstacle?.printableStatus === "CrashLoopBackOff" ? { consecutiveFailCount: 3 } : undefined,
            conditions: [condition("Ready", false, "VMINotExists", "VMI does not exist")],
        };
    }
    const wanted = vm.spec.template.spec;
    const ready = instance.status?.phase === "Running";
    const isOutdated = !isDeepStrictEqual(needingRestart(wanted), needingRestart(instance.spec));
    const restart = condition(
        "RestartRequired",
        true,
        undefined,
        "a non-live-updatable field was changed in the template spec",
    );
    return {
        created: true,
        ready: ready || undefined,
        printableStatus: ready ? "Running" : (obstacle?.printableStatus ?? "Starting"),
        desiredGeneration: vm.metadata.generation,
        observedGeneration: isDeepStrictEqual(wanted, instance.spec)
            ? vm.metadata.generation
            : Number(instance.metadata.annotations[GENERATION]),
        conditions: [...(instance.status?.conditions ?? []), ...(isOutdated ? [restart] : [])],
    };
}
