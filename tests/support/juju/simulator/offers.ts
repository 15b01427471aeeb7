import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { controllers, type Call, type Methods, type Simulator } from ".";
import { maySee, modelByTag } from "./models";
import { destroyProxy, destroyRelation } from "./relations";
import {
    bulk,
    denied,
    endpointsOf,
    entityStatus,
    fail,
    JujuError,
    modifyAccess,
    notFound,
    untag,
    type Model,
    type Offer,
} from "./state";

const LEVELS = ["read", "consume", "admin"];

/** Begins each macaroon, so that tests can look for leaks. */
export const MACAROON = "macaroon-signature";

const allModels = () => [...controllers].flatMap((controller) => [...controller.models.values()]);

export const offeredEndpoints = ({ model, application, endpoints }: Offer) => {
    const offered = model.applications.get(application);
    return offered ? endpointsOf(offered).filter(({ name }) => endpoints.includes(name)) : [];
};

export const remoteEndpoints = (offer: Offer) =>
    offeredEndpoints(offer).map(({ application: _, ...endpoint }) => ({ ...endpoint, limit: 0 }));

const urlOf = ({ model, name }: Offer) => `${model.owner}/${model.name}.${name}`;

function accessOf(user: string, offer: Offer): string | undefined {
    return user === "admin" || offer.model.users.get(user) === "admin" ? "admin" : offer.users.get(user);
}

function modelOfUrl({ sim }: Call, url: string): Model {
    const path = url.slice(0, url.lastIndexOf("."));
    return (
        [...sim.models.values()].find(({ owner, name }) => `${owner}/${name}` === path) ??
        fail(notFound(`model "${path}"`))
    );
}

function offerAt(call: Call, url: string): Offer {
    const offer = modelOfUrl(call, url).offers.get(url.split(".").at(-1));
    return offer && accessOf(call.user, offer) ? offer : fail(notFound(`application offer "${url}"`));
}

function details(offer: Offer) {
    const names = {
        "offer-uuid": offer.uuid,
        "offer-url": urlOf(offer),
        "offer-name": offer.name,
        "source-model-tag": `model-${offer.model.uuid}`,
    };
    return { ...names, "application-description": "", endpoints: remoteEndpoints(offer) };
}

function adminDetails({ sim, user }: Call, offer: Offer) {
    // Juju 4 shows the rest only to admins of the model, and some users to nobody.
    const isAdmin =
        accessOf(user, offer) === "admin" &&
        (!sim.isJuju4 || user === "admin" || offer.model.users.get(user) === "admin");
    const isHidden = (name: string) => sim.isJuju4 && (name === "everyone@external" || sim.users.get(name)?.disabled);
    const others = isAdmin ? [...offer.users].filter(([name]) => !isHidden(name)) : [];
    const users = new Map([...others, [user, accessOf(user, offer)]]);
    const connections = [...offer.connections].map((one) => ({
        ...{
            "source-model-tag": `model-${one.consumer.uuid}`,
            "relation-id": one.id,
            username: one.user,
            endpoint: one.endpoint,
        },
        ...{ status: entityStatus(one.relation.status), "ingress-subnets": one.relation.via ?? null },
    }));
    return {
        ...details(offer),
        ...{
            "application-name": isAdmin || sim.isJuju4 ? offer.application : "",
            "charm-url": "",
            connections: isAdmin ? connections : undefined,
        },
        users: [...users].map(([name, access]) => ({ user: name, access, "display-name": "" })),
    };
}

/** Consumers learn of it later, and their SAAS stays listed. */
export function removeOffer(sim: Simulator, offer: Offer): void {
    offer.model.offers.delete(offer.name);
    if (!sim.isJuju4) for (const { token } of offer.connections) destroyProxy(sim, offer.model, token);
    sim.later("mirror", () => {
        for (const model of allModels()) {
            for (const saas of [...model.saas.values()].filter((one) => one.offer === offer)) {
                saas.terminated = true;
                const relations = model.relationsOf(saas.name);
                if (!sim.isJuju4) for (const relation of relations) destroyRelation(sim, model, relation);
                // Juju 4 begins to remove it all, and its relations wait for an offering side that is gone.
                else if (relations.length === 0) model.saas.delete(saas.name);
                else for (const one of [saas, ...relations]) one.dying = true;
            }
        }
    });
}

function addOffer(request, call: Call): void {
    const model = modelByTag(call, request["model-tag"]);
    const { "offer-name": name, "application-name": application } = request;
    const endpoints = Object.values<string>(request.endpoints);
    const unknown = endpoints.find(
        (endpoint) => !endpointsOf(model.application(application)).some((one) => one.name === endpoint),
    );
    if (unknown)
        throw new JujuError(
            `cannot add application offer "${name}": application "${application}" has no "${unknown}" relation`,
        );
    const existing = model.offers.get(name);
    if (!existing) {
        const users = new Map([
            [call.user, "admin"],
            ["everyone@external", "read"],
        ]);
        model.offers.set(name, {
            uuid: randomUUID(),
            name,
            model,
            application,
            endpoints,
            users,
            connections: new Set(),
        });
    } else if (call.sim.isJuju4) {
        throw new JujuError(`offer "${name}" already exists, updating offers is not supported`, "bad request");
    } else {
        const used = [...existing.connections].find(({ endpoint }) => !endpoints.includes(endpoint));
        if (used)
            throw new JujuError(
                `cannot update application offer "${name}": application endpoint "${used.endpoint}" has active consumers`,
            );
        Object.assign(existing, { application, endpoints });
    }
}

