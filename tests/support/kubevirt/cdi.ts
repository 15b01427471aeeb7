/** Stands in for CDI's controllers, and for the storage below them. */
import { randomUUID } from "node:crypto";
import { bytesIn } from "./admission";
import { Controller } from "./controller";
import { condition, ownedBy, route } from "./objects";
import { digestOf, NOT_FOUND, STORAGE_CLASSES, UPLOADED, URLS } from "./script";

export const OVERHEAD = 0.06;

const BIND_NOW = "cdi.kubevirt.io/storage.bind.immediate.requested";
const PROTECTION = "kubernetes.io/pvc-protection";

export class Cdi extends Controller {
    /** URLs that answer 404. Nothing is ever downloaded. */
    readonly missingUrls = new Set([URLS.missing]);
    private readonly tokens = new Map<string, string[]>();
    private readonly consumed = new Set<string>();

    start(): void {
        void this.watch("dv");
        void this.watch("pvc");
    }

    /** A pod wants the volume. */
    consume({ metadata: { uid, name, namespace } }): void {
        if (this.consumed.has(uid)) return;
        this.consumed.add(uid);
        this.enqueue(name, namespace);
    }

    issueToken(name: string, namespace: string): string {
        const token = `upload-token-${randomUUID()}`;
        this.tokens.set(token, [name, namespace]);
        return token;
    }

    /** The upload proxy's status and text. */
    async receive(token: string, image: Buffer): Promise<[number, string]> {
        if (!this.tokens.has(token)) return [401, ""];
        const [name, namespace] = this.tokens.get(token);
        const volume = await this.server.call("GET", route("dv", name, namespace));
        const claimAt = route("pvc", name, namespace);
        if ((await this.server.call("GET", claimAt)).metadata.annotations?.[UPLOADED]) return [409, ""];
        if (volume.status.phase !== "UploadReady") return [503, "the upload server is not ready"];
        if (image.length > bytesIn(sizeOf(volume)))
            return [400, "Saving stream failed: virtual image size is larger than the reported available storage"];
        await this.server.call("PATCH", claimAt, { metadata: { annotations: { [UPLOADED]: digestOf(image) } } });
        return [200, ""];
    }

    protected async reconcile(name: string, namespace: string) {
        const { server } = this;
        const [volumeAt, claimAt] = [route("dv", name, namespace), route("pvc", name, namespace)];
        const [volume, claim] = await Promise.all([server.call("GET", volumeAt), server.call("GET", claimAt)]);
        if (claim?.metadata.deletionTimestamp) {
            const finalizers = claim.metadata.finalizers.filter((one) => one !== PROTECTION);
            return server.call("PUT", claimAt, { ...claim, metadata: { ...claim.metadata, finalizers } });
        }
        const owner = claim?.metadata.ownerReferences?.[0];
        if (owner?.kind === "DataVolume" && owner.uid !== volume?.metadata.uid) return server.call("DELETE", claimAt);
        if (!volume) return "gone";
        const report = (status: object) => this.setStatus(`${volumeAt}/status`, volume, status);
        if (!claim) {
            const obstacle = await this.obstacleOf(volume);
            if (!obstacle) return server.call("POST", route("pvc", "", namespace), claimFor(volume));
            this.lookAgain(volume);
            return report(obstacle);
        }
        const bindsNow = BIND_NOW in (claim.metadata.annotations ?? {}) || this.consumed.has(volume.metadata.uid);
        if (claim.spec.storageClassName === "late" && !bindsNow) {
            const conditions = [condition("Bound", false, "Pending", `PVC ${name} Pending`)];
            return report({ phase: "PendingPopulation", progress: "N/A", conditions });
        }
        const { accessModes, resources } = claim.spec;
        await this.setStatus(`${claimAt}/status`, claim, { phase: "Bound", accessModes, capacity: resources.requests });
        return report(this.nextStatus(volume, claim));
    }

