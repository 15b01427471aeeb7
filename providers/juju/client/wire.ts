/** The parts of Juju's messages that are read. Go sends an empty list or map as null, or leaves it out. */

type Maybe<T> = T | null | undefined;

export interface WireError {
    message: string;
    code?: string;
    info?: Record<string, unknown>;
}

export interface LoginResult {
    "server-version"?: string;
    "controller-tag"?: string;
    "user-info"?: { identity: string; "controller-access": string };
    facades?: { name: string; versions: number[] }[];
    "discharge-required"?: object;
    "bakery-discharge-required"?: object;
}

export interface Redirect {
    servers?: Maybe<{ value: string; port: number }[][]>;
    "ca-cert"?: string;
}

export interface ModelListing {
    uuid: string;
    name: string;
    /** Juju 4 has `qualifier` in its place. */
    "owner-tag"?: string;
    qualifier?: string;
}

export interface ModelInfo extends ModelListing {
    type: string;
    life: string;
    "cloud-tag": string;
    "cloud-region"?: string;
    "cloud-credential-tag"?: string;
    status?: Condition;
    users?: Maybe<{ user: string; access: string }[]>;
}

export interface Condition {
    status: string;
    info?: string;
    life?: string;
}

export interface Base {
    name: string;
    channel: string;
}

export interface UnitStatus {
    "agent-status": Condition;
    "workload-status": Condition;
    machine?: string;
    leader?: boolean;
    /** Set only while that is not yet the application's charm. */
    charm?: string;
    subordinates?: Maybe<Record<string, UnitStatus>>;
}

export interface Exposure {
    "expose-to-cidrs"?: Maybe<string[]>;
    "expose-to-spaces"?: Maybe<string[]>;
}

export interface ApplicationStatus {
    /** Like `ch:amd64/jammy/traefik-k8s-12`. */
    charm: string;
    "charm-channel"?: string;
    "charm-rev"?: number;
    base: Base;
    life: string;
    status: Condition;
    exposed: boolean;
    "exposed-endpoints"?: Maybe<Record<string, Exposure>>;
    /** The scale on Kubernetes. That really is its key. */
    int?: number;
    units?: Maybe<Record<string, UnitStatus>>;
    "endpoint-bindings"?: Maybe<Record<string, string>>;
    "subordinate-to"?: Maybe<string[]>;
}

export interface SaasStatus {
    "offer-url": string;
    life: string;
    status: Condition;
    endpoints?: Maybe<{ name: string }[]>;
}

export interface MachineStatus {
    "agent-status": Condition;
    "instance-status": Condition;
    "instance-id": string;
    base: Base;
    hostname?: string;
    "ip-addresses"?: Maybe<string[]>;
    containers?: Maybe<Record<string, MachineStatus>>;
}

export interface RelationStatus {
    id: number;
    interface: string;
    endpoints: { application: string; name: string }[];
    status: Condition;
}

export interface FullStatus {
    model: { type: string };
    applications?: Maybe<Record<string, ApplicationStatus>>;
    "remote-applications"?: Maybe<Record<string, SaasStatus>>;
    machines?: Maybe<Record<string, MachineStatus>>;
    relations?: Maybe<RelationStatus[]>;
}

/** `FullStatus` without its nulls, and with containers listed beside machines. */
export interface Status {
    isKubernetes: boolean;
    applications: Map<string, ApplicationStatus>;
    saas: Map<string, SaasStatus>;
    machines: Map<string, MachineStatus>;
    relations: RelationStatus[];
}

export interface OfferDetails {
    "offer-uuid": string;
    "offer-url": string;
    "offer-name": string;
    "source-model-tag"?: string;
    "application-name": string;
    endpoints?: Maybe<{ name: string; role: string; interface: string }[]>;
    users?: Maybe<{ user: string; access: string }[]>;
    connections?: Maybe<{ "source-model-tag": string; "relation-id": number; username: string }[]>;
}

export interface CharmOrigin {
    source: string;
    type: string;
    id: string;
    hash?: string;
    track?: string;
    risk?: string;
    branch?: string;
    revision?: number;
    architecture?: string;
    base?: Base;
}

/** Juju 3.6 reports a living thing's life as "". */
export const isAlive = (life: string | undefined): boolean => !life || life === "alive";

/** "blocked: needs a database". */
export const inWords = ({ status, info }: Condition): string => (info ? `${status}: ${info}` : status);
