import type { Attempt, View } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { field, type Comparison, type Stored } from "../../core/fields";
import type { Forecast, Outlook } from "../../core/forecast";
import { interrupts } from "../../core/harm";
import { act, failed, pending, settled, type Verdict } from "../../core/verdict";
import { ConfirmedError, PassingError } from "../../util/errors";
import { stableUuid } from "../../util/stable";
import { MINUTE } from "../../util/time";
import { listSome } from "../../util/values";
import * as z from "../../util/zod";
import type { Controller } from "../client/controller";
import { Refusal, unlessMissing } from "../client/refusal";
import type { OfferDetails } from "../client/wire";
import {
    defined,
    fixed,
    inModelInputs,
    observeIn,
    sameSet,
    toApplication,
    toModel,
    type InModel,
    type ModelMemo,
    type OnController,
} from "../models/common";
import { modelIntents } from "../models/intents";
import { saasOf, withoutController } from "../models/saas";
import { applicationName, endpointName, isUuid, nameFrom, parseOfferUrl, untag } from "../notation/names";
import { juju } from "../system";
import { TIME_TO_DRAIN } from "../models/stranded";

const compareEndpoints: Comparison<{ endpoints: string[] }, Stored<object, { immutable: boolean }>> = (
    before,
    after,
    { memo },
) => (sameSet(before.endpoints, after.endpoints) ? "none" : memo.immutable ? "replace" : "update");

export const offerInputs = z.strictObject({
    ...inModelInputs,
    name: fixed(applicationName).optional(),
    application: fixed(applicationName),
    endpoints: field(z.array(endpointName).min(1), { compare: compareEndpoints }),
    force: z.boolean().default(false),
});

type Want = Named<typeof offerInputs>;

/** One connection to the offer. */
interface Consumer {
    name: string;
    /** Its relation has gone, so it is draining. */
    isLeaving: boolean;
}

interface OfferShape extends InModel {
    want: Want;
    seen: OfferDetails;
    atRemoval: { consumers: Consumer[] };
    outputs: { name: string; url: string; uuid: string; application: string; endpoints: string[] };
    memo: ModelMemo & { /** Juju 4 cannot change an offer. */ immutable?: boolean };
}

export const endpointsOf = (offer: OfferDetails): string[] => (offer.endpoints ?? []).map(({ name }) => name).sort();

function observe(client: Controller, want: Want, attempt: Attempt<OfferShape>): Promise<OfferDetails | undefined> {
    return observeIn(client, want, attempt, async (model) => {
        const [entry, { isJuju4, user }] = await Promise.all([client.entryOf(model.uuid), model.about()]);
        if (!entry) throw new ConfirmedError(`its model answers, but this controller does not list it for ${user}`);
        attempt.memo.immutable = isJuju4 || undefined;
        const offer = await client.offer(`${entry.owner}/${entry.name}.${want.name}`);
        if (!offer || (await client.administers(offer))) return offer;
        throw new ConfirmedError(`it exists, and ${user} is not an admin of it or of its model`);
    });
}

async function write(client: Controller, want: Want): Promise<void> {
    const offer = {
        "model-tag": `model-${(await client.model(want.model)).uuid}`,
        "offer-name": want.name,
        "application-name": want.application,
        "application-description": "",
        endpoints: Object.fromEntries(want.endpoints.map((name) => [name, name])),
    };
    await client.one("ApplicationOffers.Offer", { Offers: [offer] });
}

function judge(want: Want, seen: OfferDetails | undefined, { memo }: View<OfferShape>): Verdict<OnController> {
    // Juju 3.6 silently overwrites an offer of the same name, so the reading and the write must not be parted.
    if (!seen)
        return act("create the offer", (client) => write(client, want), {
            lock: `offer ${memo.model?.[0]} ${want.name}`,
        });
    if (seen["application-name"] !== want.application)
        return failed(`it offers ${seen["application-name"]}, not ${want.application}`);
    if (sameSet(endpointsOf(seen), want.endpoints)) return settled();
    if (memo.immutable)
        return failed(`it offers ${endpointsOf(seen).join(", ")}, and Juju 4 cannot change an offer's endpoints`);
    return act("change the endpoints", (client) => write(client, want), {
        harm: endpointsOf(seen).every((name) => want.endpoints.includes(name))
            ? undefined
            : interrupts(
                  `stop offering ${listSome(endpointsOf(seen).filter((name) => !want.endpoints.includes(name)))}`,
                  { askedBy: ["endpoints"] },
              ),
    });
}

async function foresee(
    client: Controller,
    want: Want,
    seen: OfferDetails | undefined,
    { unknown }: Outlook<OfferShape>,
): Promise<Forecast> {
    if (unknown.includes("endpoints")) return seen ? { possible: [interrupts("stop offering an endpoint")] } : {};
    const added = want.endpoints.filter((name) => !seen || !endpointsOf(seen).includes(name));
    if (added.length === 0) return {};
    const { application } = want;
    const status = await client.readModel(want.model, (model) => model.status());
    const known = Object.keys(status?.applications.get(application)?.["endpoint-bindings"] ?? {}).filter(Boolean);
    const lacking = known.length > 0 ? added.filter((name) => !known.includes(name)) : [];
    return {
        warnings: lacking.map((name) => `${application} has no endpoint "${name}". It has: ${known.sort().join(", ")}`),
    };
}

