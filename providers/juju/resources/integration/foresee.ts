/** What a preview says of an integration, beyond its verdict. */
import type { Forecast, Outlook } from "../../../core/forecast";
import { interrupts, type Harm } from "../../../core/harm";
import type { Controller } from "../../client/controller";
import type { RelationStatus } from "../../client/wire";
import { readConsumption } from "../../models/saas";
import { isOfferUrl, parseOfferUrl } from "../../notation/names";
import { pairOf, targetOf, type IntegrationShape, type Remote, type Want } from "./shape";
import { offerUrlOf } from "./survey";

export const breakingSiblings = ({ application, offeringModel }: Pick<Remote, "application" | "offeringModel">): Harm =>
    interrupts(`break ${application}'s other relations into ${offeringModel} for a moment`, { askedBy: ["endpoints"] });

export async function foresee(
    client: Controller,
    want: Want,
    seen: RelationStatus | undefined,
    { before, resumed, notes: { survey } }: Outlook<IntegrationShape>,
): Promise<Forecast> {
    if (seen) {
        const taken = `its name is taken by the relation ${pairOf(seen)}. Unless that is going, give it aliases or adopt: true`;
        return before || resumed || want.adopt ? {} : { warnings: [taken] };
    }
    const url = offerUrlOf(want);
    const forecast = await client.readModel(survey?.modelUuid ?? want.model, async (model) => {
        // A replacement with the same ends has not been looked for.
        const consumption = survey?.consumption ?? (url ? await readConsumption(client, model, url) : undefined);
        const status = survey?.status ?? consumption?.status ?? (await model.status());
        const endpointsOf = (target: string) => {
            const offered = isOfferUrl(target) ? consumption?.offer : status.saas.get(target);
            const bound = status.applications.get(target)?.["endpoint-bindings"];
            return offered?.endpoints?.map(({ name }) => name) ?? (bound && Object.keys(bound).filter(Boolean));
        };
        const warnings = want.endpoints.flatMap((end) => {
            const known = endpointsOf(targetOf(end));
            if (!end.endpoint || !known || known.includes(end.endpoint)) return [];
            return `${targetOf(end)} has no endpoint "${end.endpoint}". It has: ${known.sort().join(", ")}`;
        });

        // The others may be added in this same run, and the offer may be consumed anew.
        if (survey?.remote)
            return { warnings, possible: survey.remote.isSkewed ? [breakingSiblings(survey.remote)] : [] };
        const application = want.endpoints.find((end) => end.application)?.application;
        if (!consumption?.offer || !application) return { warnings };
        const consumptions = ((await model.sequences())[consumption.offer["offer-uuid"]] ?? 1) - 1;
        const offeringModel = parseOfferUrl(consumption.url).model;
        const isSkewed = consumptions > (consumption.saas ? 1 : 0);
        return { warnings, possible: isSkewed ? [breakingSiblings({ application, offeringModel })] : [] };
    });
    return forecast ?? {};
}
