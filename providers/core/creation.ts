/** Ours by proof: an object counts as being made by us only once its create was really sent, and not refused. */
import { BusyError, messageOf, NameTakenError, PassingError } from "../util/errors";
import type { Bag } from "../util/values";
import type { Wait } from "./confirm";
import { observe } from "./identity";
import type { Job } from "./job";
import { declaresName, isExclusive, wantOf } from "./naming";
import { look, retry } from "./waits";

export class Creation {
    /** A create ended without an answer, so it may still take effect. */
    inDoubt = false;
    /** The words of a refusal after which the object was there. The refused create may have made it, or someone else. */
    doubtfulRefusal: string | undefined;
    /** Our intent may be on the server. */
    private hasIntent: boolean;
    /** A create of this run succeeded. */
    private hasSucceeded = false;

    constructor(private readonly job: Job) {
        this.hasIntent = !!job.state?.entry.unfinished;
    }

    /** Takes up the object that a killed run began, under the name that it drew. */
    async resume(declared: Bag): Promise<void> {
        const { job } = this;
        const { definition } = job;
        const { identity } = definition;
        const { naming } = identity;
        const begun = await retry(job, "answer", async (client) =>
            definition.recovery?.intents.find(client, job.address, job.want),
        );
        if (begun !== undefined) {
            const isDrawn = !job.before && naming?.random && !declaresName(naming, declared);
            const want = isDrawn ? wantOf(definition, declared, (identity.locate(begun) as Bag).name) : job.want;
            if (identity.key(want) !== begun) warnOfLeftover(job, begun);
            else [job.want, job.making, job.resumed, this.hasIntent] = [want, true, true, true];
        }
        // That run made nothing, so it gives no right to what has the name later.
        if (job.making && definition.removal && (await look(job)) === undefined) job.making = false;
    }

    readonly create = async <T>(send: () => Promise<T>): Promise<T> => {
        const { job, inDoubt: wasInDoubt } = this;
        this.hasIntent = true;
        await job.definition.recovery?.intents.put(job.client, job.address, job.want, job.key);
        job.making = this.inDoubt = true;
        try {
            const result = await send();
            [this.inDoubt, this.hasSucceeded] = [false, true];
            return result;
        } catch (error) {
            const isFinal = !(error instanceof PassingError);
            if (job.signal.aborted || !(isFinal || error instanceof NameTakenError || error instanceof BusyError))
                throw error;
            this.inDoubt = wasInDoubt;
            if (!wasInDoubt && !this.hasSucceeded) await this.withdraw();
            // Whatever its words, a refusal was for the name if something has that now. The next reading says whose it is.
            const mayBeThere = (cause: unknown) => cause instanceof PassingError;
            const isTaken = isFinal && (await observe(job).then((seen) => seen !== undefined, mayBeThere));
            if (!isTaken) throw error;
            throw new PassingError((this.doubtfulRefusal = messageOf(error)));
        }
    };

    /** Left standing, the intent would let the next run take someone's object for our unfinished one. */
    async withdraw(overrides?: Partial<Wait>): Promise<void> {
        this.job.making = this.job.resumed = false;
        await this.clearIntent("withdraw its claim", overrides);
    }

    async clearIntent(goal: string, overrides?: Partial<Wait>): Promise<void> {
        const { job } = this;
        const clear = async (client: unknown) => {
            // An alias can move an unfinished resource to a new address.
            for (const address of new Set([job.address, job.state?.entry.address ?? job.address]))
                await job.definition.recovery?.intents.clear(client, address, job.want);
        };
        if (this.hasIntent) await retry(job, goal, clear, overrides);
        this.hasIntent = false;
    }
}

export function warnOfLeftover(job: Job, key: string): void {
    job.warn(`an interrupted run may have left the unfinished ${job.definition.noun} "${key}". Remove it by hand`);
}

/** The key under our intent, where a failed run, or a replacement that is made first, can have left one. */
export async function findBegun(job: Job): Promise<string | undefined> {
    const { definition, state } = job;
    if (!state?.entry.unsettled && isExclusive(definition, state?.declared)) return undefined;
    return retry(job, "answer", async (client) => definition.recovery?.intents.find(client, job.address, job.want));
}
