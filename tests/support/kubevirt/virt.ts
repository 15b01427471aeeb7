/** Stands in for KubeVirt's controllers, the scheduler and the guests. */
import type { Access } from "./access";
import type { Cdi } from "./cdi";
import { Controller } from "./controller";
import { runningStatus } from "./guest";
import { expanded } from "./instancetypes";
import { planUpdate, withoutUnplugged, type Plan } from "./live-update";
import { condition, ownedBy, route } from "./objects";
import { hasTrait, IMAGES } from "./script";

const FINALIZER = "kubevirt.io/virtualMachineControllerFinalize";
/** KubeVirt keeps this in a ControllerRevision. */
const BOOTED_FROM = "lab.test/booted-from";
/** KubeVirt's is ten seconds or more. */
const BACK_OFF = 1500;

const strategyOf = ({ spec }) => spec.runStrategy ?? (spec.running ? "Always" : "Halted");
const isRunning = (instance) => instance?.status?.phase === "Running";
const bootOf = (instance) => JSON.parse(instance.metadata.annotations[BOOTED_FROM]);

export class Virt extends Controller {
    /** Container disks that cannot be pulled, and ones whose guest dies at once. Nothing is ever pulled. */
    readonly missingImages = new Set([IMAGES.missing]);
    readonly crashingImages = new Set([IMAGES.crashing]);
    /** The labels of the one node. */
    readonly nodeLabels: Record<string, string> = { "kubernetes.io/os": "linux" };
    /** VMs whose guests get only a link-local address. */
    readonly withoutLease = new Set<string>();
    /** VMs whose next instance is made like the last that failed, as from a cache that lags. */
    readonly lagging = new Set<string>();
    /** The names in each restart that was granted. */
    readonly restarts: string[] = [];
    /** When each VM's status last turned ready, by `performance.now`. */
    readonly readyAt = new Map<string, number>();
    private readonly ownVolumes = new Map<string, Set<string>>();
    /** By the VM's uid. */
    private readonly failures = new Map<string, { count: number; vm; until: number }>();

    constructor(
        server: Access,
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
        if (vm.status.stateChangeRequests) return [500, "stop/start already underway"];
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
        const tidied = withoutUnplugged(vm, instance);
        if (tidied) return server.call("PUT", vmAt, tidied);
        const isFilling = await this.makeOwnVolumes(vm);
        return instance ? this.attend(vm, instance, isFilling) : this.boot(vm);
    }

    private async boot(vm) {
        const { name, namespace, uid } = vm.metadata;
        const strategy = strategyOf(vm);
        const { observedGeneration, desiredGeneration, runStrategy, stateChangeRequests } = vm.status ?? {};
        const isFirstRun = strategy === "RerunOnFailure" && runStrategy !== strategy;
        const shouldRun =
            strategy !== "Halted" && (["Always", "Once"].includes(strategy) || isFirstRun || stateChangeRequests);
        const failure = shouldRun ? this.failures.get(uid) : undefined;
        const isHeldBack = performance.now() < failure?.until;
        const isProvisioning =
            shouldRun && (await this.obstacleOf(vm, vm.spec.template))?.printableStatus === "Provisioning";
        if (isHeldBack || isProvisioning) this.lookAgain(vm);
        // Neither generation moves without an instance.
        await this.setStatus(`${route("vm", name, namespace)}/status`, vm, {
            ...{ observedGeneration, desiredGeneration },
            runStrategy: shouldRun ? runStrategy : runStrategy && strategy,
            stateChangeRequests: shouldRun && stateChangeRequests ? [{ action: "Start" }] : undefined,
            printableStatus: isProvisioning ? "Provisioning" : isHeldBack ? "CrashLoopBackOff" : "Stopped",
            startFailure: failure && { consecutiveFailCount: failure.count },
            conditions: [condition("Ready", false, "VMINotExists", "VMI does not exist")],
        });
        if (!shouldRun || isHeldBack || isProvisioning) return;
        const known = failure && this.lagging.delete(name) ? failure.vm : vm;
        await this.server.call(
            "POST",
            route("vmi", "", namespace),
            instanceFor(known, await expanded(this.server, known)),
        );
    }

