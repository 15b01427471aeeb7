/** Someone at the Juju CLI: a bare client that shares no code with ours, to set the stage and to check results. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";

export interface Connection {
    addresses: string[];
    caCert: string;
    username: string;
    password: string;
}

/** Juju 3.6 waits five seconds for a new model to reach its cache, then refuses the call with nothing done. */
const WAITS_FOR_A_NEW_MODEL = 12;

export class Operator {
    private readonly sockets = new Map<
        string,
        Promise<{ ws: WebSocket; call(method: string, params?: object); versions }>
    >();

    constructor(readonly connection: Connection) {}

    /** Throws for an error in the frame or in its first item. `model` is a UUID, or "" for the controller. */
    async call(model: string, method: string, params: object = {}) {
        const response = await (await this.socket(model)).call(method, params);
        const [item] = response.results ?? response.Results ?? [];
        const error = item?.error?.message ?? item?.Errors?.[0]?.message;
        if (error) throw new Error(error);
        return response;
    }

    async close(): Promise<void> {
        for (const socket of this.sockets.values()) (await socket.catch(() => undefined))?.ws.terminate();
    }

    async models(): Promise<{ name: string; uuid: string }[]> {
        const reply = await this.call("", "ModelManager.ListModels", { tag: `user-${this.connection.username}` });
        return (reply["user-models"] ?? []).map(({ model }) => model);
    }

    async addModel(name: string, { owner = "admin", cloud = undefined } = {}): Promise<string> {
        const { versions } = await this.socket("");
        const owned = versions.ModelManager >= 11 ? { qualifier: owner } : { "owner-tag": `user-${owner}` };
        return (
            await this.call("", "ModelManager.CreateModel", { name, ...owned, "cloud-tag": cloud && `cloud-${cloud}` })
        ).uuid;
    }

    destroyModel = (uuid: string) =>
        this.call("", "ModelManager.DestroyModels", {
            models: [{ "model-tag": `model-${uuid}`, "destroy-storage": true }],
        });

    addUser = (username: string, password = "their-password") =>
        this.call("", "UserManager.AddUser", { users: [{ username, "display-name": "", password }] });

    status = (model: string) => this.call(model, "Client.FullStatus", { patterns: [] });

    /** The CIDRs that the model knows. */
    async subnets(model: string): Promise<string[]> {
        const { results } = await this.call(model, "Spaces.ListSpaces");
        return results.flatMap(({ subnets }) => (subnets ?? []).map(({ cidr }) => cidr)).sort();
    }

    /** Runs an action, and resolves to its results. */
    async run(model: string, unit: string, name: string) {
        const actions = [{ receiver: `unit-${unit.replace("/", "-")}`, name }];
        const entities = [
            { tag: (await this.call(model, "Action.EnqueueOperation", { actions })).actions[0].action.tag },
        ];
        for (;;) {
            const [task] = (await this.call(model, "Action.Actions", { entities })).results;
            if (!["pending", "running"].includes(task.status)) return task.output;
            await sleep(300);
        }
    }

    grant = (model: string, user: string, access: string) =>
        this.call("", "ModelManager.ModifyModelAccess", {
            changes: [{ action: "grant", access, "user-tag": `user-${user}`, "model-tag": `model-${model}` }],
        });

    grantOffer = (url: string, user: string, access: string) =>
        this.call("", "ApplicationOffers.ModifyOfferAccess", {
            changes: [{ action: "grant", access, "user-tag": `user-${user}`, "offer-url": url }],
        });

    /** Each as "a:x b:y", sorted. */
    async relations(model: string): Promise<string[]> {
        return ((await this.status(model)).relations ?? []).map(({ key }) => key.split(" ").sort().join(" ")).sort();
    }

    deploy = (model: string, name: string, charm = name, units = 1) =>
        this.call(model, "Application.DeployFromRepository", {
            Args: [{ CharmName: charm, ApplicationName: name, "num-units": units }],
        });

    removeApplication = (model: string, name: string) =>
        this.call(model, "Application.DestroyApplication", {
            applications: [{ "application-tag": `application-${name}`, force: false }],
        });

    offer(model: string, name: string, application: string, ...endpoints: string[]) {
        const offer = { "model-tag": `model-${model}`, "offer-name": name, "application-name": application };
        return this.call("", "ApplicationOffers.Offer", {
            Offers: [{ ...offer, endpoints: Object.fromEntries(endpoints.map((one) => [one, one])) }],
        });
    }

    async showOffer(url: string) {
        const reply = await this.call("", "ApplicationOffers.ApplicationOffers", { "offer-urls": [url] }).catch(
            missing,
        );
        return reply?.results[0].result;
    }

    removeOffer = (url: string, force = false) =>
        this.call("", "ApplicationOffers.DestroyOffers", { "offer-urls": [url], force });

    async consume(model: string, url: string, alias?: string) {
        const { results } = await this.call("", "ApplicationOffers.GetConsumeDetails", {
            "offer-urls": { "offer-urls": [url], "bakery-version": 3 },
        });
        const [{ offer, macaroon }] = results;
        await this.call(model, "Application.Consume", { args: [{ ...offer, macaroon, "application-alias": alias }] });
    }

    removeSaas = (model: string, name: string) =>
        this.call(model, "Application.DestroyConsumedApplications", {
            applications: [{ "application-tag": `application-${name}` }],
        });

    integrate = (model: string, ...endpoints: string[]) => this.call(model, "Application.AddRelation", { endpoints });

    removeRelation = (model: string, ...endpoints: string[]) =>
        this.call(model, "Application.DestroyRelation", { endpoints, "relation-id": -1 });

    private socket(model: string) {
        if (!this.sockets.has(model)) this.sockets.set(model, this.open(model));
        return this.sockets.get(model);
    }

    private async open(model: string) {
        const { addresses, caCert, username, password } = this.connection;
        const options = { ca: caCert, servername: "juju-apiserver", headers: { "x-stagehand": "yes" } };
        const ws = new WebSocket(`wss://${addresses[0]}${model && `/model/${model}`}/api`, options);
        const waiting = new Map();
        ws.on("message", (data) => {
            const frame = JSON.parse(String(data));
            waiting.get(frame["request-id"])(frame);
        });
        ws.on("close", () => {
            this.sockets.delete(model);
            waiting.forEach((settle) => settle({ error: "the connection was closed" }));
        });
        await once(ws, "open");
        const versions = { Admin: 3 };
        const call = async (method: string, params?: object, waitsLeft = WAITS_FOR_A_NEW_MODEL) => {
            const [type, request] = method.split(".");
            const id = waiting.size + 1;
            ws.send(JSON.stringify({ "request-id": id, type, version: versions[type], request, params }));
            const frame = await new Promise<{ error?: string; response?: object }>((resolve) =>
                waiting.set(id, resolve),
            );
            if (frame.error?.includes("did not appear in cache") && waitsLeft > 0)
                return call(method, params, waitsLeft - 1);
            if (frame.error) throw new Error(frame.error);
            return frame.response ?? {};
        };
        const login = await call("Admin.Login", {
            "auth-tag": `user-${username}`,
            credentials: password,
            "client-version": "3.6.0",
        });
        for (const facade of login["facades"]) versions[facade.name] = Math.max(...facade.versions);
        return { ws, call, versions };
    }
}

/** For `catch`: nothing where there is no such thing. */
export function missing(error: Error): undefined {
    if (!/not found/.test(error.message)) throw error;
    return undefined;
}
