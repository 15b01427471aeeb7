import { ConfirmedError } from "../../util/errors";
import { Keyed, remembered, sharedRead } from "../../util/shared-read";
import type { Access } from "../connection";
import { isUuid, parseOfferUrl, splitModelPath, untag } from "../notation/names";
import { ModelSession } from "./model";
import { hasCode, Refusal, unlessMissing } from "./refusal";
import { Session } from "./session";
import type { ModelInfo, ModelListing, OfferDetails } from "./wire";

export interface ModelEntry {
    uuid: string;
    owner: string;
    name: string;
}

/** The client: one socket to the controller, and one to each model that is used. */
export class Controller extends Session {
    /** The controller that holds the offer which a resource consumes. Usually this one. */
    readonly offering: Controller;
    private readonly sessions = new Keyed((uuid) => new ModelSession(this.access, uuid));
    private readonly listed = new Map<string, ModelEntry>();
    private readonly offerReads = new Keyed((url) => sharedRead(() => this.readOffer(url)));

    private readonly isAdminOf = new Keyed((uuid) =>
        remembered(async () => {
            const me = (await this.about()).user;
            const info = await this.modelInfo(uuid).catch((error: unknown) => {
                if (!(error instanceof Refusal)) throw error;
            });
            return info?.users?.some(({ user, access }) => user === me && access === "admin") ?? false;
        }),
    );

    constructor(access: Access, offering?: Access) {
        super(access, "/api");
        this.offering = offering ? new Controller(offering) : this;
    }

    readonly listModels = sharedRead(async (): Promise<ModelEntry[]> => {
        const tag = `user-${(await this.about()).user}`;
        const reply = await this.call<{ "user-models": { model: ModelListing }[] | null }>("ModelManager.ListModels", {
            tag,
        });
        const entries = (reply["user-models"] ?? []).map(({ model }) => ({
            uuid: model.uuid,
            owner: model.qualifier ?? untag(model["owner-tag"] ?? ""),
            name: model.name,
        }));
        for (const entry of entries) this.listed.set(entry.uuid, entry);
        return entries;
    });

    /** By UUID or `owner/name`. A bare name means a model of the user's own, never someone else's. */
    async findModel(reference: string): Promise<ModelEntry | undefined> {
        const models = await this.listModels();
        const { owner = (await this.about()).user, name } = splitModelPath(reference);
        return models.find((one) => one.uuid === reference || (one.owner === owner && one.name === name));
    }

    /** The owner and name behind a UUID. They never change, so one listing serves for good. */
    async entryOf(uuid: string): Promise<ModelEntry | undefined> {
        return this.listed.get(uuid) ?? this.findModel(uuid);
    }

    /** The model for a write. */
    async model(reference: string): Promise<ModelSession> {
        const model = await this.readModel(reference, async (found) => found.about().then(() => found));
        if (model) return model;
        throw new ConfirmedError(
            `there is no model "${reference}" that ${(await this.about()).user} can see. ` +
                `Name another user's model as "owner/name". If it was deleted, run \`pulumi up --refresh\``,
        );
    }

    /** Reads from a model. Nothing if it is proven that there is no such model. */
    async readModel<T>(reference: string, read: (model: ModelSession) => Promise<T>): Promise<T | undefined> {
        const uuid = isUuid(reference) ? reference : (await this.findModel(reference))?.uuid;
        if (uuid === undefined) return undefined;
        try {
            return await read(this.sessions.for(uuid));
        } catch (error) {
            // A socket that outlives its model fails in many ways, some of which look just like lost access.
            if (error instanceof Refusal && !(await this.modelExists(uuid))) return undefined;
            throw error;
        }
    }

    /** Only a fresh login tells a removed model from one that the user may no longer see, for which this throws. */
    async modelExists(uuid: string): Promise<boolean> {
        const session = new ModelSession(this.access, uuid);
        try {
            return !!(await session.about());
        } catch (error) {
            // The second is JAAS's.
            if (hasCode(error, "model not found", "not found")) return false;
            throw error;
        } finally {
            session.close();
        }
    }

    async modelInfo(uuid: string): Promise<ModelInfo> {
        const entities = [{ tag: `model-${uuid}` }];
        return (await this.one<{ result: ModelInfo }>("ModelManager.ModelInfo", { entities })).result;
    }

    /** The URL as this controller takes it: with an owner, and without a controller. */
    async localUrl(url: string): Promise<string> {
        const { model, name } = parseOfferUrl(url);
        return `${model.includes("/") ? "" : `${(await this.about()).user}/`}${model}.${name}`;
    }

    /** The offer at exactly this URL. */
    async offer(url: string): Promise<OfferDetails | undefined> {
        return this.offerReads.for(await this.localUrl(url))();
    }

    /** Whether the user is shown the offer's connections and its other users. Juju 4 shows them to the model's admins. */
    async seesAllOf(offer: OfferDetails): Promise<boolean> {
        const { isJuju4, isSuperuser } = await this.about();
        if (!(await this.administers(offer))) return false;
        return !isJuju4 || isSuperuser || this.isAdminOf.for(untag(offer["source-model-tag"] ?? ""))();
    }

    async administers(offer: OfferDetails): Promise<boolean> {
        const me = (await this.about()).user;
        return (offer.users ?? []).some(({ user, access }) => user === me && access === "admin");
    }

    /** Whether another user's password is this one. */
    async acceptsLogin(username: string, password: string): Promise<boolean> {
        const session = new Session({ ...this.access, login: { username, password } }, "/api");
        try {
            return !!(await session.about());
        } catch (error) {
            if (hasCode(error, "unauthorized access")) return false;
            throw error;
        } finally {
            session.close();
        }
    }

    override close(): void {
        super.close();
        for (const session of this.sessions.values()) session.close();
        if (this.offering !== this) this.offering.close();
    }

    private async readOffer(url: string): Promise<OfferDetails | undefined> {
        const read = this.one<{ result: OfferDetails }>("ApplicationOffers.ApplicationOffers", { "offer-urls": [url] });
        return (await unlessMissing(read))?.result;
    }
}
