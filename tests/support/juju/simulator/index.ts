/** A Juju controller: real TLS and WebSockets, late registration, dying states, and 3.6's consume versions. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { stableHex } from "../../../../providers/util/stable";
import { atEnd } from "../../cleanup";
import type { Wire } from "../../faults/wire";
import { CHARMS, type Charm } from "../charms";
import { Operator, type Connection } from "../operator";
import { serve, type Listener } from "./server";
import { Model } from "./state";

/** Milliseconds, on average, that each thing takes. */
const DELAYS = { consume: 2, register: 10, mirror: 5, die: 5, start: 5 };

export interface Options {
    version?: "3.6" | "4.0";
    charms?: Record<string, Charm>;
    delays?: Partial<typeof DELAYS>;
    /** Decides the order of what happens at about the same time. */
    seed?: number;
    /** As on 3.6 before any unit has joined, and now and then on 4: a relation goes at once, and its connection to the offer stays. */
    strandsConnections?: boolean;
    /** Leaves out the check of frames against schemas, which a benchmark would time. */
    unchecked?: boolean;
    /** In place of one that only the controller's own CA vouches for. */
    certificates?: { ca: string; cert: string; key: string };
}

/** Every running simulator, so that one can consume another's offers. */
export const controllers = new Set<Simulator>();

export class Simulator {
    readonly uuid = randomUUID();
    readonly isJuju4: boolean;
    readonly charms: Record<string, Charm>;
    readonly delays: typeof DELAYS;
    readonly models = new Map<string, Model>();
    readonly users = new Map([["admin", { password: `pw-${randomUUID()}`, displayName: "admin", disabled: false }]]);
    readonly clouds = new Map<string, Record<string, unknown>>([
        ["localhost", { type: "lxd", "auth-types": ["certificate", "userpass"], regions: [{ name: "localhost" }] }],
        ["microk8s", { type: "kubernetes", "auth-types": ["oauth2"], regions: [{ name: "localhost" }] }],
    ]);
    readonly credentials = new Map<string, { "auth-type": string; attrs?: object }>();
    /** Secrets by client id. With any, this stands for JAAS. */
    readonly serviceAccounts = new Map<string, string>();
    /** Users by the id of the macaroon that `juju login` gave them. */
    readonly macaroons = new Map<string, string>();
    readonly removedUsers = new Set<string>();
    /** The newest version of a facade, where that is to be older than the release's. */
    readonly olderFacades: Record<string, number> = {};
    /** Each request, as "Facade.Method", and each socket, as its path. The operator's are left out. */
    readonly calls: string[] = [];
    readonly sockets: string[] = [];
    /** Frames that break Juju's schemas, and faults of the simulator itself. */
    readonly violations: string[] = [];
    /** Answers a request in place of the simulator, unless it returns nothing. */
    intercept: ((method: string, params, path: string) => unknown) | undefined;
    connection: Connection;
    operator: Operator;

    private readonly listeners = new Set<Listener>();
    private readonly timers = new Set<NodeJS.Timeout>();
    private draws = 0;

    private constructor(readonly options: Options) {
        this.isJuju4 = options.version === "4.0";
        this.charms = { ...CHARMS, ...options.charms };
        this.delays = { ...DELAYS, ...options.delays };
        const own = new Model("controller", "admin", "localhost", "localhost", "iaas");
        this.models.set(own.uuid, own);
    }

    static async start(options: Options = {}): Promise<Simulator> {
        const simulator = new Simulator(options);
        simulator.connection = (await simulator.listen()).connection;
        simulator.operator = new Operator(simulator.connection);
        controllers.add(simulator);
        atEnd(() => simulator.stop());
        return simulator;
    }

    /** Opens another address, whose requests pass along the wire if one is given. */
    async listen(wire?: Wire): Promise<Listener> {
        const listener = await serve(this, wire);
        this.listeners.add(listener);
        return listener;
    }

    dropConnections(): void {
        for (const listener of this.listeners) listener.dropConnections();
    }

    stop(): void {
        controllers.delete(this);
        this.timers.forEach(clearTimeout);
        for (const listener of this.listeners) listener.close();
    }

    /** From none to twice the average. */
    delay(kind: keyof typeof DELAYS): number {
        return (this.delays[kind] * parseInt(stableHex(`${this.options.seed} ${this.draws++}`, 4), 16)) / 0x8000;
    }

    /** What a worker or an agent does later. */
    later(kind: keyof typeof DELAYS, work: () => void): void {
        const timer = setTimeout(() => (this.timers.delete(timer), work()), this.delay(kind));
        this.timers.add(timer);
    }

    /** Resolves once no worker has anything left to do. */
    async quiet(): Promise<void> {
        while (this.timers.size > 0) await sleep(2);
    }

    get isJaas(): boolean {
        return this.serviceAccounts.size > 0;
    }

    count(method: string): number {
        return this.calls.filter((call) => call === method).length;
    }
}

/** What a method knows of its caller. */
export interface Call {
    sim: Simulator;
    user: string;
    model: Model;
}

export type Methods = Record<string, (params, call: Call) => unknown>;
