import { MINUTE } from "../util/time";
import { asJson, type Bag } from "../util/values";
import { findBegun, warnOfLeftover } from "./creation";
import { seesSuccessor } from "./identity";
import type { Job } from "./job";
import { wantOf } from "./naming";
import { record } from "./record";
import type { State } from "./state";
import { explain, harmsOf } from "./verdict";
import { look, retry } from "./waits";

/** A refresh waits for nothing but an answer. */
const LONGEST_REFRESH = 2 * MINUTE;

function glance(job: Job): Promise<unknown> {
    return look(job, { timeout: Math.min(job.placement.timeouts?.update ?? Infinity, LONGEST_REFRESH) });
}

/** The state of an object that `get` names. Nothing if there is none. */
export function lookUp(job: Job, declared: Bag): Promise<State | undefined> {
    return job.run(async () =>
        (await glance(job)) === undefined ? undefined : record(job, declared, { external: true }),
    );
}

/** The state as the server has it now. Nothing if the object is proven gone. */
export function refresh(job: Job, state: State): Promise<{ state: State; drifted: boolean } | undefined> {
    return job.run(async () => {
        const { definition } = job;
        const seen = await glance(job);
        if (seesSuccessor(job)) return undefined;
        if (seen === undefined) return keepIfNeeded(job, state);

        // A repair that was killed leaves an intent, and nothing new in state.
        const begun = job.resumed ? undefined : await findBegun(job);
        if (begun === job.key) job.resumed = job.making = true;
        else if (begun !== undefined) warnOfLeftover(job, begun);
        const drift = definition.drift?.(job.want, seen, job.view) ?? {};
        const declared = asJson({ ...state.declared, ...drift });
        job.want = wantOf(definition, declared, state.outputs.name);

        const verdict = job.heed(definition.judge(job.want, seen, job.view));
        const needsRepair = (verdict.kind === "act" && !verdict.noRepair) || verdict.kind === "failed";
        if (needsRepair) job.warn(`${explain(verdict)}. The next \`pulumi up\` repairs it`);
        const stillOpen = verdict.kind !== "settled" || job.resumed ? state.entry.unsettled : undefined;
        const unsettled = needsRepair ? "a refresh found it in need of repair" : stillOpen;
        const found = needsRepair
            ? harmsOf(verdict).flatMap(({ askedBy = [], byEditOnly }) => (byEditOnly ? [] : askedBy))
            : [];
        const marks = {
            unfinished: job.resumed || undefined,
            wasConfirmed: (job.resumed && !job.neverConfirmed) || undefined,
            unsettled,
            owed: unsettled ? [...new Set([...(state.entry.owed ?? []), ...found])] : undefined,
        };
        return { state: record(job, declared, marks), drifted: Object.keys(drift).length > 0 };
    });
}

async function keepIfNeeded(job: Job, state: State) {
    const { definition, want } = job;
    if (await retry(job, "answer", async (client) => definition.recovery?.stillNeeded?.(client, want, job.view))) {
        job.warn("it is gone, but others still point at it. The next `pulumi up` restores it under the same name");
        const { unfinished, wasConfirmed, unmade, owed } = state.entry;
        const marks = { unfinished, wasConfirmed, unmade, owed, unsettled: "a refresh found it missing" };
        return { state: record(job, state.declared, marks), drifted: false };
    }
    // State is about to forget the object, so nothing else would ever clear its intent.
    if (state.entry.unsettled)
        await retry(job, "answer", async (client) => definition.recovery?.intents.clear(client, job.address, want));
    return undefined;
}
