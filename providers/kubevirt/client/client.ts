/** The Kubernetes API, for objects of any kind. */
import { ConfirmedError, PassingError } from "../../util/errors";
import { Keyed, recentRead, remembered, Search, sharedRead } from "../../util/shared-read";
import { stableHex } from "../../util/stable";
import { SECOND } from "../../util/time";
import type { Settings } from "../connection";
import { FIELD_MANAGER, groupOf, refTo, type Declared, type Kind, type Live, type Ref } from "../objects/object";
import { ignoring, isRefusal } from "./refusal";
import { Session } from "./session";
import { resolveTarget } from "./target";
import { metadataOnly, Watch } from "./watch";
import { isLasting, type Waiter } from "./waiter";

/** How an identity begins that does not rest on `kube-system`. */
const BY_AUTHORITY = "ca-";

const STRICTLY = { fieldManager: FIELD_MANAGER, fieldValidation: "Strict" };
const DRY_RUN = { dryRun: "All" };

const WARNINGS_KEEP = 2 * SECOND;

/** How a user knows the cluster. */
export interface Acquaintance {
    /** What every user can tell of it. */
    authority: string;
    /** This user can tell no more. */
    isByAuthority: boolean;
}

/** An event of that type. */
export interface Warning {
    involvedObject: { kind?: string; name?: string; uid?: string };
    reason?: string;
    message?: string;
    lastTimestamp?: string | null;
    eventTime?: string | null;
}

interface ApiResource {
    name: string;
    kind: string;
    namespaced: boolean;
}

export class Client {
    readonly session: Session;
    /** By `apiVersion`. Only what was found is trusted: a kind that is missing may come any moment. */
    private readonly discovered = new Map<string, ApiResource[]>();
    private readonly discoveries = new Keyed((apiVersion) => sharedRead(() => this.discover(apiVersion)));
    private readonly searches = new Keyed(
        (key) => new Search(() => this.list(...(JSON.parse(key) as [string, string]))),
    );
    private readonly watches = new Keyed((collection) => new Watch(this.session, collection));
    /** By path, what each operation has last read. */
    private readonly lastRead = new WeakMap<Waiter, Map<string, Live | undefined>>();
    private readonly warnings = new Keyed((namespace) => recentRead(() => this.listWarnings(namespace)));

    constructor(settings: Settings) {
        this.session = new Session(resolveTarget(settings));
    }

    /** The uid of `kube-system`, which lives as long as the cluster. Who may not read it goes by the cluster's CA. */
    readonly identify = remembered(async () => {
        const { session } = this;
        const found = await session
            .call<Partial<Live>>("GET", "/api/v1/namespaces/kube-system")
            .catch(ignoring(403, 404));
        if (!found) return `${BY_AUTHORITY}${stableHex(session.authority ?? session.origin, 16)}`;
        return found.metadata?.uid ?? session.origin;
    });

    readonly acquaintance = remembered(async (): Promise<Acquaintance> => {
        const { authority, origin, target } = this.session;
        // Some proxies serve many clusters under one CA, each at a path.
        const path = new URL(target.cluster.server).pathname.replace(/\/+$/, "");
        const isByAuthority = (await this.identify()).startsWith(BY_AUTHORITY);
        return { authority: stableHex(`${authority ?? origin} ${path}`, 16), isByAuthority };
    });

    /** Whether it is the cluster that a user with other rights knew by another identity. */
    async isKnownAs(known: Acquaintance | undefined): Promise<boolean> {
        const { authority, isByAuthority } = await this.acquaintance();
        return known?.authority === authority && known.isByAuthority !== isByAuthority;
    }

    async serves(kind: Kind): Promise<boolean> {
        return (await this.resourceOf(kind)) !== undefined;
    }

    /** The version in which a kind is served, if in any. Only a server that has finished starting knows them all. */
    async servedVersion({ apiVersion, kind }: Kind): Promise<string | undefined> {
        await this.session.call("GET", "/readyz", { accept: "*/*" }).catch(ignoring(403, 404));
        const path = `/apis/${encodeURIComponent(groupOf(apiVersion))}`;
        const group = await this.session
            .call<{ versions?: { groupVersion: string }[] }>("GET", path)
            .catch(ignoring(404));
        for (const { groupVersion } of group?.versions ?? []) {
            if (await this.serves({ apiVersion: groupVersion, kind })) return groupVersion;
        }
        return undefined;
    }

    /**
     * Nothing if there is no such object, or its kind is not served. While `waiter` only waits, its last answer serves
     * again for as long as a watch sees no change. So what follows a write, or confirms a result, is always read anew.
     */
    async get<Status = Record<string, unknown>>(ref: Ref, waiter?: Waiter): Promise<Live<Status> | undefined> {
        if (!(await this.serves(ref))) return undefined;
        const [collection, path] = [await this.collectionOf(ref), await this.pathOf(ref)];
        const known = (waiter && this.lastRead.get(waiter)) ?? new Map<string, Live | undefined>();
        const version = known.get(path)?.metadata.resourceVersion;
        const isCurrent =
            isLasting(waiter) && known.has(path) && this.watches.for(collection).vouchesFor(ref.name, version, waiter);
        if (!isCurrent) known.set(path, await this.read(ref, path));
        if (waiter) this.lastRead.set(waiter, known);
        return known.get(path) as Live<Status> | undefined;
    }

