/** A control plane's static pods: what Talos wants, and what it last heard of them from the kubelet. */
import { isDeepStrictEqual } from "node:util";
import type { SimulatedNode } from "./node";

/** Times are in whole seconds, so each event takes one. */
let clock = Date.UTC(2026, 0) / 1000;

export class StaticPods {
    readonly wanted = new Map<string, { settings; updated: number }>();
    readonly reported = new Map<string, object>();

    constructor(private readonly node: SimulatedNode) {}

    get areReady(): boolean {
        return [...this.reported.values()].every((container) => container["ready"]);
    }

    clear(): void {
        this.wanted.clear();
        this.reported.clear();
    }

    /** Due after any change. The kubelet and Talos each find out at their next poll. */
    reconcile(): void {
        const { node } = this;
        if (!node.etcd?.runsOn(node)) return;
        for (const [name, settings] of Object.entries(node.active.pods)) {
            if (isDeepStrictEqual(this.wanted.get(name)?.settings, settings)) continue;
            this.wanted.set(name, { settings, updated: ++clock });
            node.later(() => this.start(name), node.site.pollDelay);
        }
    }

    private start(name: string): void {
        const { image, extraArgs = {} } = this.wanted.get(name).settings;
        const ready = !("no-such-flag" in extraArgs) && !image.endsWith(`:${this.node.brokenKubernetes}`);
        const startedAt = new Date(++clock * 1000).toISOString();
        const state = ready ? { running: { startedAt } } : { waiting: { reason: "CrashLoopBackOff" } };
        this.reported.set(name, { image, ready, state });
        this.node.site.events.push(`${this.node.hostname} runs ${image.split("/").at(-1)}`);
    }
}
