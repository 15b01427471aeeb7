/**
 * An offer as a consuming model knows it: a SAAS.
 *
 * Juju 3.6 numbers each consumption of an offer in a model, and registering a relation with a higher number destroys
 * the application's other relations into the offering model. So each offer is consumed once, under one name, and two
 * first consumptions never overlap.
 */
import { act, failed, pending, type Verdict } from "../../core/verdict";
import { ConfirmedError, NameTakenError, PassingError } from "../../util/errors";
import { stableHex } from "../../util/stable";
import { inTurn } from "../../util/turns";
import type { Controller } from "../client/controller";
import type { ModelSession } from "../client/model";
import { unlessMissing } from "../client/refusal";
import { isAlive, type OfferDetails, type SaasStatus, type Status } from "../client/wire";
import { nameFrom, parseOfferUrl, untag } from "../notation/names";
import { TIME_TO_APPEAR, type OnController } from "./common";
import { mark } from "./intents";

export interface Saas extends SaasStatus {
    name: string;
}

export interface Consumption {
    url: string;
    /** Nothing if there is none at the URL that the user may see. */
    offer: OfferDetails | undefined;
    saas: Saas | undefined;
    /** The SAAS stands for an offer that has been removed, even if another has taken its URL. */
    isStale: boolean;
    /** Read after the offer. */
    status: Status;
}

/** Status does not say which offer a SAAS stands for, so this annotation does: "<controller UUID> <offer UUID>". */
export const originKey = (name: string): string => mark(`saas-${name}`);

export const withoutController = (url: string): string => url.slice(url.indexOf(":") + 1);

export function connectionsFrom(offer: OfferDetails | undefined, modelUuid: string): number[] {
    return (offer?.connections ?? [])
        .filter((one) => untag(one["source-model-tag"]) === modelUuid)
        .map((one) => one["relation-id"]);
}

/** The SAAS at one end of a relation. Nothing for a relation within the model. */
export function saasOf(status: Status, ends: { application: string }[]) {
    return ends.map(({ application }) => status.saas.get(application)).find((saas) => saas !== undefined);
}

/** The model's SAAS for this URL; the one called `name`, if there are several. */
async function findSaas({ offering }: Controller, model: ModelSession, status: Status, url: string, name?: string) {
    const [path, { uuid }] = await Promise.all([offering.localUrl(url), offering.about()]);
    const matching = [...status.saas].filter(([, saas]) => withoutController(saas["offer-url"]) === path);
    const annotations = matching.length > 0 ? await model.annotations() : {};
    const candidates = matching.flatMap(([name, saas]) => {
        const [controller = uuid, offerUuid] = annotations[originKey(name)]?.split(" ") ?? [];
        // Two controllers can each have an offer at one URL.
        return controller === uuid ? [{ ...saas, name, offerUuid }] : [];
    });
    return candidates.find((saas) => saas.name === name) ?? candidates[0];
}

export async function readConsumption(
    client: Controller,
    model: ModelSession,
    url: string,
    name?: string,
    waited = 0,
): Promise<Consumption> {
    const offer = await client.offering.offer(url);
    const status = await model.status(waited);
    const saas = await findSaas(client, model, status, url, name);
    const uuid = offer?.["offer-uuid"];
    const wasRecreated = async () =>
        uuid !== undefined &&
        (saas?.offerUuid ?? uuid) !== uuid &&
        // Someone may have renewed it by hand since our annotation.
        connectionsFrom(offer, model.uuid).length === 0 &&
        !(uuid in (await model.sequences()));
    return { url, offer, saas, status, isStale: saas?.status.status === "terminated" || (await wasRecreated()) };
}

/** The next move towards a usable SAAS. Nothing once there is one. Without `name`, any name will do. */
export function judgeConsumption(
    { url, offer, saas, isStale }: Consumption,
    modelUuid: string,
    name?: string,
): Verdict<OnController> | undefined {
    if (!offer) {
        const reason = `there is no offer at ${url} that this user may see. Check the URL, and the user's access to the offer`;
        return failed(reason, { grace: TIME_TO_APPEAR });
    }
    if (saas && !isStale)
        return isAlive(saas.life) ? undefined : pending(`the earlier SAAS "${saas.name}" is still being removed`);
    const step = saas ? `remove the SAAS "${saas.name}", whose offer has ended` : `consume ${url}`;
    return act(step, (client) => advance(client, modelUuid, url, name), {
        maxRuns: saas && Infinity,
        createsLater: !!saas,
    });
}

function advance(client: Controller, modelUuid: string, url: string, name: string | undefined): Promise<void> {
    // By the offer's name alone, since two offers of one name also compete for the name of the SAAS.
    return inTurn(`${modelUuid} ${parseOfferUrl(url).name}`, async () => {
        const model = await client.model(modelUuid);
        const { saas, isStale, status } = await readConsumption(client, model, url, name);
        if (!saas) await consume(client, model, url, chooseName(status, url, name));
        else if (isStale) await removeSaas(model, saas.name, true);
    });
}

function chooseName(status: Status, url: string, wanted: string | undefined): string {
    const plain = nameFrom(parseOfferUrl(url).name);
    const names = wanted ? [wanted] : [plain, `${plain}-x${stableHex(url, 6)}`];
    const free = names.find((name) => !status.applications.has(name) && !status.saas.has(name));
    if (free) return free;
    throw new ConfirmedError(
        `the model has another application or SAAS called "${names.join('" and "')}". Choose another name`,
    );
}

async function consume({ offering }: Controller, model: ModelSession, url: string, name: string): Promise<void> {
    type Details = { offer: OfferDetails; macaroon: object; "external-controller"?: { "controller-alias": string } };
    const path = await offering.localUrl(url);
    const params = { "offer-urls": { "offer-urls": [path], "bakery-version": 3 } };
    const {
        offer,
        macaroon,
        "external-controller": source,
    } = await offering.one<Details>("ApplicationOffers.GetConsumeDetails", params);
    const [here, there] = await Promise.all([model.about(), offering.about()]);
    const alias = parseOfferUrl(url).controller ?? (source?.["controller-alias"] || "external");
    const request = {
        ...offer,
        "offer-url": here.uuid === there.uuid ? path : `${alias}:${path}`,
        "application-alias": name,
        "external-controller": source,
        macaroon,
    };
    await model.annotate({ [originKey(name)]: `${there.uuid} ${offer["offer-uuid"]}` });
    await model.one("Application.Consume", { args: [request] }).catch((error: unknown) => {
        // The next reading shows who took the name.
        throw error instanceof NameTakenError ? new PassingError(error.message) : error;
    });
}

export async function removeSaas(model: ModelSession, name: string, force: boolean): Promise<void> {
    if (force && (await model.about()).isJuju4) {
        // Its force does not reach relations that are dying already, as they are for good once the offer is gone.
        const own = (await model.status()).relations.filter(({ endpoints }) =>
            endpoints.some(({ application }) => application === name),
        );
        for (const { id } of own)
            await unlessMissing(model.call("Application.DestroyRelation", { "relation-id": id, force }));
    }
    const applications = [{ "application-tag": `application-${name}`, force }];
    await unlessMissing(model.one("Application.DestroyConsumedApplications", { applications }));
}
