import { Mutex } from "async-mutex";
import { Keyed } from "../util/shared-read";
import { MINUTE, realClock, SECOND, type Clock } from "../util/time";
import { Roster } from "./roster";
import type { StackConfig, System } from "./system";

/** One client, with what is known of its server. */
export class Link<Client> {
    /** Whether the server has answered yet. */
    answered = false;
    /** Milliseconds that a preview has spent on looks that failed. */
    timeLost = 0;
    private opened: Client | undefined;

    constructor(
        private readonly system: System<Client>,
        private readonly settings: unknown,
    ) {}

    get secrets(): string[] {
        return this.system.secrets?.(this.settings).filter((secret) => secret !== undefined) ?? [];
    }

    /** A server that has answered is probably restarting. One that never has is probably at another address. */
    get patience(): number {
        return this.system.patience ?? (this.answered ? MINUTE : 10 * SECOND);
    }

    get client(): Client {
        return (this.opened ??= this.system.connect(this.settings));
    }

    close(): void {
        if (this.opened) this.system.close?.(this.opened);
    }
}

/** What all resources share during one run of the engine, which is the life of one provider process. */
export class Deployment {
    config: StackConfig = { get: () => undefined };
    readonly startedAt = Date.now();
    readonly locks = new Keyed(() => new Mutex());
    readonly roster = new Roster();
    /** Whether this run is a preview that is to say what it sees. */
    isPreview = false;
    /** The servers of which a preview has said that it could not look. */
    readonly unseen = new Set<object>();
    /** Each list of changes that a preview has printed, and for which resource. */
    readonly lists = new Map<string, string>();
    /** The operations under way. */
    readonly running = new Set<AbortController>();
    private readonly links = new Map<string, Link<unknown>>();
    private readonly shares = new Map<unknown, { close(): void }>();

    constructor(
        readonly print: (line: string) => void = console.log,
        readonly clock: Clock = realClock,
    ) {}

    link<Client>(system: System<Client>, inputs: object, config = this.config): Link<Client> {
        const settings = system.settings(inputs, config);
        const key = JSON.stringify([system.name, settings]);
        if (!this.links.has(key)) this.links.set(key, new Link(system, settings));
        return this.links.get(key) as Link<Client>;
    }

    shared<T extends { close(): void }>(make: (config: StackConfig) => T): T {
        if (!this.shares.has(make)) this.shares.set(make, make(this.config));
        return this.shares.get(make) as T;
    }

    /** Stops every operation and closes every client. */
    close(): void {
        for (const operation of this.running) operation.abort(new Error("the provider is shutting down"));
        for (const held of [...this.links.values(), ...this.shares.values()]) held.close();
    }
}
