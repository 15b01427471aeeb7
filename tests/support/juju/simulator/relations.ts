/** Relations, and the worker that registers those across models in the offering model. */
import type { Call, Methods, Simulator } from ".";
import { offeredEndpoints } from "./offers";
import {
    endpointsOf,
    fail,
    JujuError,
    notFound,
    type Endpoint,
    type Model,
    type Offer,
    type Relation,
    type Saas,
} from "./state";

export const keyOf = (endpoints: Endpoint[]) =>
    endpoints
        .toSorted((one, other) => other.role.localeCompare(one.role))
        .map(({ application, name }) => `${application}:${name}`)
        .join(" ");

const connectionsIn = (model: Model) => [...model.offers.values()].flatMap((offer) => [...offer.connections]);

/** It stays listed while its units leave, and the offering side lets go later still. */
export function destroyRelation(sim: Simulator, model: Model, relation: Relation): void {
    if (relation.dying) return;
    relation.dying = true;
    const offer: Offer = relation.endpoints.map((end) => model.saas.get(end.application)?.offer).find(Boolean);
    sim.later("die", () => {
        model.relations.delete(relation);
        if (!offer) return;
        sim.later("mirror", () => {
            const connection = [...offer.connections].find((one) => one.relation === relation);
            if (!connection) return;
            offer.connections.delete(connection);
            if (!connectionsIn(offer.model).some(({ token }) => token === connection.token))
                offer.model.proxies.delete(connection.token);
        });
    });
}

/** Takes every relation of one consuming application, whichever offer it is to. The consumer learns of it later. */
export function destroyProxy(sim: Simulator, offering: Model, token: string): void {
    offering.proxies.delete(token);
    for (const connection of connectionsIn(offering).filter((one) => one.token === token)) {
        connection.offer.connections.delete(connection);
        sim.later("mirror", () => destroyRelation(sim, connection.consumer, connection.relation));
    }
}

/** Versions are counted per offer but compared per application. */
function register(sim: Simulator, consumer: Model, relation: Relation, { offer, version, user, name }: Saas): void {
    if (relation.dying || offer.model.offers.get(offer.name) !== offer) return;
    const { token } = consumer.application(relation.endpoints.find((end) => end.application !== name).application);
    if (!sim.isJuju4 && version > offer.model.proxies.get(token)) destroyProxy(sim, offer.model, token);
    if (!offer.model.proxies.has(token)) offer.model.proxies.set(token, version);
    const endpoint = relation.endpoints.find((end) => end.application === name).name;
    const stranded = [...offer.connections].find(
        (one) => one.token === token && one.endpoint === endpoint && sim.options.strandsConnections,
    );
    if (stranded) stranded.relation = relation;
    else offer.connections.add({ id: offer.model.next("relation"), offer, consumer, relation, token, user, endpoint });
}

function candidates({ sim, model }: Call, text: string): Endpoint[] {
    const [application, name] = text.split(":");
    const saas = model.saas.get(application);
    if (saas?.terminated) throw new JujuError(`remote offer ${application} is terminated`);
    if ((saas ?? model.application(application)).dying)
        throw new JujuError(`cannot add relation: application "${application}" is not alive`);
    const all = saas
        ? offeredEndpoints(saas.offer).map((end) => ({ ...end, application }))
        : endpointsOf(model.application(application));
    const named = all.filter((end) => end.name === (name ?? end.name));
    if (named.length > 0 || !name) return named;
    throw new JujuError(
        sim.isJuju4
            ? "relation endpoint not found"
            : `${saas ? "saas " : ""}application "${application}" has no "${name}" relation`,
    );
}

function infer(call: Call, texts: string[]): Endpoint[] {
    const [ones, others] = texts.map((text) => candidates(call, text));
    const pairs = ones.flatMap((one) =>
        others
            .filter((other) => other.interface === one.interface && other.role !== one.role)
            .map((other) => [one, other]),
    );
    if (pairs.length === 0)
        throw new JujuError(
            call.sim.isJuju4 ? "no compatible endpoints found between applications" : "no relations found",
        );
    if (pairs.length === 1) return pairs[0];
    throw new JujuError(
        `ambiguous relation: "${texts.join(" ")}" could refer to ${pairs.map((pair) => `"${keyOf(pair)}"`).join("; ")}`,
    );
}

export const relations: Methods = {
    "Application.AddRelation"(params, call) {
        const { sim, model } = call;
        const endpoints = infer(call, params.endpoints);
        const key = keyOf(endpoints);
        const existing = [...model.relations].find((relation) => keyOf(relation.endpoints) === key);
        if (existing && sim.isJuju4) throw new JujuError(`relation ${key} already exists`);
        if (existing)
            throw new JujuError(
                `cannot add relation "${key}": relation ${key}${existing.dying ? " is dying, but not yet removed" : ""} already exists`,
                "already exists",
            );
        const saas = endpoints.map((end) => model.saas.get(end.application)).find(Boolean);
        if (params["via-cidrs"] && !saas)
            throw new JujuError("integration via subnets for non cross model relations not supported", "not supported");

        const relation = {
            id: model.next("relation"),
            endpoints,
            dying: false,
            status: "joining",
            via: params["via-cidrs"],
        };
        model.relations.add(relation);
        sim.later("start", () => relation.status === "joining" && (relation.status = "joined"));
        if (saas) sim.later("register", () => register(sim, model, relation, saas));
        return {
            endpoints: Object.fromEntries(
                endpoints.map(({ application, ...end }) => [
                    application,
                    { ...end, scope: "global", limit: 0, optional: false },
                ]),
            ),
        };
    },
    "Application.DestroyRelation"({ endpoints, "relation-id": id, force }, call) {
        const key = endpoints && keyOf(infer(call, endpoints));
        const relation = [...call.model.relations].find((one) => (key ? keyOf(one.endpoints) === key : one.id === id));
        const connection = connectionsIn(call.model).find((one) => !key && one.id === id);
        if (connection) {
            connection.offer.connections.delete(connection);
            call.sim.later("mirror", () => destroyRelation(call.sim, connection.consumer, connection.relation));
        } else if (relation && (call.sim.options.strandsConnections || (force && relation.dying)))
            call.model.relations.delete(relation);
        else destroyRelation(call.sim, call.model, relation ?? fail(notFound(`relation ${key ?? id}`)));
    },
};
