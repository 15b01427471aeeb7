import { setTimeout as sleep } from "node:timers/promises";

export const FAULTS = ["drop request", "drop reply", "stale read", "stall", "passing error", "kill"] as const;
export type Fault = (typeof FAULTS)[number];

/** One request on its way, in the terms of its protocol. */
export interface Exchange<Reply> {
    /** For reports: "StorageVolDelete". */
    name: string;
    /** For a read, what is the same whenever the same thing is asked. Nothing for a write. */
    readKey?: string;
    /** Gives the request to the server. */
    send(): Promise<Reply>;
    /** Drops the client's connection. */
    cut(): void;
    /** The server's way of saying "not now". */
    passingError(): Reply;
}

const STALL = 250;

/** These cannot be served stale, and yet change no object. */
const HARMLESS = /^Admin\.Login|^(host\.open|pools\.refresh|(end of )?volumes\.download)$/;

/** What stands between provider and server. Each system's proxy or simulator passes every request through `carry`. */
export class Wire {
    /** The requests since `arm`. Only a read that repeats an earlier one can be served stale. */
    requests: { name: string; isRead: boolean; isRepeat: boolean }[] = [];
    /** Whether the armed fault has happened. */
    struck = false;
    private armed: { at: number | string; fault: Fault; onKill(): void } | undefined;
    private dead = false;
    /** The last reply to each read. */
    private replies = new Map<string, unknown>();
    private readonly underWay = new Set<Promise<unknown>>();

    /** Starts counting requests anew, and plans a fault for the one at this index, or the first of this name. */
    arm(plan?: { at: number | string; fault: Fault; onKill(): void }): void {
        this.requests = [];
        this.replies = new Map();
        this.armed = plan;
        this.struck = this.dead = false;
    }

    /** The names of the requests since `arm` that change an object. */
    get writes(): string[] {
        return this.requests.filter(({ isRead, name }) => !isRead && !HARMLESS.test(name)).map(({ name }) => name);
    }

    /** Resolves once the server has answered all that it was given. */
    async drained(): Promise<void> {
        await Promise.allSettled(this.underWay);
    }

    /** The reply for the client; nothing once its connection has been cut. */
    async carry<Reply>(exchange: Exchange<Reply>): Promise<Reply | undefined> {
        const { name, readKey } = exchange;
        if (this.dead) return void exchange.cut();
        const index =
            this.requests.push({ name, isRead: readKey !== undefined, isRepeat: this.replies.has(readKey) }) - 1;
        const fault =
            index === this.armed?.at || (name === this.armed?.at && !this.struck) ? this.armed.fault : undefined;
        if (fault === "stale read" && this.replies.has(readKey)) {
            this.struck = true;
            return this.replies.get(readKey) as Reply;
        }
        if (fault && fault !== "stale read") this.struck = true;
        if (fault === "drop request") return void exchange.cut();
        if (fault === "passing error") return exchange.passingError();
        if (fault === "stall") await sleep(STALL);

        const sending = exchange.send();
        this.underWay.add(sending);
        const reply = await sending.finally(() => this.underWay.delete(sending));
        if (fault === "kill") {
            this.dead = true;
            this.armed.onKill();
        }
        if (this.dead || fault === "drop reply") return void exchange.cut();
        if (readKey !== undefined) this.replies.set(readKey, reply);
        return reply;
    }
}
