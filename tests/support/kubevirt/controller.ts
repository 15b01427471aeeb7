/** The frame of a controller: watches that name objects, and one reconciliation at a time for each. */
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { atEnd } from "../cleanup";
import type { Access } from "./access";
import { route, type Short } from "./objects";

export abstract class Controller {
    /** Milliseconds before it reacts to a change. Until then a status speaks of the past. */
    lag = 0;
    /** It leaves objects of these names alone until `release`. */
    private readonly held = new Set<string>();
    /** The objects that exist, and whether each is to be looked at again. */
    private readonly known = new Set<string>();
    private readonly busy = new Map<string, boolean>();
    private stopped = false;

    constructor(protected readonly server: Access) {
        atEnd(() => (this.stopped = true));
    }

    protected abstract reconcile(name: string, namespace: string): Promise<unknown>;

    hold(name: string): void {
        this.held.add(name);
    }

    release(name: string): void {
        this.held.delete(name);
        this.retryAll();
    }

    /** For when the world outside the cluster has changed. */
    retryAll(): void {
        this.known.forEach((key) => void this.visit(key));
    }

    /** Calls `onEvent` with each object of a kind, then with each change, also across restarts of the server. */
    protected async watch(
        kind: Short,
        onEvent = (object) => this.enqueue(object.metadata.name, object.metadata.namespace),
    ) {
        for (; !this.stopped; await sleep(200)) {
            try {
                const events = await this.server.open("GET", `${route(kind, "", "")}?watch=true&resourceVersion=0`);
                for await (const line of createInterface(events)) {
                    const { object } = JSON.parse(line);
                    if (object.metadata?.name) onEvent(object);
                }
                if (kind === "vm" || kind === "dv") this.retryAll();
            } catch {
                // The server is restarting.
            }
        }
    }

    protected enqueue(name: string, namespace: string): void {
        void this.visit(`${namespace}/${name}`);
    }

    /** For what no watch tells of. */
    protected lookAgain({ metadata: { name, namespace } }): void {
        setTimeout(() => this.enqueue(name, namespace), 100).unref();
    }

    private async visit(key: string): Promise<void> {
        const [namespace, name] = key.split("/");
        const wasBusy = this.busy.has(key);
        this.known.add(key);
        this.busy.set(key, true);
        if (wasBusy) return;
        while (this.busy.get(key) && !this.stopped) {
            await sleep(this.lag);
            this.busy.set(key, false);
            if (this.held.has(name)) break;
            try {
                if ((await this.reconcile(name, namespace)) === "gone") this.known.delete(key);
            } catch (error) {
                if (process.env.PULUMI_CONFIRMED_DEBUG) console.log(`stand-in, ${key}: ${error.message}`);
                this.busy.set(key, true);
                await sleep(/ 409 /.test(error.message) ? 0 : 100);
            }
        }
        this.busy.delete(key);
    }

    /** Writes a status that differs, unless the object has changed since it was read. */
    protected async setStatus(at: string, object, status: object): Promise<void> {
        if (isDeepStrictEqual(object.status, JSON.parse(JSON.stringify(status)))) return;
        await this.server.call("PUT", at, { ...object, status });
    }
}
