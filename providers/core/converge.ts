/** Create, update, repair and resuming after a crash are one path: this one. */
import { ConfirmedError, messageOf, NameTakenError, PassingError } from "../util/errors";
import { SECOND } from "../util/time";
import type { Bag } from "../util/values";
import type { Shape } from "./attempt";
import { claimOf, observe, ownershipOf, seesSuccessor } from "./identity";
import type { Job } from "./job";
import { declaresName, wantOf } from "./naming";
import { record } from "./record";
import type { State } from "./state";
import { pending, type Act, type Verdict } from "./verdict";
import { look, retry, waitUntil } from "./waits";

/** A failure after which the object must stay in state. */
export class UnfinishedError extends ConfirmedError {
    constructor(
        message: string,
        readonly id: string,
        readonly state: State,
    ) {
        super(message);
    }
}

export interface Converged {
    id: string;
    state: State;
}

/** Brings the object to what is declared. `id` is given for an update. */
export function converge(job: Job, declared: Bag, id?: string): Promise<Converged> {
    return job.run(() => new Convergence(job, declared, id).run());
}

class Convergence {
    /** The object is being made by us, in this run or an earlier one, and an intent may say so. */
    private making: boolean;
    private writes = 0;
    /** A write ended without an answer, so it may still take effect. */
    private inDoubt = false;
    /** The last reading was of someone else's object. */
    private foreign = false;

    constructor(
        private readonly job: Job,
        private readonly declared: Bag,
        private readonly knownId: string | undefined,
    ) {
        this.making = job.resumed;
    }

    async run(): Promise<Converged> {
        const { job } = this;
        await retry(job, "answer", (client) => this.resume(client));
        try {
            await waitUntil(job, "be as declared", () => this.read(), { write: (act) => this.write(act) });
            if (this.making) await retry(job, "be marked as finished", (client) => this.clearIntent(client));
            job.deployment.claimed.add(claimOf(job));
            return { id: this.id ?? job.key, state: record(job, this.declared) };
        } catch (error) {
            throw await this.afterFailure(error);
        }
    }

    private get id(): string | undefined {
        const { definition, want, seen, key } = this.job;
        return (
            this.knownId ??
            (definition.identity.id ? (seen === undefined ? undefined : definition.identity.id(want, seen)) : key)
        );
    }

    /** Takes up the object that a killed run began, under the name that it drew. */
    private async resume(client: unknown): Promise<void> {
        const { job } = this;
        const { definition } = job;
        const begun = await definition.recovery?.intents.find(client, job.address, job.want);
        if (begun === undefined) return;
        const { naming } = definition.identity;
        const drawn = job.operation === "create" && naming?.random && !declaresName(naming, this.declared);
        const want = drawn
            ? wantOf(definition, this.declared, (definition.identity.locate(begun) as Bag).name)
            : job.want;
        if (definition.identity.key(want) !== begun) {
            job.warn(
                `an interrupted run may have left the unfinished ${definition.noun} "${begun}". Remove it by hand`,
            );
            return;
        }
        job.want = want;
        this.making = job.resumed = true;
    }

    private async read(): Promise<Verdict<Shape>> {
        const { job } = this;
        const { definition, want } = job;
        const seen = await observe(job);
        const marked = seen === undefined ? undefined : ownershipOf(job);
        if (marked === "leaving") return pending(`an earlier ${definition.noun} of that name is still being removed`);
        const known = this.making || (job.operation === "update" && (this.writes > 0 || !seesSuccessor(job)));
        this.foreign = seen !== undefined && !(marked ? marked === "ours" : known) && want.adopt !== true;
        if (!this.foreign) return job.heed(definition.judge(want, seen, job.view));
        throw new ConfirmedError(
            "it already exists, and this resource did not make it. Nothing was changed. Choose another name, or set " +
                "adopt: true to manage it",
        );
    }

    private async write(act: Act<Shape>): Promise<void> {
        const { job } = this;
        const { client } = job;
        const begins = job.seen === undefined && !this.making;
        if (begins) {
            await job.definition.recovery?.intents.put(client, job.address, job.want, job.key);
            this.making = true;
        }
        const wasInDoubt = this.inDoubt;
        this.writes++;
        this.inDoubt = true;
        try {
            await act.run(client, job);
            this.inDoubt = false;
        } catch (error) {
            if (!job.signal.aborted && !(error instanceof PassingError)) this.inDoubt = wasInDoubt;
            if (error instanceof NameTakenError && begins) await this.concede();
            throw error;
        }
    }

    /** Someone else took the name between our read and our write. */
    private async concede(): Promise<void> {
        this.making = this.inDoubt = false;
        this.writes = 0;
        // Left standing, the intent would let the next run take their object for our unfinished one.
        await retry(this.job, "withdraw its claim", (client) => this.clearIntent(client));
    }

    private async clearIntent(client: unknown): Promise<void> {
        const { definition, address, state, want } = this.job;
        // An alias can move an unfinished resource to a new address.
        for (const one of new Set([address, state?.entry.address ?? address])) {
            await definition.recovery?.intents.clear(client, one, want);
        }
    }

    /** Decides what state must know after a failure. */
    private async afterFailure(error: unknown): Promise<unknown> {
        const { job } = this;
        if (this.writes === 0 && !this.making) return error;
        // The operation's own time may be up, and its signal aborted.
        const briefly = { timeout: 2 * SECOND, abort: new AbortController() };
        const absent = async () => (await look(job, briefly).catch(() => "could not look")) === undefined;
        if (this.foreign || (job.operation === "create" && !this.inDoubt && (await absent()))) {
            await retry(job, "withdraw its claim", (client) => this.clearIntent(client), briefly).catch(
                () => undefined,
            );
            return error;
        }
        if (this.id === undefined) return error;
        job.deployment.claimed.add(claimOf(job));
        const marks = { unfinished: this.making || undefined, unsettled: "the last update did not finish" };
        const message = `${messageOf(error).replace(/\.$/, "")}. It is kept in state, and the next \`pulumi up\` goes on with it`;
        return new UnfinishedError(message, this.id, record(job, this.declared, marks));
    }
}
