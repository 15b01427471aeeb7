/**
 * A relation across models can be destroyed minutes after it was made, by the registration of a later one of the same
 * application (see `saas.ts`). No wait on the victim covers that. So it is the later one that notes the others, waits
 * until the offering side has them all, and brings back those that it destroyed.
 */
import type { View } from "../../../core/attempt";
import type { Definition, Observe } from "../../../core/definition";
import { interrupts, type Harm } from "../../../core/harm";
import { act, failed, pending, settled, warning, type ActOptions, type Verdict } from "../../../core/verdict";
import { ConfirmedError, messageOf, NameTakenError, PassingError } from "../../../util/errors";
import { stableHex } from "../../../util/stable";
import { MINUTE, parseDuration, SECOND } from "../../../util/time";
import type { Controller } from "../../client/controller";
import type { ModelSession } from "../../client/model";
import { Refusal, unlessMissing } from "../../client/refusal";
import { inWords, type RelationStatus } from "../../client/wire";
import { actIn, idParts, observeIn, placeIn, TIME_TO_APPEAR, toModel, toOffer } from "../../models/common";
import { intentsIn, mark } from "../../models/intents";
import { judgeConsumption } from "../../models/saas";
import { isOfferUrl, parseOfferUrl } from "../../notation/names";
import { juju } from "../../system";
import { breakingSiblings, foresee } from "./foresee";
import {
    formatEnd,
    integrationInputs,
    pairOf,
    targetOf,
    type IntegrationAttempt,
    type IntegrationShape,
    type Pair,
    type Remote,
    type Survey,
    type Want,
} from "./shape";
import { releaseStranded } from "../../models/stranded";
import { keepsKey, survey, surveyLocally } from "./survey";

/** Juju 4 has no way to tell a dying relation from a living one, so one that is in the way gets this long to go. */
const TIME_TO_LEAVE = 15 * SECOND;

/** Status does not show a relation's `via`, so this annotation keeps it for whoever has to bring the relation back. */
const viaKey = (pair: Pair) => mark(`via-${stableHex(pair, 16)}`);

/** One application's relations into one model are added and removed one at a time. */
function turnOf({ modelUuid, remote }: Survey): ActOptions {
    return {
        lock: remote && `relations ${modelUuid} ${remote.application} ${remote.offeringModel}`,
        repeatAfter: SECOND / 4,
    };
}

function settleTime(want: Want, remote: Remote | undefined): number {
    if (want.settleTime !== undefined) return parseDuration(want.settleTime);
    if (!remote) return 0;
    // The harm is done before the new connection shows. Where connections cannot be seen, time is all there is.
    if (remote.isWatched) return remote.isSkewed && remote.relations.length > 1 ? 5 * SECOND : SECOND / 20;
    return remote.isSkewed ? 30 * SECOND : 5 * SECOND;
}

async function relate(model: ModelSession, endpoints: string[], via: string[]): Promise<void> {
    const params = { endpoints, "via-cidrs": via.length > 0 ? via : undefined };
    type Added = { endpoints: Record<string, { name: string }> };
    const added = await model.call<Added>("Application.AddRelation", params).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        const hint = /ambiguous/.test(error.message)
            ? "Say which endpoints are meant"
            : "Check the endpoints' names and interfaces";
        throw /ambiguous|no relations found|no compatible|endpoint not found|has no ".*" relation/.test(error.message)
            ? new ConfirmedError(`${endpoints.join(" with ")}: ${error.message}. ${hint}`)
            : error;
    });
    if (via.length === 0) return;
    const pair = Object.entries(added.endpoints)
        .map(([application, { name }]) => formatEnd({ application, name }))
        .sort()
        .join(" ");
    await model.annotate({ [viaKey(pair)]: via.join(",") });
}