async function consume(request, { sim, model }: Call): Promise<void> {
    const offer =
        allModels()
            .flatMap((one) => [...one.offers.values()])
            .find(({ uuid }) => uuid === request["offer-uuid"]) ?? fail(notFound("offer"));
    if (!sim.models.has(offer.model.uuid) && !request["external-controller"]) throw notFound("the offering controller");
    if (!request.macaroon?.signature?.startsWith(MACAROON)) throw denied();
    const name = request["application-alias"] || request["offer-name"];
    const taken = (why: string) => new JujuError(`cannot add saas application "${name}": ${why}`, "already exists");
    if (sim.isJuju4 && [...model.saas.values()].some((saas) => saas.offer === offer)) return;
    if (model.applications.has(name)) throw taken("local application with same name already exists");
    const existing = model.saas.get(name);
    if (existing && (sim.isJuju4 || existing.offer.model !== offer.model))
        throw taken("saas application from a different model already exists");
    if (existing?.dying || existing?.terminated) throw taken("saas application exists but is terminating");
    if (existing) return;
    // The number is drawn first and stored second, so any of several at once can be the one that stays.
    const version = model.next(offer.uuid, 1);
    if (!sim.isJuju4) await sleep(sim.delay("consume"));
    if (model.saas.has(name)) throw taken("saas application already exists");
    model.saas.set(name, {
        name,
        url: request["offer-url"],
        offer,
        version,
        user: request.macaroon.user,
        dying: false,
        terminated: false,
    });
}

export const offers: Methods = {
    "ApplicationOffers.Offer": ({ Offers }, call) => bulk(Offers, (request) => addOffer(request, call)),
    "ApplicationOffers.ApplicationOffers"({ "offer-urls": urls }, call) {
        // A missing model fails the whole frame.
        urls.forEach((url) => modelOfUrl(call, url));
        return bulk(urls, (url: string) => ({ result: adminDetails(call, offerAt(call, url)) }));
    },
    "ApplicationOffers.ListApplicationOffers": (params, call) => ({
        results: [...call.sim.models.values()]
            .filter(
                (model) =>
                    maySee(call.user, model) &&
                    (params.Filters ?? params.filters).some((filter) => filter["model-name"] === model.name),
            )
            .flatMap((model) => [...model.offers.values()].map((offer) => adminDetails(call, offer))),
    }),
    "ApplicationOffers.DestroyOffers": ({ "offer-urls": urls, force }, call) =>
        bulk(urls, (url: string) => {
            const { sim } = call;
            if (!sim.isJuju4 && !modelOfUrl(call, url).offers.has(url.split(".").at(-1))) return;
            const offer = offerAt(call, url);
            const { size } = offer.connections;
            if (size > 0 && !force)
                throw new JujuError(
                    `cannot delete offer "${offer.name}": ${sim.isJuju4 ? `it has ${size} connections` : `offer has ${size} relations`}`,
                );
            removeOffer(sim, offer);
        }),
    "ApplicationOffers.ModifyOfferAccess": ({ changes }, call) =>
        bulk(changes, (change) => {
            const offer = offerAt(call, change["offer-url"]);
            const user = untag(change["user-tag"]);
            if (!user.includes("@") && !call.sim.users.has(user))
                throw new JujuError(`could not grant offer access: user "${user}" does not exist locally`);
            modifyAccess(offer.users, LEVELS, change);
            if (LEVELS.indexOf(accessOf(user, offer)) > 0) return;
            for (const connection of offer.connections)
                if (connection.user === user) connection.relation.status = "suspended";
        }),
    "ApplicationOffers.GetConsumeDetails": (params, call) =>
        bulk(params["offer-urls"]["offer-urls"], (url: string) => {
            const { sim, user } = call;
            const offer = offerAt(call, url);
            if (accessOf(user, offer) === "read") throw denied();
            const controller = {
                "controller-tag": `controller-${sim.uuid}`,
                "controller-alias": "",
                addrs: sim.connection.addresses,
                "ca-cert": sim.connection.caCert,
            };
            return {
                offer: details(offer),
                macaroon: { signature: `${MACAROON}-${offer.uuid}`, user },
                "external-controller": controller,
            };
        }),

    "Application.Consume": ({ args }, call) => bulk(args, (request) => consume(request, call)),
    "Application.DestroyConsumedApplications": ({ applications }, { sim, model }) =>
        bulk(applications, (request) => {
            const name = untag(request["application-tag"]);
            const saas = model.saas.get(name);
            if (!saas) return sim.isJuju4 ? {} : fail(notFound(`saas application "${name}"`));
            saas.dying = true;
            for (const relation of model.relationsOf(name)) destroyRelation(sim, model, relation);
            const finish = () => {
                if (model.relationsOf(name).length > 0) sim.later("die", finish);
                else if (model.saas.get(name) === saas) model.saas.delete(name);
            };
            finish();
        }),
};
