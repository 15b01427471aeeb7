import type { Job } from "./job";
import type { State } from "./state";
import { MINUTE } from "../util/time";
import { asJson, type Bag } from "../util/values";
import { wantOf } from "./naming";
import { explain } from "./verdict";

/** A refresh waits for nothing but an answer. */
const LONGEST_REFRESH = 2 * MINUTE;

function look(job: Job): Promise<unknown> {
    return job.look({ timeout: Math.min(job.placement.timeouts?.update ?? Infinity, LONGEST_REFRESH) });
}

/** The state of an object that `get` names. Nothing if there is none. */
export function lookUp(job: Job, declared: Bag): Promise<State | undefined> {
    return job.run(async () =>
        (await look(job)) === undefined ? undefined : job.record(declared, { external: true }),
    );
}

/** The state as the server has it now. Nothing if the object is proven gone. */
export function refresh(job: Job, state: State): Promise<{ state: State; drifted: boolean } | undefined> {
    return job.run(async () => {
        const { definition } = job;
        const seen = await look(job);
        if (job.seesSuccessor) return undefined;
        if (seen === undefined) return keepIfNeeded(job, state);

        // A repair that was killed leaves an intent, and nothing new in state.
        if (state.entry.unsettled && !job.resumed) {
            const begun = await job.retry("answer", async (client) =>
                definition.intents?.find(client, job.address, job.want),
            );
            job.resumed = begun === job.key;
        }
        const drift = definition.drift(job.want, seen, job);
        const declared = asJson({ ...state.declared, ...drift });
        job.want = wantOf(definition, declared, state.outputs.name);

        const verdict = definition.judge(job.want, seen, job);
        const needsRepair = verdict.kind === "act" || verdict.kind === "failed";
        if (needsRepair) job.warn(`${explain(verdict)}. The next \`pulumi up\` sees to it`);
        const stillOpen = verdict.kind === "pending" || job.resumed ? state.entry.unsettled : undefined;
        const unsettled = needsRepair ? "a refresh found it in need of repair" : stillOpen;
        const marks = { unfinished: job.resumed || undefined, unsettled };
        return { state: job.record(declared, marks), drifted: Object.keys(drift).length > 0 };
    });
}

async function keepIfNeeded(job: Job, state: State) {
    const { definition, want } = job;
    if (await job.retry("answer", async (client) => definition.stillNeeded?.(client, want, job))) {
        job.warn("it is gone, but others still point at it. The next `pulumi up` restores it under the same name");
        const marks = { unfinished: state.entry.unfinished, unsettled: "a refresh found it missing" };
        return { state: job.record(state.declared, marks), drifted: false };
    }
    // State is about to forget the object, so nothing else would ever clear its intent.
    if (state.entry.unsettled)
        await job.retry("answer", async (client) => definition.intents?.clear(client, job.address, want));
    return undefined;
}