    /** The status of a volume for which no claim is made yet. */
    private async obstacleOf(volume) {
        const { source: { pvc } = {} as { pvc? }, storage } = volume.spec;
        const unbound = (reason: string, message: string) => ({
            conditions: [condition("Bound", false, reason, message)],
        });
        if (!STORAGE_CLASSES.includes(storage?.storageClassName ?? "standard") && !storage.accessModes)
            return unbound(
                "ErrClaimNotValid",
                "DataVolume.storage spec is missing accessMode and no storageClass to choose profile",
            );
        if (!pvc) return undefined;
        if (!(await this.server.call("GET", route("pvc", pvc.name, pvc.namespace))))
            return unbound("CloneWithoutSource", `The source pvc ${pvc.name} doesn't exist`);
        const origin = await this.server.call("GET", route("dv", pvc.name, pvc.namespace));
        const isAwaited = (origin && origin.status?.phase !== "Succeeded") || (await this.warnIfInUse(volume));
        return isAwaited ? { phase: "CloneScheduled", progress: "N/A" } : undefined;
    }

    /** Only an event tells of it. */
    private async warnIfInUse({ metadata: { name, namespace, uid }, spec }): Promise<boolean> {
        const source = spec.source.pvc;
        const { items } = await this.server.call("GET", route("vmi", "", source.namespace));
        const user = items.find(({ spec }) => spec.volumes?.some(({ dataVolume }) => dataVolume?.name === source.name));
        if (user && !(await this.server.call("GET", route("event", uid, namespace)))) {
            await this.server.call("POST", route("event", "", namespace), {
                metadata: { name: uid },
                involvedObject: { kind: "DataVolume", name, namespace, uid },
                type: "Warning",
                reason: "CloneSourceInUse",
                message: `pod ${source.namespace}/virt-launcher-${user.metadata.name} using PersistentVolumeClaim ${source.name}`,
            });
        }
        return !!user;
    }

    private nextStatus({ spec, status }, claim) {
        const source = spec.source ?? {};
        const at = (phase: string, running, more = {}) => ({
            phase,
            progress: phase === "Succeeded" ? "100.0%" : "N/A",
            conditions: [condition("Bound", true, "Bound"), condition("Ready", phase === "Succeeded"), running],
            ...more,
        });
        const done = at("Succeeded", condition("Running", false, "Completed", "Import Complete"));
        const running = condition("Running", true, "Pod is running");
        const crashing = (reason: string, message?: string) =>
            at("ImportInProgress", condition("Running", false, reason, message), { restartCount: 2 });
        if (status?.phase === "Succeeded" || status?.phase === "Failed") return status;
        if (claim.spec.storageClassName === "remote")
            return at(
                "ImportScheduled",
                condition("Running", false, "Unschedulable", "Importer pod cannot be scheduled"),
            );
        if (source.upload) return claim.metadata.annotations?.[UPLOADED] ? done : at("UploadReady", running);
        if (this.missingUrls.has(source.http?.url)) return crashing("Error", NOT_FOUND);
        if (source.http?.url === URLS.tooLarge) return crashing("OOMKilled");
        if (source.http?.url.includes("corrupt"))
            return at("Failed", condition("Running", false, "ImportFailed", "checksum mismatch"));
        const inProgress = source.pvc ? "CloneInProgress" : "ImportInProgress";
        return status?.phase === inProgress ? done : at(inProgress, running, { progress: "42.00%" });
    }
}

const sizeOf = ({ spec }) => (spec.storage ?? spec.pvc).resources?.requests?.storage ?? "1Gi";

function claimFor(volume) {
    const {
        accessModes = ["ReadWriteOnce"],
        storageClassName = "standard",
        volumeMode = "Filesystem",
    } = volume.spec.storage ?? volume.spec.pvc;
    const isPadded = volume.spec.storage && volumeMode === "Filesystem";
    const storage = isPadded ? String(Math.ceil(bytesIn(sizeOf(volume)) * (1 + OVERHEAD))) : sizeOf(volume);
    return {
        metadata: {
            name: volume.metadata.name,
            annotations: volume.metadata.annotations,
            ownerReferences: ownedBy(volume),
        },
        spec: { accessModes, storageClassName, volumeMode, resources: { requests: { storage } } },
    };
}