async function add(
    model: ModelSession,
    want: Want,
    { ends = [], remote, matches }: Survey,
    attempt: IntegrationAttempt,
): Promise<void> {
    const { notes } = attempt;
    if (remote) {
        const siblings = remote.relations.filter((relation) => !matches.includes(relation)).map(pairOf);
        notes.keeps = [...new Set([...(notes.keeps ?? []), ...siblings])];
        notes.earlier = { connections: remote.connections, at: attempt.elapsed };
        if (remote.isSkewed && notes.keeps.length > 0 && matches.length === 0) {
            attempt.warn(
                `${remote.url} may have been consumed in this model more than once, so Juju may break ` +
                    `${remote.application}'s other relations into ${remote.offeringModel}. Any that it does are added again`,
            );
            await model.annotate({ [keepsKey(attempt.address)]: notes.keeps.join(",") });
        }
    }
    await relate(model, ends.map(formatEnd), want.via);
}

function siblingsAtRisk({ remote }: Survey): Harm | undefined {
    return remote?.isSkewed && remote.relations.length > 0 ? breakingSiblings(remote) : undefined;
}

/** Whether a create has met a relation that was there before it. */
const isInTheWay = ({ before, resumed, notes }: View<IntegrationShape>) => !before && !resumed && !notes.sawAbsence;

/** Status lists a dying relation like a living one. Only the refusal to add it again tells them apart. */
async function probe(model: ModelSession, want: Want, found: Survey, attempt: IntegrationAttempt): Promise<void> {
    try {
        await add(model, want, found, attempt);
        attempt.notes.probed = "made";
    } catch (error) {
        if (/is dying/.test(messageOf(error))) attempt.memo.leaving = found.matches[0]?.id;
        else if (error instanceof PassingError && !(error instanceof NameTakenError)) throw error;
        else Object.assign(attempt.notes, { probed: "alive", earlier: undefined });
    }
}

function ownership(want: Want, seen: RelationStatus, view: View<IntegrationShape>) {
    if (view.memo.leaving === seen.id) return "leaving";
    if (!isInTheWay(view) || want.adopt === "exact") return view.notes.probed === "made" ? "ours" : undefined;
    if (view.notes.survey?.isJuju4) return view.elapsed < TIME_TO_LEAVE && !want.adopt ? "leaving" : undefined;
    return view.notes.probed === "alive" ? undefined : "ours";
}

function judge(want: Want, seen: RelationStatus | undefined, view: View<IntegrationShape>): Verdict<IntegrationShape> {
    const { survey: found, keeps = [], probed } = view.notes;
    if (!found) return failed(`there is no model "${want.model}"`);
    if (seen && isInTheWay(view) && !found.isJuju4 && !probed && want.adopt !== "exact") {
        return actIn(
            want,
            "find out whether the existing relation is being removed",
            (model, attempt) => probe(model, want, found, attempt),
            // Juju refuses the request, whichever it is.
            { ...turnOf(found), marksOnly: true },
        );
    }
    if (found.missing)
        return failed(`the model has no application or SAAS "${found.missing}"`, { grace: TIME_TO_APPEAR });
    const consuming = found.consumption && judgeConsumption(found.consumption, found.modelUuid);
    if (consuming) return consuming.kind === "act" ? { ...consuming, createsLater: true } : consuming;
    if (!seen)
        return actIn(want, "add the relation", (model, attempt) => add(model, want, found, attempt), {
            ...turnOf(found),
            harm: siblingsAtRisk(found),
        });
    if (found.matches.length > 1)
        return failed(
            `it is ambiguous: it could be ${found.matches.map(pairOf).join(" or ")}. Say which endpoints are meant`,
        );
    if (/^(suspend|error)/.test(seen.status.status))
        return failed(`its status is ${inWords(seen.status)}`, { grace: MINUTE });

    const { remote } = found;
    const lost = keeps.find((pair) => !remote?.relations.some((relation) => pairOf(relation) === pair));
    if (lost) {
        const restore = async (model: ModelSession) =>
            relate(model, lost.split(" "), (await model.annotations())[viaKey(lost)]?.split(",") ?? []);
        return actIn(want, `restore the relation ${lost}`, restore, turnOf(found));
    }
    if (remote?.unregistered) return pending(remote.unregistered);
    const unchecked =
        remote &&
        !remote.isWatched &&
        !view.before &&
        "this user is not shown the offer's connections, so the offering side cannot be checked";
    return warning(unchecked, settled({ holdFor: settleTime(want, remote) }));
}

