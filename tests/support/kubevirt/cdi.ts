/** Stands in for CDI's controllers, and for the storage below them. */
import { randomUUID } from "node:crypto";
import { bytesIn } from "./admission";
import { Controller } from "./controller";
import { condition, ownedBy, route } from "./objects";

export const OVERHEAD = 0.06;
/** `late` binds for the first consumer, and `fixed` cannot grow. */
export const STORAGE_CLASSES = ["standard", "late", "fixed"];

const PROTECTION = "kubernetes.io/pvc-protection";

export class Cdi extends Controller {
    /** URLs that answer 404. Nothing is ever downloaded. */
    readonly missingUrls = new Set<string>();
    /** What has been uploaded, by the volume's uid. */
    readonly uploads = new Map<string, Buffer>();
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
        if (this.uploads.has(volume.metadata.uid)) return [409, ""];
        if (volume.status.phase !== "UploadReady") return [503, "the upload server is not ready"];
        if (image.length > bytesIn(sizeOf(volume)))
            return [400, "Saving stream failed: virtual image size is larger than the reported available storage"];
        this.uploads.set(volume.metadata.uid, image);
        this.enqueue(name, namespace);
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
        if (!claim) return server.call("POST", route("pvc", "", namespace), claimFor(volume));

        const bindsNow = volume.metadata.annotations?.["cdi.kubevirt.io/storage.bind.immediate.requested"];
        if (claim.spec.storageClassName === "late" && !bindsNow && !this.consumed.has(volume.metadata.uid)) {
            const conditions = [condition("Bound", false, "Pending", `PVC ${name} Pending`)];
            return this.setStatus(`${volumeAt}/status`, volume, {
                phase: "WaitForFirstConsumer",
                progress: "N/A",
                conditions,
            });
        }
        const { accessModes, resources } = claim.spec;
        await this.setStatus(`${claimAt}/status`, claim, { phase: "Bound", accessModes, capacity: resources.requests });
        return this.setStatus(`${volumeAt}/status`, volume, await this.nextStatus(volume));
    }

    private async nextStatus({ metadata, spec, status }) {
        const source = spec.source ?? {};
        const at = (phase: string, running, more = {}) => ({
            phase,
            progress: phase === "Succeeded" ? "100.0%" : "N/A",
            conditions: [condition("Bound", true, "Bound"), condition("Ready", phase === "Succeeded"), running],
            ...more,
        });
        const done = at("Succeeded", condition("Running", false, "Completed", "Import Complete"));
        const running = condition("Running", true, "Pod is running");
        if (status?.phase === "Succeeded" || status?.phase === "Failed") return status;
        if (source.upload) return this.uploads.has(metadata.uid) ? done : at("UploadReady", running);
        if (this.missingUrls.has(source.http?.url)) {
            const message =
                "Unable to connect to http data source: expected status code 200, got 404. Status: 404 Not Found";
            return at("ImportInProgress", condition("Running", false, "Error", message), { restartCount: 2 });
        }
        if (source.http?.url.includes("corrupt"))
            return at("Failed", condition("Running", false, "ImportFailed", "checksum mismatch"));
        if (source.pvc && !(await this.server.call("GET", route("pvc", source.pvc.name, source.pvc.namespace)))) {
            const missing = condition(
                "Bound",
                false,
                "CloneWithoutSource",
                `The source pvc ${source.pvc.name} doesn't exist`,
            );
            setTimeout(() => this.enqueue(metadata.name, metadata.namespace), 200).unref();
            return { phase: "CloneScheduled", conditions: [missing] };
        }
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
    const storage = isPadded ? `${Math.ceil((bytesIn(sizeOf(volume)) * (1 + OVERHEAD)) / 2 ** 20)}Mi` : sizeOf(volume);
    return {
        metadata: { name: volume.metadata.name, ownerReferences: ownedBy(volume) },
        spec: { accessModes, storageClassName, volumeMode, resources: { requests: { storage } } },
    };
}
