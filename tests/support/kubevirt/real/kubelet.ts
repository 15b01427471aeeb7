/** Fakes the kubelet. No container runs: each pod's status is what its kind of pod would come to. */
import { Controller } from "../controller";
import { route } from "../objects";
import { IMAGES, NOT_FOUND, UPLOADED, URLS } from "../script";

interface Outcome {
    phase: string;
    state: object;
    restartCount?: number;
}

const RUNNING: Outcome = { phase: "Running", state: { running: {} } };

const completed = (message: string): Outcome => ({
    phase: "Succeeded",
    state: { terminated: { exitCode: 0, reason: "Completed", message: JSON.stringify({ message }) } },
});

const crashing = (reason: string, message?: string): Outcome => ({
    phase: "Running",
    state: { terminated: { exitCode: 1, reason, message } },
    restartCount: 2,
});

const claimOf = ({ spec }) => spec.volumes?.find((one) => one.persistentVolumeClaim)?.persistentVolumeClaim.claimName;

export class Kubelet extends Controller {
    start(): void {
        void this.watch("pod", ({ metadata: { name, namespace } }) =>
            // A clone's two pods end together.
            name.endsWith("-source-pod")
                ? (this.enqueue(name, namespace), this.retryAll())
                : this.enqueue(name, namespace),
        );
        void this.watch("pvc", ({ metadata }) => metadata.annotations?.[UPLOADED] && this.retryAll());
    }

    protected async reconcile(name: string, namespace: string) {
        const at = route("pod", name, namespace);
        const pod = await this.server.call("GET", at);
        if (!pod) return "gone";
        if (!pod.spec.nodeName) return undefined;
        if (pod.metadata.deletionTimestamp) return this.server.call("DELETE", `${at}?gracePeriodSeconds=0`);
        if (["Succeeded", "Failed"].includes(pod.status.phase)) return "gone";

        const { phase, state, restartCount = 0 } = await this.outcomeOf(pod);
        if (pod.status.containerStatuses && pod.status.phase === phase) return undefined;
        const ready = "running" in state;
        const conditions = [
            ...(pod.status.conditions ?? []).filter(({ type }) => type !== "Ready"),
            { type: "Ready", status: ready ? "True" : "False" },
        ];
        const statusOf = ({ name, image }) => ({ name, image, imageID: "", ready, restartCount, state });
        // It has no address, or CDI would ask an importer for its progress.
        const status = { ...pod.status, phase, conditions, containerStatuses: pod.spec.containers.map(statusOf) };
        return this.server.call("PUT", `${at}/status`, { ...pod, status });
    }

    private async outcomeOf(pod): Promise<Outcome> {
        const { name, ownerReferences = [] } = pod.metadata;
        const mentions = (text: string) => JSON.stringify(pod.spec).includes(`"${text}"`);
        if (mentions(IMAGES.missing)) {
            const waiting = { reason: "ImagePullBackOff", message: `Back-off pulling image "${IMAGES.missing}"` };
            return { phase: "Pending", state: { waiting } };
        }
        if (name.startsWith("importer-")) {
            if (mentions(URLS.missing)) return crashing("Error", NOT_FOUND);
            return mentions(URLS.tooLarge) ? crashing("OOMKilled") : completed("Import Complete");
        }
        if (name.startsWith("cdi-upload-")) return this.outcomeOfReceiver(pod);
        if (name.endsWith("-source-pod") || name.startsWith("prep-")) return completed("Clone Complete");
        if (ownerReferences[0]?.kind === "Job")
            return mentions(IMAGES.crashing) ? { ...crashing("Error"), phase: "Failed" } : completed("Done");
        // KubeVirt's pod that only binds late volumes ends at once.
        return pod.metadata.annotations?.["kubevirt.io/ephemeral-provisioning"] ? completed("Bound") : RUNNING;
    }

    /** An upload server ends when the upload proxy, or the pod at a clone's source, has sent all. */
    private async outcomeOfReceiver(pod): Promise<Outcome> {
        const { namespace } = pod.metadata;
        const { metadata } = await this.server.call("GET", route("pvc", claimOf(pod), namespace));
        const owner = metadata.ownerReferences?.find(({ kind }) => kind === "PersistentVolumeClaim");
        const target = owner ? (await this.server.call("GET", route("pvc", owner.name, namespace))).metadata : metadata;
        if (target.annotations?.[UPLOADED]) return completed("Upload Complete");
        const senders = await this.server.call(
            "GET",
            `${route("pod", "", "")}?fieldSelector=metadata.name=${metadata.uid}-source-pod`,
        );
        return senders.items[0]?.status.phase === "Succeeded" ? completed("Clone Complete") : RUNNING;
    }
}