    /** All waits in a namespace share one request every few seconds. None for a user who may not list events. */
    warningsIn(namespace: string): Promise<Warning[]> {
        return this.warnings.for(namespace)(performance.now() - WARNINGS_KEEP);
    }

    /** All objects of a kind that has few, in full. */
    async everywhere(kind: Kind): Promise<Live[]> {
        const resource = await this.resourceOf(kind);
        const path = resource && `${rootOf(kind.apiVersion)}/${resource.name}`;
        return path ? (await this.session.call<{ items: Live[] }>("GET", path)).items : [];
    }

    /** The metadata of the objects beside `ref` that have this label. To find them the server reads all of the kind. */
    async labelled(ref: Ref, label: string, value: string): Promise<Live[]> {
        if (!(await this.serves(ref))) return [];
        const search = this.searches.for(JSON.stringify([await this.collectionOf(ref), label]));
        return search.for(({ metadata }) => metadata.labels?.[label] === value);
    }

    /** The metadata of all objects of a kind, in one namespace or in all. */
    async all(kind: Kind, namespace?: string): Promise<Live[]> {
        const resource = await this.resourceOf(kind);
        const within = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
        return resource ? this.list(`${rootOf(kind.apiVersion)}${within}/${resource.name}`, "") : [];
    }

    async apply(object: Declared, { force = false, dryRun = false } = {}): Promise<Live> {
        return this.session.call<Live>("PATCH", await this.pathOf(refTo(object)), {
            body: object,
            contentType: "application/apply-patch+yaml",
            query: { ...STRICTLY, force: String(force), ...(dryRun && DRY_RUN) },
        });
    }

    /** Unlike an apply, this is checked in full even while another object has the name. */
    async rehearseCreate(object: Declared): Promise<Live> {
        const request = { body: object, query: { ...STRICTLY, ...DRY_RUN } };
        return this.session.call<Live>("POST", await this.collectionOf(refTo(object)), request);
    }

    /** A JSON patch. */
    async patch(ref: Ref, operations: object[], { dryRun = false } = {}): Promise<void> {
        await this.session.call("PATCH", await this.pathOf(ref), {
            body: operations,
            contentType: "application/json-patch+json",
            query: { fieldManager: FIELD_MANAGER, ...(dryRun && DRY_RUN) },
        });
    }

    async annotate(ref: Ref, annotations: Record<string, string>): Promise<void> {
        await this.session.call("PATCH", await this.pathOf(ref), {
            body: { metadata: { annotations } },
            contentType: "application/merge-patch+json",
            query: { fieldManager: FIELD_MANAGER },
        });
    }

    /** Deletes this very object, never a later one of its name. */
    async delete(object: Live<unknown>): Promise<void> {
        const body = { propagationPolicy: "Background", preconditions: { uid: object.metadata.uid } };
        await this.session.call("DELETE", await this.pathOf(refTo(object)), { body }).catch(ignoring(404, 409));
    }

    private async read(ref: Ref, path: string): Promise<Live | undefined> {
        try {
            return await this.session.call<Live>("GET", path);
        } catch (error) {
            if (!isRefusal(error, 404)) throw error;
            if (error.details.name) return undefined;
            // This is about the path, and says nothing of the object.
            this.discovered.delete(ref.apiVersion);
            throw new PassingError(`${ref.kind} is not being served: ${error.message}`);
        }
    }

    private async listWarnings(namespace: string): Promise<Warning[]> {
        const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/events`;
        const request = { query: { fieldSelector: "type=Warning" } };
        return (await this.session.call<{ items: Warning[] }>("GET", path, request).catch(ignoring(403)))?.items ?? [];
    }

    private async pathOf(ref: Ref): Promise<string> {
        return `${await this.collectionOf(ref)}/${encodeURIComponent(ref.name)}`;
    }

    private async collectionOf(ref: Ref): Promise<string> {
        const resource = await this.resourceOf(ref);
        if (!resource) throw new PassingError(`the cluster does not serve ${ref.kind} in ${ref.apiVersion}`);
        const namespace = encodeURIComponent(ref.namespace ?? this.session.target.namespace);
        return `${rootOf(ref.apiVersion)}${resource.namespaced ? `/namespaces/${namespace}` : ""}/${resource.name}`;
    }

    private async resourceOf({ apiVersion, kind }: Kind): Promise<ApiResource | undefined> {
        const among = (all: ApiResource[] = []) => all.find((one) => one.kind === kind && !one.name.includes("/"));
        return among(this.discovered.get(apiVersion)) ?? among(await this.discoveries.for(apiVersion)());
    }

    private async discover(apiVersion: string): Promise<ApiResource[]> {
        const list = await this.session
            .call<{ resources?: ApiResource[] }>("GET", rootOf(apiVersion))
            .catch(ignoring(404));
        if (!list && apiVersion === "v1") {
            throw new ConfirmedError(`${this.session.origin} is not a Kubernetes API server. Check the kubeconfig`);
        }
        this.discovered.set(apiVersion, list?.resources ?? []);
        return list?.resources ?? [];
    }

    private async list(path: string, labelSelector: string): Promise<Live[]> {
        const request = { query: { labelSelector }, accept: metadataOnly("PartialObjectMetadataList") };
        return (
            (await this.session.call<{ items: Live[] | null }>("GET", path, request).catch(ignoring(404)))?.items ?? []
        );
    }
}

function rootOf(apiVersion: string): string {
    return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion.split("/").map(encodeURIComponent).join("/")}`;
}