/** Those models that the user may see give their names, and whether they still have a relation to the offer. */
async function consumersOf(client: Controller, offer: OfferDetails): Promise<Consumer[]> {
    const describe = async ({
        username,
        "source-model-tag": tag,
    }: {
        username: string;
        "source-model-tag": string;
    }) => {
        const entry = await client.entryOf(untag(tag));
        const status = entry && (await client.readModel(entry.uuid, (model) => model.status()));
        const urls = status?.relations.map(({ endpoints }) =>
            withoutController(saasOf(status, endpoints)?.["offer-url"] ?? ""),
        );
        return {
            name: `${username} in model ${entry ? `${entry.owner}/${entry.name}` : untag(tag)}`,
            isLeaving: urls !== undefined && !urls.includes(offer["offer-url"]),
        };
    };
    return Promise.all((offer.connections ?? []).map(describe));
}

/** For the integrations that the same run removes. */
const TIME_TO_LEAVE = MINUTE;

function judgeRemoval(
    want: Want,
    seen: OfferDetails & OfferShape["atRemoval"],
    { memo, elapsed }: View<OfferShape>,
): Verdict<OnController> {
    const consumers = [...new Set(seen.consumers.map(({ name }) => name))];
    const haveAllLeft = seen.consumers.every(({ isLeaving }) => isLeaving);
    // On Juju 4 only force ends a stranded connection, and it reaches no other offer.
    const areStranded = !!memo.immutable && haveAllLeft && elapsed >= TIME_TO_LEAVE + TIME_TO_DRAIN;
    const force = want.force || areStranded;
    if (consumers.length > 0 && !force) {
        const held = `it still has ${seen.consumers.length} connection(s), by ${consumers.join(", ")}`;
        const ids = seen.connections?.map((one) => one["relation-id"]) ?? [];
        const byHand = memo.immutable
            ? ""
            : `run \`juju remove-relation\` in the offer's model for each of ${ids.join(", ")}, or `;
        const reason = `${held}. Remove those integrations. If they are gone, ${byHand}set force: true`;
        return haveAllLeft ? pending(reason) : failed(reason, { grace: TIME_TO_LEAVE });
    }
    return act(
        "remove the offer",
        (client: Controller) =>
            unlessMissing(
                client.one("ApplicationOffers.DestroyOffers", { "offer-urls": [seen["offer-url"]], force }),
            ).catch(async (error: unknown) => {
                // One reading can list fewer connections than there are.
                const isInUse =
                    error instanceof Refusal && (await client.offer(seen["offer-url"]))?.connections?.length;
                throw isInUse ? new PassingError(error.message) : error;
            }),
        { harm: interrupts(["remove the offer", ...consumers].join(", cutting off ")) },
    );
}

/** For mocks, where a model's name cannot be looked up. */
export function sampleOffer(url: string, application: string, endpoints: string[]): OfferDetails {
    return {
        "offer-url": url,
        "offer-uuid": stableUuid(url),
        "offer-name": parseOfferUrl(url).name,
        "application-name": application,
        endpoints: endpoints.map((name) => ({ name, role: "provider", interface: name })),
    };
}

export const offer: Definition<OfferShape> = {
    token: "juju:Offer",
    noun: "offer",
    system: juju,
    inputs: offerInputs,

    identity: {
        naming: { from: nameFrom, random: false },
        key: ({ model, name }) => `${model}.${name}`,
        id: (_want, seen) => seen["offer-url"],
        locate: (url) => ({ url, model: parseOfferUrl(url).model, name: parseOfferUrl(url).name }),
        uid: (seen) => seen["offer-uuid"],
    },
    recovery: { intents: modelIntents },

    observe,
    judge,
    drift: (want, seen) =>
        defined({
            application: seen["application-name"] === want.application ? undefined : seen["application-name"],
            endpoints: sameSet(endpointsOf(seen), want.endpoints) ? undefined : endpointsOf(seen),
        }),
    foresee,
    describe: ({ name }, seen) => ({
        name,
        url: seen["offer-url"],
        uuid: seen["offer-uuid"],
        application: seen["application-name"],
        endpoints: endpointsOf(seen),
    }),
    removal: {
        async observe(client, want, attempt) {
            const seen = await observe(client, want, attempt);
            return seen && { ...seen, consumers: await consumersOf(client, seen) };
        },
        judge: judgeRemoval,
    },

    sdk: {
        outputs: { name: "in id", url: "in id", uuid: "plain", application: "plain", endpoints: "plain" },
        references: { model: toModel, application: toApplication },
        sample({ model, name, application = name, endpoints = [] }, earlier) {
            const mocked = earlier("juju:Model", model) as { name: string; owner: string } | undefined;
            const modelName = mocked?.name ?? (isUuid(model) ? `model-${model.slice(0, 8)}` : model);
            const path = model.includes("/") ? model : `${mocked?.owner ?? "admin"}/${modelName}`;
            return sampleOffer(`${path}.${name}`, application, endpoints);
        },
    },
};
