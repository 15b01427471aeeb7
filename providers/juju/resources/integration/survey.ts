/** Reads a relation, and for one across models all that it could harm. */
import type { Controller } from "../../client/controller";
import type { ModelSession } from "../../client/model";
import type { OfferDetails, RelationStatus, Status } from "../../client/wire";
import { mark } from "../../models/intents";
import { connectionsFrom, readConsumption, saasOf, withoutController } from "../../models/saas";
import { isOfferUrl, parseOfferUrl } from "../../notation/names";
import { registrations } from "./registration";
import { pairOf, type IntegrationAttempt, type LocalEnd, type Remote, type Survey, type Want } from "./shape";
import { TIME_TO_DRAIN } from "../../models/stranded";

/** The annotation in which an unfinished create lists the relations that it must bring back. */
export const keepsKey = (address: string): string => mark(`keeps-${address}`);

export const offerUrlOf = ({ endpoints }: Want): string | undefined =>
    endpoints.map(({ offer }) => offer).find((offer) => offer !== undefined && isOfferUrl(offer));

function localEnds(want: Want, saasName: string | undefined): LocalEnd[] | undefined {
    const url = offerUrlOf(want);
    if (url && !saasName) return undefined;
    return want.endpoints.map(({ application, offer, endpoint }) => ({
        application: application ?? (offer === url ? saasName : offer) ?? "",
        name: endpoint,
    }));
}

function relationsBetween(status: Status, ends: LocalEnd[] | undefined, known: string | undefined): RelationStatus[] {
    const has = (relation: RelationStatus, end: LocalEnd) =>
        relation.endpoints.some(
            ({ application, name }) => application === end.application && name === (end.name ?? name),
        );
    const matches = status.relations.filter(
        (relation) => relation.endpoints.length === 2 && ends?.every((end) => has(relation, end)),
    );
    // Where endpoints were left out, another relation between the two applications is not ours.
    const endpointNames = (pair: string) =>
        String(
            pair
                .split(" ")
                .map((end) => end.split(":")[1])
                .sort(),
        );
    return known === undefined
        ? matches
        : matches.filter((relation) => endpointNames(pairOf(relation)) === endpointNames(known));
}

/** The SAAS that the relation in state was made with. */
function earlierSaas({ endpoints }: Want, known: string | undefined): string | undefined {
    return known
        ?.split(" ")
        .map((end) => end.split(":")[0])
        .find((name) => !endpoints.some((end) => end.application === name));
}

const aboutModel = async (model: ModelSession) => ({ modelUuid: model.uuid, isJuju4: (await model.about()).isJuju4 });

/** Without the offering controller, which may be gone by now. */
export const surveyLocally: typeof survey = async (_client, model, want, { before, elapsed }) => {
    const [base, status, known] = [await aboutModel(model), await model.status(elapsed), before?.outputs.key];
    const ends = localEnds(want, earlierSaas(want, known));
    return {
        ...base,
        status,
        ends,
        matches: relationsBetween(status, ends, known),
        remote: ends && outline(status, ends),
    };
};

export async function survey(
    client: Controller,
    model: ModelSession,
    want: Want,
    attempt: IntegrationAttempt,
): Promise<Survey> {
    const { elapsed, notes } = attempt;
    const url = offerUrlOf(want);
    const known = attempt.before?.outputs.key;
    const earlierName = earlierSaas(want, known);
    const base = await aboutModel(model);

    // The offers are read before the status that they are counted against. The last reading says which to read.
    const offers = new Map<string, OfferDetails | undefined>();
    const reading = [...(notes.offerUrls ?? [])].filter((one) => one !== url);
    await Promise.all(reading.map(async (one) => offers.set(one, await client.offering.offer(one))));
    const consumption = url === undefined ? undefined : await readConsumption(client, model, url, earlierName, elapsed);
    const status = consumption?.status ?? (await model.status(elapsed));
    if (consumption?.saas) offers.set(consumption.saas["offer-url"], consumption.offer);

    const ends = localEnds(want, consumption?.saas?.name);
    const named = ends?.map((end) => end.application) ?? want.endpoints.flatMap((end) => end.application ?? []);
    const missing = named.find((name) => !status.applications.has(name) && !status.saas.has(name));
    const matches = relationsBetween(status, ends, known);
    const remote = ends && outline(status, ends);
    if (remote) {
        if (attempt.resumed) notes.keeps ??= (await model.annotations())[keepsKey(attempt.address)]?.split(",");
        Object.assign(remote, await examine({ client, model, status, offers, attempt }, remote, matches[0]));
    }
    return { ...base, status, ends, missing, matches, consumption, remote };
}

