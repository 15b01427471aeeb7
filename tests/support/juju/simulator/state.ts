/** What a simulated controller knows. Its rules follow Juju's source, and were compared with a real 3.6 API server. */
import { randomUUID } from "node:crypto";
import { Keyed } from "../../../../providers/util/shared-read";
import type { Charm } from "../charms";

/** An error as Juju sends it. */
export class JujuError extends Error {
    constructor(
        message: string,
        readonly code = "",
        readonly info?: object,
    ) {
        super(message);
    }
}

export const notFound = (what: string) => new JujuError(`${what} not found`, "not found");
export const denied = () => new JujuError("permission denied", "unauthorized access");

export function fail(error: Error): never {
    throw error;
}

export const untag = (tag: string) => tag.slice(tag.indexOf("-") + 1);

export interface Unit {
    machine: string;
    started: boolean;
    dying: boolean;
    /** The charm that it has yet to upgrade from. */
    oldCharm?: string;
}

export interface Machine {
    base: object;
    started: boolean;
    dying: boolean;
    constraints: object;
    /** Whether it was asked for by itself, and not for a unit. */
    isRequested?: boolean;
}

export interface Operation {
    unit: string;
    name: string;
    parameters: Record<string, unknown>;
    status: string;
    output?: object;
    message?: string;
    log?: string[];
}

export interface Application {
    name: string;
    charmName: string;
    charm: Charm;
    channel: string;
    revision: number;
    /** Of an uploaded charm. */
    build?: string;
    base: { name: string; channel: string };
    dying: boolean;
    units: Map<string, Unit>;
    scale: number;
    config: Record<string, unknown>;
    trust: boolean;
    /** What Juju 3.6 itself takes on Kubernetes. */
    ownConfig: Record<string, string>;
    constraints: Record<string, unknown>;
    exposed: Record<string, object>;
    bindings: Record<string, string>;
    storage: Record<string, { pool: string; size: number; count: number }>;
    resources: Record<string, { origin: string; revision: number; fingerprint: string | null }>;
    /** How the offering side knows it. */
    token: string;
}

export interface Endpoint {
    application: string;
    name: string;
    role: string;
    interface: string;
}

export interface Relation {
    id: number;
    endpoints: Endpoint[];
    dying: boolean;
    status: string;
    via?: string[];
}

export interface Offer {
    uuid: string;
    name: string;
    model: Model;
    application: string;
    endpoints: string[];
    users: Map<string, string>;
    connections: Set<OfferConnection>;
}

export interface OfferConnection {
    id: number;
    offer: Offer;
    consumer: Model;
    relation: Relation;
    token: string;
    user: string;
    endpoint: string;
}

export interface Saas {
    name: string;
    url: string;
    offer: Offer;
    version: number;
    user: string;
    dying: boolean;
    terminated: boolean;
}

export class Model {
    readonly uuid = randomUUID();
    dying = false;
    credential: string | undefined;
    config: Record<string, unknown> = {};
    constraints = {};
    /** By tag. */
    readonly annotations = new Keyed<Record<string, string>>(() => ({}));
    readonly users = new Map<string, string>();
    readonly applications = new Map<string, Application>();
    readonly relations = new Set<Relation>();
    readonly offers = new Map<string, Offer>();
    readonly saas = new Map<string, Saas>();
    /** The consume version of each consuming application's proxy, by its token. */
    readonly proxies = new Map<string, number>();
    readonly machines = new Map<string, Machine>();
    readonly secrets = new Map<
        string,
        { label: string; description: string; data: object; revision: number; grants: Set<string> }
    >();
    keys: string[] = [];
    /** The builds of uploaded charms, by URL. */
    readonly uploads = new Map<string, string>();
    /** The URLs of the charms that were added from Charmhub. */
    readonly added = new Set<string>();
    readonly operations = new Map<number, Operation>();
    /** Ids by name. */
    readonly spaces = new Map([["alpha", "0"]]);
    readonly subnets = ["192.0.2.0/24", "198.51.100.0/24"].map((cidr, at) => ({
        id: String(at),
        cidr,
        space: "alpha",
    }));
    readonly pools = new Map<string, { provider: string; attrs: object }>();
    readonly sequences: Record<string, number> = {};
    /** Storage that has outlived its unit. */
    hasDetachedStorage = false;

    constructor(
        readonly name: string,
        readonly owner: string,
        readonly cloud: string,
        readonly region: string,
        readonly type: "iaas" | "caas",
        admin = owner,
    ) {
        this.users.set(admin, "admin");
    }

    next(sequence: string, first = 0): number {
        const value = this.sequences[sequence] ?? first;
        this.sequences[sequence] = value + 1;
        return value;
    }

    application(name: string): Application {
        return this.applications.get(name) ?? fail(notFound(`application "${name}"`));
    }

    relationsOf(name: string): Relation[] {
        return [...this.relations].filter(({ endpoints }) => endpoints.some((end) => end.application === name));
    }
}

export function endpointsOf({ name, charm }: Application): Endpoint[] {
    const list = (interfaces: Record<string, string> = {}, role: string) =>
        Object.entries(interfaces).map(([endpoint, protocol]) => ({
            application: name,
            name: endpoint,
            role,
            interface: protocol,
        }));
    return [...list(charm.provides, "provider"), ...list(charm.requires, "requirer")];
}

/** A bulk method's results: each item fails by itself. */
export async function each<Item>(items: Item[], handle: (item: Item) => unknown, blank = {}) {
    const results = [];
    for (const item of items) {
        try {
            results.push((await handle(item)) ?? {});
        } catch (error) {
            if (!(error instanceof JujuError)) throw error;
            results.push({ ...blank, error: { message: error.message, code: error.code } });
        }
    }
    return results;
}

export const bulk = async <Item>(items: Item[], handle: (item: Item) => unknown, blank = {}) => ({
    results: await each(items, handle, blank),
});

/** Granting at or below the present level fails, and revoking leaves the level below the one named. */
export function modifyAccess(users: Map<string, string>, levels: string[], change): void {
    const user = untag(change["user-tag"]);
    const named = levels.indexOf(change.access);
    if (change.action === "grant") {
        if (levels.indexOf(users.get(user)) >= named)
            throw new JujuError(`user already has "${change.access}" access or greater`);
        users.set(user, change.access);
    } else if (named === 0) users.delete(user);
    else users.set(user, levels[named - 1]);
}

export const TIME = "2026-01-01T00:00:00Z";

export const entityStatus = (status: string) => ({ status, info: "", since: TIME });
