/**
 * Juju numbers runs itself, and a request for one can carry no mark. So before it is sent, an annotation says which
 * run was the last, and the first like run after that is ours. The annotation stays as long as the resource does:
 * unlike an intent, it must also outlast a kill between the confirmation and Pulumi's checkpoint.
 */
import { isDeepStrictEqual } from "node:util";
import type { Attempt } from "../../../core/attempt";
import { stableHex } from "../../../util/stable";
import { inTurn } from "../../../util/turns";
import { isBag } from "../../../util/values";
import type { ModelSession } from "../../client/model";
import { Refusal } from "../../client/refusal";
import { mark } from "../../models/intents";
import { unitTag } from "../../models/units";
import { enqueue, listRuns, type Run } from "./operations";
import { applicationOf, type ActionShape, type Want } from "./shape";

export const claimKey = ({ memo, address }: Pick<Attempt<ActionShape>, "memo" | "address">): string =>
    memo.claim ?? mark(`action-${address}`);

/** Tells an edit that came after a crash. It is too short to give a secret trigger away. */
const gistOf = ({ unit, action, params, triggers }: Want) =>
    stableHex(JSON.stringify([unit, action, params, triggers]), 4);

export const isOn = (want: Want, { unit }: Run): boolean =>
    want.unit.endsWith("/leader") ? applicationOf({ unit }) === applicationOf(want) : unit === want.unit;

/** Juju fills in the defaults, also inside an object. */
function includes(live: unknown, declared: unknown): boolean {
    if (!isBag(live) || !isBag(declared)) return isDeepStrictEqual(live, declared);
    return Object.entries(declared).every(([key, value]) => includes(live[key], value));
}

/** The id of the run that an earlier request of this resource began. */
export async function findClaimed(
    model: ModelSession,
    want: Want,
    attempt: Attempt<ActionShape>,
): Promise<number | undefined> {
    const [gist, relation, id] = (await model.annotations())[claimKey(attempt)]?.split(" ") ?? [];
    if (gist !== gistOf(want)) return undefined;
    if (relation === "is") return Number(id);
    const runs = await listRuns(model, want.action);
    return runs.find((run) => run.id > Number(id) && isOn(want, run) && includes(run.params, want.params))?.id;
}

export function start(model: ModelSession, want: Want, attempt: Attempt<ActionShape>): Promise<void> {
    const key = (attempt.memo.claim = claimKey(attempt));
    const claim = (text: string) => model.annotate({ [key]: text && `${gistOf(want)} ${text}` });
    return inTurn(`actions ${model.uuid} ${want.action}`, async () => {
        delete attempt.notes.id;
        // An earlier request may have taken effect since the last reading.
        const begun = await findClaimed(model, want, attempt);
        if (begun !== undefined && begun !== attempt.notes.reported) return;
        await claim(`after ${(await listRuns(model, want.action)).at(-1)?.id ?? -1}`);
        const receiver = want.unit.endsWith("/leader") ? want.unit : unitTag(want.unit);
        attempt.notes.id = await enqueue(model, receiver, want.action, want.params).catch(async (error: unknown) => {
            // Juju 3.6 records a run that it refuses.
            if (error instanceof Refusal) await claim("");
            throw error;
        });
        await claim(`is ${attempt.notes.id}`);
    });
}
