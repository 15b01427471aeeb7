/** From one reading to the next move. `up` and its preview both come this way, so they cannot disagree. */
import { ConfirmedError } from "../util/errors";
import { asJson, keysOfPath, takenFrom, type Bag } from "../util/values";
import { mismatchOf } from "./adoption";
import type { Shape } from "./attempt";
import { ownershipOf, seesSuccessor } from "./identity";
import type { Job } from "./job";
import { wantOf } from "./naming";
import { pending, type Verdict } from "./verdict";

export class Assessment {
    private hasSettledIgnored = false;

    constructor(private readonly job: Job) {}

    /** The verdict on the last reading, before the gate. Nothing if the object is someone else's. */
    verdict(): Verdict<Shape> | undefined {
        const { job } = this;
        const isThere = job.seen !== undefined;
        const marked = isThere ? ownershipOf(job) : undefined;
        if (marked === "leaving")
            return pending(`an earlier ${job.definition.noun} of that name is still being removed`);
        const known = job.making || (!!job.before && !seesSuccessor(job));
        job.isNameTaken = isThere && !(marked ? marked === "ours" : known) && !job.want.adopt;
        if (job.isNameTaken) return undefined;
        if (isThere && job.before) this.leaveIgnored();
        const verdict = job.definition.judge(job.want, job.seen, job.view);
        const mismatch = job.adoptsExactly && mismatchOf(job, verdict);
        if (mismatch) throw new RefusalError(mismatch);
        return verdict;
    }

    /** For `ignoreChanges` the engine gives the value in state. What is meant is the one that the object has. */
    private leaveIgnored(): void {
        const { job } = this;
        const paths = job.placement.ignoreChanges?.map((path) => keysOfPath(path) ?? []) ?? [];
        if (paths.length === 0 || this.hasSettledIgnored) return;
        this.hasSettledIgnored = true;
        const live = { ...job.declared, ...job.definition.drift?.(job.want, job.seen, job.view) };
        const kept = paths
            .filter(({ length }) => length > 0)
            .reduce((inputs, path) => takenFrom(live, inputs, path) as Bag, job.declared);
        job.want = wantOf(job.definition, asJson(kept), job.want.name);
    }
}

/** What fails a preview too: a loss that nobody agreed to, or an exact adoption that does not match. */
export class RefusalError extends ConfirmedError {}
