import type { Definition, Named, Observe } from "../../core/definition";
import { interrupts } from "../../core/harm";
import { failed, pending, settled } from "../../core/verdict";
import { MINUTE } from "../../util/time";
import * as z from "../../util/zod";
import { inWords, isAlive, type Status } from "../client/wire";
import { connection } from "../connection";
import {
    actIn,
    fixed,
    idParts,
    inModelInputs,
    observeIn,
    placeIn,
    toModel,
    toOffer,
    type InModel,
} from "../models/common";
import { modelIntents } from "../models/intents";
import {
    judgeConsumption,
    originKey,
    readConsumption,
    removeSaas,
    withoutController,
    type Consumption,
    type Saas,
} from "../models/saas";
import { applicationName, nameFrom, offerUrl } from "../notation/names";
import { juju } from "../system";

export const consumedOfferInputs = z.strictObject({
    ...inModelInputs,
    name: fixed(applicationName).optional(),
    offer: fixed(offerUrl),
    offerConnection: connection,
    force: z.boolean().default(false),
});

interface ConsumedOfferShape extends InModel {
    want: Named<typeof consumedOfferInputs>;
    seen: { saas: Saas; relations: number };
    outputs: { name: string; url: string; endpoints: string[] };
    notes: { consumption: Consumption };
}

function reading(status: Status, saas: Saas) {
    const relations = status.relations.filter(({ endpoints }) =>
        endpoints.some((end) => end.application === saas.name),
    );
    return { saas, relations: relations.length };
}

/** Without the offering controller, which may be gone by now. */
const readSaas: Observe<ConsumedOfferShape> = (client, want, attempt) =>
    observeIn(client, want, attempt, async (model) => {
        const status = await model.status(attempt.elapsed);
        const saas = status.saas.get(want.name);
        return saas && reading(status, { ...saas, name: want.name });
    });

/** Juju 4 gives every SAAS the endpoint that every application has. */
function offeredEndpoints(saas: Saas, consumption: Consumption | undefined): string[] {
    const isOffered = (name: string) =>
        name !== "juju-info" || consumption?.offer?.endpoints?.some((one) => one.name === name);
    const names = (saas.endpoints ?? []).map(({ name }) => name);
    return (names.length > 1 ? names.filter(isOffered) : names).sort();
}

export const consumedOffer: Definition<ConsumedOfferShape> = {
    token: "juju:ConsumedOffer",
    noun: "consumed offer",
    system: juju,
    inputs: consumedOfferInputs,
    identity: {
        place: ({ name }, { memo }) => placeIn("saas", memo, name),
        naming: { from: nameFrom, random: false },
        key: ({ model, name }) => `${model}:${name}`,
        locate: (id) => idParts(id, "model", "name"),
        // One whose offer has ended is of no use to anyone, and is renewed.
        ownership: (_want, { saas }) =>
            saas.status.status === "terminated" ? "ours" : isAlive(saas.life) ? undefined : "leaving",
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            const consumption = await readConsumption(client, model, want.offer, want.name, attempt.elapsed);
            attempt.notes.consumption = consumption;
            return consumption.saas?.name === want.name ? reading(consumption.status, consumption.saas) : undefined;
        }),
    observeFor: { get: readSaas },
    judge(want, seen, { notes: { consumption }, memo }) {
        if (!consumption || !memo.model?.[0]) return failed(`there is no model "${want.model}"`);
        const next = judgeConsumption(consumption, memo.model[0], want.name);
        if (next) return next;
        if (seen?.saas.status.status === "error")
            return failed(`its status is ${inWords(seen.saas.status)}`, { grace: MINUTE });
        if (seen) return settled();
        const other = consumption.saas?.name;
        return failed(
            `the model already consumes ${want.offer} as "${other}", and a second name for one offer makes Juju lose ` +
                `relations. Set name: "${other}" and adopt: true`,
        );
    },
    describe: ({ name }, { saas }, { notes }) => ({
        name,
        url: saas["offer-url"],
        endpoints: offeredEndpoints(saas, notes.consumption),
    }),
    removal: {
        async observe(client, want, attempt) {
            const seen = await readSaas(client, want, attempt);
            return seen && withoutController(seen.saas["offer-url"]).endsWith(withoutController(want.offer))
                ? seen
                : undefined;
        },
        judge(want, { saas, relations }) {
            const hasEnded = saas.status.status === "terminated";
            if (!isAlive(saas.life) && !hasEnded) return pending("it is dying");
            if (relations > 0 && !want.force && !hasEnded) {
                return failed(
                    `removing it would also remove its ${relations} relation(s). Remove those first, or set force: true`,
                    { grace: MINUTE },
                );
            }
            return actIn(
                want,
                "remove the SAAS",
                async (model) => {
                    await model.annotate({ [originKey(want.name)]: "" });
                    await removeSaas(model, want.name, want.force || hasEnded);
                },
                { harm: interrupts(`remove the SAAS, and its ${relations} relation(s)`) },
            );
        },
    },

    sdk: {
        outputs: { name: "in id", url: "plain", endpoints: "plain" },
        references: { model: toModel, offer: { ...toOffer, lendsConnection: false } },
        sample: ({ name, offer = `admin/model.${name}` }) => ({
            saas: { name, "offer-url": offer, life: "", status: { status: "active" } },
            relations: 0,
        }),
    },
};