function judgeRemoval(
    want: Want,
    seen: RelationStatus,
    { done, notes, memo }: View<IntegrationShape>,
): Verdict<IntegrationShape> {
    // By its id: while this waits its turn, a sibling may bring it back under another.
    const step = `remove relation ${seen.id}`;
    if (done.has(step) || memo.leaving === seen.id) return pending("units are still leaving it");
    const { remote, isJuju4 } = notes.survey ?? {};
    const remove = async (client: Controller) => {
        const model = await client.model(want.model);
        if (want.via.length > 0) await model.annotate({ [viaKey(pairOf(seen))]: "" });
        await unlessMissing(model.call("Application.DestroyRelation", { "relation-id": seen.id, force: want.force }));
        if (remote && !isJuju4) await releaseStranded(client, model, remote.url);
    };
    return act(step, remove, {
        ...(notes.survey && turnOf(notes.survey)),
        harm: interrupts(`break the relation ${pairOf(seen)}`),
    });
}

function observeWith(read: typeof survey): Observe<IntegrationShape> {
    return async (client, want, attempt) => {
        const found = await observeIn(client, want, attempt, (model) => read(client, model, want, attempt));
        attempt.notes.survey = found;
        const seen = found?.matches[0];
        if (!seen) attempt.notes.sawAbsence = true;
        if (seen?.id !== attempt.memo.leaving) delete attempt.memo.leaving;
        return seen;
    };
}

export const integration: Definition<IntegrationShape> = {
    token: "juju:Integration",
    noun: "integration",
    system: juju,
    inputs: integrationInputs,
    rules: [
        ({ endpoints }) =>
            endpoints.every(({ offer }) => offer !== undefined)
                ? { property: "endpoints", reason: "only one of the two can be an offer" }
                : undefined,
        ({ endpoints }) =>
            new Set(endpoints.map(targetOf)).size < 2
                ? { property: "endpoints", reason: "must name two different applications" }
                : undefined,
    ],

    timeouts: { create: 10 * MINUTE, update: 10 * MINUTE, delete: 10 * MINUTE },
    identity: {
        place: (_, { memo, outputs }) => placeIn("relation", memo, outputs.key),
        key: ({ model, endpoints }) =>
            `${model}:${endpoints
                .map((end) => formatEnd({ application: targetOf(end), name: end.endpoint }))
                .sort()
                .join(" ")}`,
        id: ({ model }, seen) => `${model}:${pairOf(seen).replace(" ", ":")}`,
        locate(id) {
            const parts = idParts(id, "model", "application", "endpoint", "other application", "other endpoint");
            const other = { application: parts["other application"], endpoint: parts["other endpoint"] };
            return {
                model: parts.model,
                endpoints: [{ application: parts.application, endpoint: parts.endpoint }, other],
            };
        },
        ownership,
    },
    recovery: {
        intents: intentsIn(
            (want) => want.model,
            (address) => [keepsKey(address)],
        ),
    },

    observe: observeWith(survey),
    observeFor: { get: observeWith(surveyLocally) },
    judge,
    foresee,
    describe: (_want, seen) => ({ key: pairOf(seen), interface: seen.interface }),
    removal: { observe: observeWith(surveyLocally), judge: judgeRemoval },

    sdk: {
        outputs: { key: "plain", interface: "plain" },
        references: {
            model: toModel,
            "endpoints.*.application": { to: ["juju:Application", "juju:ConsumedOffer"], within: "model" },
            "endpoints.*.offer": { ...toOffer, to: ["juju:Offer", "juju:ConsumedOffer"], lendsConnection: false },
        },
        sample({ endpoints }) {
            const name = endpoints.find((end) => end.endpoint)?.endpoint ?? "endpoint";
            const local = (target: string) => (isOfferUrl(target) ? parseOfferUrl(target).name : target);
            const ends = endpoints.map((end) => ({ application: local(targetOf(end)), name: end.endpoint ?? name }));
            return { id: 0, interface: name, endpoints: ends, status: { status: "joined" } };
        },
    },
};
