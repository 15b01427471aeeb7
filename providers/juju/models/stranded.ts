/**
 * Juju 3.6 removes a relation that no unit has joined at once, and never tells the offering model. The connection
 * there is stranded: it keeps the offer from being removed, and serves the same relation if that is added again.
 */
import { ConfirmedError } from "../../util/errors";
import { SECOND, within } from "../../util/time";
import type { Controller } from "../client/controller";
import type { ModelSession } from "../client/model";
import { unlessMissing } from "../client/refusal";
import { parseOfferUrl } from "../notation/names";
import { connectionsFrom, saasOf, withoutController } from "./saas";

/** Nothing but time tells a stranded connection from one that is draining. */
export const TIME_TO_DRAIN = 30 * SECOND;

const LONGEST_RELEASE = 5 * SECOND;

/** Removes the offer's connections from a model that no longer has any relation to it. */
async function release({ offering }: Controller, model: ModelSession, url: string): Promise<void> {
    // Read before the status, so that none of them can belong to a relation that was added since.
    const connections = connectionsFrom(await offering.offer(url), model.uuid);
    if (connections.length === 0) return;
    const status = await model.status();
    const urls = status.relations.map(({ endpoints }) => saasOf(status, endpoints)?.["offer-url"]);
    if (urls.some((used) => used && withoutController(used) === withoutController(url))) return;
    const offeringModel = await offering.model(parseOfferUrl(url).model);
    for (const id of connections)
        await unlessMissing(offeringModel.call("Application.DestroyRelation", { "relation-id": id }));
}

/** Only a try: the offering model may be someone else's, or gone. An offer that is held up names the cure. */
export async function releaseStranded(client: Controller, model: ModelSession, url: string): Promise<void> {
    const silence = () => new ConfirmedError("no answer");
    await within(LONGEST_RELEASE, release(client, model, url), silence).catch((error: unknown) => {
        if (!(error instanceof ConfirmedError)) throw error;
    });
}
