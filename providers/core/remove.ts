import type { Bag } from "../util/values";
import { findBegun, warnOfLeftover } from "./creation";
import { gate } from "./gate";
import { namesOf, observe, ownershipOf, seesSuccessor } from "./identity";
import type { Job } from "./job";
import type { State } from "./state";
import { failed, settled } from "./verdict";
import { retry, waitUntil } from "./waits";

/**
 * Deletes the object, and returns once consecutive readings prove it gone.
 *
 * @param holder The outputs as the engine holds them.
 */
export function remove(job: Job, state: State, holder: Bag): Promise<void> {
    const { definition, deployment, want } = job;
    const { removal } = definition;
    if (!removal || removal.skipped?.(want)) return Promise.resolve();
    const names = namesOf(definition, state);

    const read = async () => {
        const seen = await observe(job);
        if (seen === undefined || seesSuccessor(job) || ownershipOf(job) === "foreign") return settled();
        const rivals = gate.isOpen ? [] : deployment.roster.rivalsOf(names, holder);
        const [rival] = rivals.toSorted((one, other) => Number(!!one.isRefused) - Number(!!other.isRefused));
        if (!rival && !deployment.roster.members.has(job.address) && deployment.roster.hasSkipped(definition.token))
            return failed(
                `it is left for the next run, since this one skipped a ${definition.noun} that may manage it`,
            );
        if (!rival) return job.permit(removal.judge(want, seen, job.view));
        const kept = `it is not deleted, because the resource "${rival.logicalName}"`;
        if (rival.isRefused)
            return failed(`${kept} is meant to take it over, and could not. Fix that, or undo the edit`);
        job.warn(`${kept} manages it too`);
        return settled();
    };

    return job.run(async () => {
        await waitUntil(job, "be gone", read);
        const begun = await findBegun(job);
        if (begun === job.key) {
            await retry(job, "withdraw its claim", async (client) =>
                definition.recovery?.intents.clear(client, job.address, want),
            );
        } else if (begun !== undefined && !deployment.roster.members.has(job.address)) {
            // Where the program still has the address, the intent is its replacement's.
            warnOfLeftover(job, begun);
        }
    });
}
