import { claimOf, observe, ownershipOf, seesSuccessor } from "./identity";
import type { Job } from "./job";
import { settled } from "./verdict";
import { retry, waitUntil } from "./waits";

/** Deletes the object, and returns once consecutive readings prove it gone. */
export function remove(job: Job): Promise<void> {
    const { definition, deployment, want } = job;
    const { removal } = definition;
    if (!removal || removal.skipped?.(want)) return Promise.resolve();
    const read = async () => {
        const seen = await observe(job);
        if (seen === undefined || seesSuccessor(job)) return settled();
        if (deployment.claimed.has(claimOf(job))) {
            job.warn("it is not deleted, because another resource of this stack has just taken it over");
            return settled();
        }
        return ownershipOf(job) === "foreign" ? settled() : job.heed(removal.judge(want, seen, job.view));
    };
    return job.run(async () => {
        await waitUntil(job, "be gone", read);
        if (job.state?.entry.unsettled) await retry(job, "withdraw its claim", (client) => withdraw(job, client));
    });
}

/** A replacement at the same address may have left an intent of its own by now. */
async function withdraw({ definition, address, want, key }: Job, client: unknown): Promise<void> {
    const intents = definition.recovery?.intents;
    if ((await intents?.find(client, address, want)) === key) await intents?.clear(client, address, want);
}
