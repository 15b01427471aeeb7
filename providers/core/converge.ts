/** Create, update, repair and resuming after a crash are one path: this one. */
import { ConfirmedError, messageOf } from "../util/errors";
import { SECOND } from "../util/time";
import { asJson, keysOfPath, takenFrom, type Bag } from "../util/values";
import type { Shape } from "./attempt";
import { Creation } from "./creation";
import { namesOf, observe, ownershipOf, seesSuccessor } from "./identity";
import type { Job } from "./job";
import { wantOf } from "./naming";
import type { Placement } from "./placement";
import { record } from "./record";
import type { Entry, State } from "./state";
import { pending, type Act, type Verdict } from "./verdict";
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

class Convergence {
    private readonly creation: Creation;
    private writes = 0;
    /** A write went to an object that was there. */
    private hasChanged = false;
    /** The last reading was of someone else's object. */
    private foreign = false;
    private hasSettledIgnored = false;

    constructor(
        private readonly job: Job,
        private readonly declared: Bag,
        private readonly knownId: string | undefined,
    ) {
        this.creation = new Creation(job);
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
        if (member) member.memo = state.entry.memo;
        return state;
    }

    private async read(): Promise<Verdict<Shape>> {
        const { job } = this;
        const seen = await observe(job);
        const marked = seen === undefined ? undefined : ownershipOf(job);
        if (marked === "leaving")
            return pending(`an earlier ${job.definition.noun} of that name is still being removed`);
        const known = job.making || (!!job.before && !seesSuccessor(job));
        this.foreign = seen !== undefined && !(marked ? marked === "ours" : known) && job.want.adopt !== true;
        if (this.foreign) throw new ConfirmedError(NAME_TAKEN);
        if (seen !== undefined && job.before) this.leaveIgnored(seen);
        return job.permit(job.definition.judge(job.want, seen, job.view));
    }

    /** For `ignoreChanges` the engine gives the value in state. What is meant is the one that the object has. */
    private leaveIgnored(seen: unknown): void {
        const { job } = this;
        const paths = job.placement.ignoreChanges?.map((path) => keysOfPath(path) ?? []) ?? [];
        if (paths.length === 0 || this.hasSettledIgnored) return;
        this.hasSettledIgnored = true;
        const live = { ...this.declared, ...job.definition.drift?.(job.want, seen, job.view) };
        const kept = paths
            .filter(({ length }) => length > 0)
            .reduce((inputs, path) => takenFrom(live, inputs, path) as Bag, this.declared);
        job.want = wantOf(job.definition, asJson(kept), job.want.name);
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
        const madeNothing = this.foreign || !job.making || (!creation.inDoubt && (await isAbsent()));
        if (madeNothing) await creation.withdraw(briefly).catch(() => undefined);

        const isKept = job.before
            ? !isUntouched && !this.foreign
            : job.making || (this.hasChanged && !this.foreign && job.seen !== undefined);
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
        const message = `${messageOf(error).replace(/\.$/, "")}. It is kept in state, and the next \`pulumi up\` goes on with it`;
        return new UnfinishedError(message, this.id, state);
    }
}
