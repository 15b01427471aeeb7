/** Create, update, repair and resuming after a crash are one path: this one. */
import { ConfirmedError, messageOf } from "../util/errors";
import { SECOND } from "../util/time";
import type { Bag } from "../util/values";
import { Assessment } from "./assessment";
import type { Shape } from "./attempt";
import { Creation } from "./creation";
import { namesOf, observe } from "./identity";
import type { Job } from "./job";
import type { Placement } from "./placement";
import { record } from "./record";
import type { Entry, State } from "./state";
import type { Act, Verdict } from "./verdict";
import { look, waitUntil } from "./waits";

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

const NAME_TAKEN =
    "it already exists, and this resource did not make it. Nothing was changed. If you renamed the resource, give " +
    "it the aliases option. Otherwise choose another name, or set adopt: true to manage it";

const refusedYetThere = (refusal: string) =>
    `the server refused to create it: ${refusal.replace(/\.$/, "")}. Yet it already exists. The server may have made it ` +
    "all the same, or someone else did, so it was left alone. If it is yours, remove it or set adopt: true";

class Convergence {
    private readonly creation: Creation;
    private readonly assessment: Assessment;
    private writes = 0;
    /** A write went to an object that was there. */
    private hasChanged = false;

    constructor(
        private readonly job: Job,
        private readonly declared: Bag,
        private readonly knownId: string | undefined,
    ) {
        this.creation = new Creation(job);
        this.assessment = new Assessment(job);
        job.create = this.creation.create;
    }

    async run(): Promise<Converged> {
        const { job, creation } = this;
        await creation.resume(this.declared);
        try {
            await waitUntil(job, "be as declared", () => this.read(), { write: (act) => this.write(act) });
            await creation.clearIntent("be marked as finished");
            return { id: this.id ?? job.key, state: this.claim() };
        } catch (error) {
            throw await this.afterFailure(error);
        }
    }

    private get id(): string | undefined {
        const { definition, want, seen, key } = this.job;
        const { identity } = definition;
        return this.knownId ?? (identity.id ? (seen === undefined ? undefined : identity.id(want, seen)) : key);
    }

    /** The state for the last reading. From now on no other resource of this run deletes that object. */
    private claim(marks?: Omit<Entry, keyof Placement>, isRefused = false): State {
        const { job } = this;
        const state = record(job, this.declared, marks);
        job.deployment.roster.claim(namesOf(job.definition, state), { logicalName: job.logicalName, isRefused });
        const member = job.deployment.roster.members.get(job.address);
        if (member) Object.assign(member, { memo: state.entry.memo, outputs: state.outputs });
        return state;
    }

    private async read(): Promise<Verdict<Shape>> {
        const { job } = this;
        await observe(job);
        const verdict = this.assessment.verdict();
        const { doubtfulRefusal } = this.creation;
        if (!verdict) throw new ConfirmedError(doubtfulRefusal ? refusedYetThere(doubtfulRefusal) : NAME_TAKEN);
        return job.permit(verdict);
    }

    private async write(act: Act<Shape>): Promise<void> {
        const { job } = this;
        const isThere = job.seen !== undefined;
        this.writes++;
        this.hasChanged ||= isThere;
        const run = () => act.run(job.client, job);
        await (isThere || act.createsLater ? run() : job.create(run));
    }

    /** Decides what state must know after a failure. */
    private async afterFailure(error: unknown): Promise<unknown> {
        const { job, creation } = this;
        const isUntouched = this.writes === 0 && !job.making && !job.resumed;
        // The operation's own time may be up, and its signal aborted.
        const briefly = { timeout: 2 * SECOND, abort: new AbortController() };
        const isAbsent = async () => (await look(job, briefly).catch(() => "could not look")) === undefined;
        const madeNothing = job.isNameTaken || !job.making || (!creation.inDoubt && (await isAbsent()));
        if (madeNothing) await creation.withdraw(briefly).catch(() => undefined);

        const isKept = job.before
            ? !isUntouched && !job.isNameTaken
            : job.making || (this.hasChanged && !job.isNameTaken && !job.adoptsExactly && job.seen !== undefined);
        if (!isKept || this.id === undefined) {
            if (job.seen !== undefined && !job.before) this.claim({}, true);
            return error;
        }
        const neverConfirmed = !!job.before && job.neverConfirmed;
        const state = this.claim({
            unfinished: job.making || neverConfirmed || undefined,
            wasConfirmed: (job.making && !job.neverConfirmed) || undefined,
            unmade: (neverConfirmed && !job.making) || undefined,
            unsettled: "the last update did not finish",
            owed: job.asked,
        });
        const message = `${messageOf(error).replace(/\.$/, "")}. It is kept in state, and the next \`pulumi up\` continues from there`;
        return new UnfinishedError(message, this.id, state);
    }
}