    private async attend(vm, instance, isFilling: boolean) {
        const { name, namespace, uid } = vm.metadata;
        const instanceAt = route("vmi", name, namespace);
        const obstacle = isRunning(instance) ? undefined : await this.obstacleOf(vm, instance);
        const crashes = instance.spec.volumes?.some(({ containerDisk }) =>
            this.crashingImages.has(containerDisk?.image),
        );
        const isToStop =
            strategyOf(vm) === "Halted" || vm.status?.stateChangeRequests?.[0].uid === instance.metadata.uid;
        if (isToStop || crashes || hasTrait(instance, "powered-off")) {
            // Whatever ends an instance that never ran, it counts as a failed start.
            if (!isRunning(instance) && strategyOf(vm) !== "Halted") {
                const count = (this.failures.get(uid)?.count ?? 0) + 1;
                this.failures.set(uid, { count, vm, until: performance.now() + BACK_OFF });
            }
            return this.server.call("DELETE", instanceAt);
        }
        if (obstacle || isFilling) this.lookAgain(vm);
        if (isRunning(instance)) this.failures.delete(uid);
        if (isRunning(instance) && !vm.status?.ready) this.readyAt.set(name, performance.now());

        // While one of its own volumes is being filled, KubeVirt does nothing else for a VM.
        const plan: Plan = isFilling
            ? {}
            : planUpdate((await expanded(this.server, vm)).spec.template.spec, bootOf(instance).spec, instance);
        if (plan.instance) return this.server.call("PUT", instanceAt, plan.instance);
        await this.setStatus(`${route("vm", name, namespace)}/status`, vm, statusOf(vm, instance, plan, obstacle));
        return this.setStatus(instanceAt, instance, this.nextInstanceStatus(instance, obstacle));
    }

    /** What the garbage collector does once a VM is gone. */
    private async collect(name: string, namespace: string) {
        for (const volume of this.ownVolumes.get(`${namespace}/${name}`) ?? [])
            await this.server.call("DELETE", route("dv", volume, namespace));
        this.ownVolumes.delete(`${namespace}/${name}`);
        return "gone";
    }

    /** Whether any of them is still being filled. */
    private async makeOwnVolumes(vm): Promise<boolean> {
        const { name, namespace } = vm.metadata;
        let isFilling = false;
        for (const { metadata, spec } of vm.spec.dataVolumeTemplates ?? []) {
            const volume = await this.server.call("GET", route("dv", metadata.name, namespace));
            isFilling ||= !["Succeeded", "PendingPopulation"].includes(volume?.status?.phase);
            if (volume) continue;
            await this.server.call("POST", route("dv", "", namespace), {
                apiVersion: "cdi.kubevirt.io/v1beta1",
                kind: "DataVolume",
                metadata: { ...metadata, ownerReferences: ownedBy(vm) },
                spec,
            });
            const key = `${namespace}/${name}`;
            this.ownVolumes.set(key, new Set(this.ownVolumes.get(key)).add(metadata.name));
        }
        return isFilling;
    }

    /** An instance keeps the spec that it was made with, whatever becomes of the VM's. */
    private async obstacleOf({ metadata: { namespace } }, instance) {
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
    private nextInstanceStatus(instance, obstacle) {
        if (!instance.status || obstacle) {
            const notReady = condition("Ready", false, "GuestNotRunning", "Guest VM is not reported as running");
            return { phase: "Scheduling", conditions: [notReady, obstacle?.condition].filter(Boolean) };
        }
        const others = isRunning(instance) ? instance.status.conditions.slice(1) : [];
        const conditions = [condition("Ready", !hasTrait(instance, "paused")), ...others];
        const status = runningStatus({ ...instance, status: { ...instance.status, nodeName: "node-1", conditions } });
        if (isRunning(instance) && !this.withoutLease.has(instance.metadata.name)) return status;
        const unleased = (card) => (card.name ? { ...card, ipAddresses: [card.ipAddress] } : card);
        return { ...status, interfaces: status.interfaces.map(unleased) };
    }
}

function instanceFor(vm, { spec: { template } }) {
    const { metadata = {}, spec } = template;
    const boot = JSON.stringify({ generation: vm.metadata.generation, template: vm.spec.template, spec });
    return {
        apiVersion: vm.apiVersion,
        kind: "VirtualMachineInstance",
        metadata: {
            name: vm.metadata.name,
            labels: metadata.labels,
            annotations: { ...metadata.annotations, [BOOTED_FROM]: boot },
            ownerReferences: ownedBy(vm),
        },
        spec: { ...spec, domain: { ...spec.domain, cpu: { sockets: 1, ...spec.domain.cpu } } },
    };
}

/** `ready` is left out when false. */
function statusOf(vm, instance, { restart, failure }: Plan, obstacle) {
    const { generation, template } = bootOf(instance);
    const isPaused = isRunning(instance) && hasTrait(instance, "paused");
    const ready = isRunning(instance) && !isPaused;
    return {
        created: true,
        ready: ready || undefined,
        runStrategy: strategyOf(vm),
        printableStatus: isPaused ? "Paused" : ready ? "Running" : (obstacle?.printableStatus ?? "Starting"),
        desiredGeneration: vm.metadata.generation,
        observedGeneration:
            JSON.stringify(template) === JSON.stringify(vm.spec.template) ? vm.metadata.generation : generation,
        conditions: [
            ...(instance.status?.conditions ?? []).map(({ type, status, reason, message }) => ({
                type,
                status,
                reason,
                message,
            })),
            ...(restart ? [condition("RestartRequired", true, undefined, restart)] : []),
            ...(failure ? [condition("Failure", true, "HotPlugMemoryError", failure)] : []),
        ],
    };
}
