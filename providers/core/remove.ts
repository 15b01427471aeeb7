import type { Job } from "./job";
import { settled } from "./verdict";

/** Deletes the object, and returns once consecutive readings prove it gone. */
export function remove(job: Job): Promise<void> {
    const { definition, deployment, want } = job;
    const read = async () => {
        const seen = await job.observe();
        if (seen === undefined || job.seesSuccessor) return settled();
        if (deployment.claimed.has(job.claim)) {
            job.warn("it is not deleted, because another resource of this stack has just taken it over");
            return settled();
        }
        return definition.ownership?.(want, seen, job) === "foreign"
            ? settled()
            : definition.judgeRemoval(want, seen, job);
    };
    return job.run(async () => {
        if (definition.leftOnDelete?.(want)) return;
        await job.confirm("be gone", read);
        if (job.state?.entry.unsettled) await job.retry("withdraw its claim", (client) => withdraw(job, client));
    });
}

/** A replacement at the same address may have left an intent of its own by now. */
async function withdraw({ definition: { intents }, address, want, key }: Job, client: unknown): Promise<void> {
    if ((await intents?.find(client, address, want)) === key) await intents?.clear(client, address, want);
}