const offeringModelOf = (url: string): string => (isOfferUrl(url) ? parseOfferUrl(url).model : url);

/** What status alone says. Nothing for a relation within the model. */
function outline(status: Status, ends: LocalEnd[]): Remote | undefined {
    const url = saasOf(status, ends)?.["offer-url"];
    const application = ends.find((end) => !status.saas.has(end.application))?.application;
    if (url === undefined || application === undefined) return undefined;
    const offeringModel = offeringModelOf(url);
    const relations = status.relations.filter(({ endpoints }) => {
        const saas = saasOf(status, endpoints);
        const isLive =
            saas && saas.status.status !== "terminated" && offeringModelOf(saas["offer-url"]) === offeringModel;
        return isLive && endpoints.some((end) => end.application === application);
    });
    return { url, application, offeringModel, relations, isWatched: false, isSkewed: false, connections: [] };
}

interface Sources {
    client: Controller;
    model: ModelSession;
    status: Status;
    offers: Map<string, OfferDetails | undefined>;
    attempt: IntegrationAttempt;
}

/** What the offering side says. */
async function examine(
    { client, model, status, offers, attempt }: Sources,
    remote: Remote,
    own: RelationStatus | undefined,
): Promise<Partial<Remote>> {
    const { notes } = attempt;
    const urlOf = (relation: RelationStatus) => saasOf(status, relation.endpoints)?.["offer-url"] ?? "";
    notes.offerUrls = new Set([remote.url, ...remote.relations.map(urlOf)].filter(isOfferUrl));
    // One that is read only now is too late to count with, but it tells of skew before the first write.
    const isUnread = !offers.has(remote.url) && notes.offerUrls.has(remote.url);
    const offer = isUnread ? await client.offering.offer(remote.url) : offers.get(remote.url);
    const connections = connectionsFrom(offer, model.uuid);

    let isWatched = true;
    let unregistered: string | undefined;
    for (const relation of remote.relations) {
        const url = urlOf(relation);
        const details = offers.get(url);
        const visible = details !== undefined && (await client.offering.seesAllOf(details));
        if (visible) {
            const present = connectionsFrom(details, model.uuid);
            const all = status.relations.filter((one) => withoutController(urlOf(one)) === withoutController(url));
            const known = registrations.for(`${model.uuid} ${details["offer-uuid"]}`);
            known.record(
                present,
                all.map(({ id }) => id),
            );
            if (known.covers(relation.id, present) && (relation !== own || includesOurs(present, attempt))) continue;
        } else if (offers.has(url) || !isOfferUrl(url)) {
            isWatched = false;
            continue;
        }
        unregistered ??= `the offering model has not registered ${pairOf(relation)} yet`;
    }
    notes.isSkewed ??= await isSkewed(client, model, offer);
    return { isWatched, unregistered, connections, isSkewed: notes.isSkewed };
}

/** A connection that has yet to drain must not pass for ours. One that outlasts that was stranded, and is ours again. */
function includesOurs(connections: number[], { notes: { earlier }, elapsed }: IntegrationAttempt): boolean {
    if (!earlier || connections.some((id) => !earlier.connections.includes(id))) return true;
    return elapsed - earlier.at >= TIME_TO_DRAIN;
}

/** A sequence of 2 means that the one consumption got version 1, which is never the higher of two. */
async function isSkewed(client: Controller, model: ModelSession, offer: OfferDetails | undefined): Promise<boolean> {
    if (!offer) return true;
    if ((await client.offering.about()).isJuju4) return false;
    return (await model.sequences())[offer["offer-uuid"]] !== 2;
}
