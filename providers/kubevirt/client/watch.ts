/**
 * Which version each object of one kind and namespace is at, by one watch that all waits share.
 *
 * It holds no object and proves nothing. It only tells a wait that what it has read is still current, and wakes it when
 * that ends. While it is starting, broken or forbidden, waits read for themselves.
 */
import { SECOND } from "../../util/time";
import { isRefusal } from "./refusal";
import type { Session } from "./session";

interface Versioned {
    metadata: { name: string; resourceVersion: string };
}

interface Change {
    type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
    object: Versioned;
}

export const metadataOnly = (as: "PartialObjectMetadata" | "PartialObjectMetadataList") =>
    `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;

/** The server ends each watch after this long, so a longer silence means a dead connection. */
const TERM = 30 * SECOND;
const LONGEST_SILENCE = TERM + 10 * SECOND;
const SHORTEST_REST = SECOND;

export class Watch {
    private versions = new Map<string, string>();
    private readonly sleepers = new Map<string, Map<object, () => void>>();
    private isCurrent = false;
    private isRunning = false;
    private isWanted = false;
    private notBefore = 0;
    private rest = SHORTEST_REST;

    constructor(
        private readonly session: Session,
        private readonly collection: string,
    ) {}

    /** Whether the object is still at this version, or still absent. `waiter` is woken at its next change. */
    vouchesFor(name: string, version: string | undefined, waiter: { wake(): void }): boolean {
        this.isWanted = true;
        if (!this.isRunning && performance.now() >= this.notBefore) void this.run();
        const sleepers = this.sleepers.get(name) ?? new Map<object, () => void>();
        this.sleepers.set(
            name,
            sleepers.set(waiter, () => waiter.wake()),
        );
        return this.isCurrent && this.versions.get(name) === version;
    }

    private async run(): Promise<void> {
        this.isRunning = true;
        try {
            let from: string | undefined = await this.list();
            while (from !== undefined && this.isWanted) from = await this.follow(from);
        } catch (error) {
            if (isRefusal(error, 403, 405)) this.rest = Infinity;
        }
        this.notBefore = performance.now() + this.rest;
        this.rest = Math.min(TERM, this.rest * 2);
        this.isRunning = this.isCurrent = false;
        this.versions.clear();
        this.sleepers.clear();
    }

    private async list(): Promise<string> {
        const request = { accept: metadataOnly("PartialObjectMetadataList") };
        const list = await this.session.call<Versioned & { items: Versioned[] | null }>(
            "GET",
            this.collection,
            request,
        );
        this.versions = new Map(list.items?.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
        return list.metadata.resourceVersion;
    }

    /** One term. Gives the version to go on from, or nothing if the watch has expired or was cut short. */
    private async follow(from: string): Promise<string | undefined> {
        const startedAt = performance.now();
        const changes = await this.session.stream<Change>(this.collection, LONGEST_SILENCE, {
            accept: metadataOnly("PartialObjectMetadata"),
            query: {
                watch: "true",
                allowWatchBookmarks: "true",
                resourceVersion: from,
                timeoutSeconds: String(TERM / SECOND),
            },
        });
        [this.isCurrent, this.isWanted] = [true, false];
        let reached = from;
        for await (const { type, object } of changes) {
            if (type === "ERROR") return undefined;
            reached = object.metadata.resourceVersion;
            if (type !== "BOOKMARK") this.note(object.metadata.name, type === "DELETED" ? undefined : reached);
        }
        if (performance.now() - startedAt < SHORTEST_REST) return undefined;
        this.rest = SHORTEST_REST;
        return reached;
    }

    private note(name: string, version: string | undefined): void {
        if (version === undefined) this.versions.delete(name);
        else this.versions.set(name, version);
        this.sleepers.get(name)?.forEach((wake) => wake());
        this.sleepers.delete(name);
    }
}
