/** Fakes virt-handler, and the guests below it. A hot-plug takes effect without the migration that would carry it. */
import { isDeepStrictEqual } from "node:util";
import { Controller } from "../controller";
import { runningStatus } from "../guest";
import { route } from "../objects";
import { hasTrait, IMAGES } from "../script";

/** The webhook lets only KubeVirt's own accounts write an instance's status. */
const AS_HANDLER = { "impersonate-user": "system:serviceaccount:kubevirt:kubevirt-handler" };

export class Handler extends Controller {
    start(): void {
        void this.watch("vmi");
    }

    protected async reconcile(name: string, namespace: string) {
        const at = route("vmi", name, namespace);
        const instance = await this.server.call("GET", at);
        if (!instance) return "gone";
        if (!["Scheduled", "Running"].includes(instance.status?.phase)) return undefined;
        const status = JSON.parse(JSON.stringify(nextStatus(instance)));
        if (isDeepStrictEqual(status, instance.status)) return undefined;
        // An instance that ends with no record of having run counts as a failed start.
        if (status.phase !== instance.status.phase)
            status.phaseTransitionTimestamps.push({ phase: status.phase, phaseTransitionTimestamp: new Date() });
        return this.server.call("PUT", at, { ...instance, status }, AS_HANDLER);
    }
}

function nextStatus(instance) {
    const { metadata, spec, status } = instance;
    if (metadata.deletionTimestamp || hasTrait(instance, "powered-off")) return { ...status, phase: "Succeeded" };
    if (spec.volumes?.some(({ containerDisk }) => containerDisk?.image === IMAGES.crashing))
        return { ...status, phase: "Failed" };
    return runningStatus(instance);
}
