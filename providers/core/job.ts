import { randomUUID } from "node:crypto";
import { ConfirmedError, messageOf } from "../util/errors";
import { SECOND } from "../util/time";
import { containsUnknown } from "../util/unknown";
import { lazy, type Bag } from "../util/values";
import { Announcer } from "./announcer";
import type { Attempt, Operation, Shape, View } from "./attempt";
import { changedInputs } from "./changes";
import { StepLog } from "./confirm";
import type { Definition } from "./definition";
import type { Deployment } from "./deployment";
import { ALL_INPUTS, isAsked, refusalOf, type Situation } from "./gate";
import { secretsIn } from "./inputs";
import { HeldLocks } from "./locks";
import { wantOf } from "./naming";
import type { Marked, Placement, Surroundings } from "./placement";
import { Reporter } from "./reporter";
import { markedTexts, NOTHING_MARKED } from "./secrecy";
import type { State } from "./state";
import { failed, harmsOf, type Verdict } from "./verdict";

/** One operation on one object: what is wanted, what was last seen, and what its definition has noted. */
export class Job implements Attempt<Shape> {
    readonly address: string;
    readonly logicalName: string;
    readonly nonce = randomUUID();
    readonly before: Attempt<Shape>["before"];
    readonly done: StepLog;
    readonly memo: Bag;
    readonly notes = {};
    resumed: boolean;
    making: boolean;
    readonly neverConfirmed: boolean;
    /** The inputs that harm may be done for. */
    readonly asked: string[];
    /** Only an operation that converges can create. */
    create: Attempt<Shape>["create"] = () => Promise.reject(new Error("this operation creates nothing"));
    isWaiting = false;
    /** Set anew for each pause. */
    wake = (): void => undefined;
    /** The identity of the server, once it has been read. */
    server: string | undefined;
    /** The last reading. */
    seen: unknown;
    /** The last reading was of someone else's object. */
    isNameTaken = false;
    /** The inputs as the program gave them. Only an operation that converges has them. */
    declared: Bag = {};
    /** The object must be there and as declared, unless it turns out to be one that we began. */
    mustMatch = false;
    readonly imports: string | undefined;
    readonly marked: Marked;

    readonly abort = new AbortController();
    readonly signal: AbortSignal = this.abort.signal;
    readonly reporter: Reporter;
    readonly announcer: Announcer;
    readonly locks: HeldLocks;
    readonly shared: Attempt<Shape>["shared"] = (make) => this.deployment.shared(make);
    readonly progress = (text: string) => this.reporter.progress(text);
    readonly warn = (text: string) => (this.deployment.isPreview ? this.announcer : this.reporter).warn(text);
    readonly conceal = (secret: string) => this.reporter.conceal(secret);
    private readonly startedAt: number;

    constructor(
        readonly definition: Definition,
        readonly deployment: Deployment,
        readonly operation: Operation,
        public want: Bag,
        readonly placement: Placement & Surroundings,
        readonly state?: State,
    ) {
        this.address = placement.address;
        this.logicalName = placement.logicalName;
        this.before = state && {
            inputs: wantOf(definition, state.declared, state.outputs.name),
            outputs: state.outputs,
        };
        this.done = new StepLog(deployment.clock);
        this.memo = structuredClone(state?.entry.memo ?? {});
        this.resumed = this.making = !!state?.entry.unfinished && !state.entry.unmade;
        this.neverConfirmed = !state || (!!state.entry.unfinished && !state.entry.wasConfirmed);
        this.asked = this.before
            ? [...new Set([...(state?.entry.owed ?? []), ...changedInputs(this.before.inputs, want)])]
            : [ALL_INPUTS];
        this.startedAt = deployment.clock.now();
        this.locks = new HeldLocks(deployment.locks);
        // In the preview of a create, the key may rest on a value that is not known yet.
        const subject = () => `${definition.noun} "${containsUnknown(this.declared) ? this.logicalName : this.key}"`;
        this.reporter = new Reporter(deployment, subject);
        [want, state?.declared].flatMap((inputs) => secretsIn(definition.inputs, inputs)).forEach(this.conceal);
        this.announcer = new Announcer(deployment, definition.noun, this.logicalName, () => this.reporter.secrets);
        const { marked = NOTHING_MARKED, imports } = deployment.roster.occasions.get(this.address) ?? {};
        [this.marked, this.imports] = [marked, imports];
        markedTexts(marked, deployment.roster.members.get(this.address)?.declared ?? {}).forEach(this.conceal);
    }

    get adoptsExactly(): boolean {
        return this.mustMatch && !this.making;
    }

    get elapsed(): number {
        return this.deployment.clock.now() - this.startedAt;
    }

    get key(): string {
        return this.definition.identity.key(this.want);
    }

    readonly link = lazy(() => {
        const link = this.deployment.link(this.definition.system, this.want);
        link.secrets.forEach(this.conceal);
        return link;
    });

    get client(): unknown {
        return this.link().client;
    }

    /** A frozen copy, so that not even a cast lets a pure member change anything. */
    get view(): View<Shape> {
        return {
            address: this.address,
            logicalName: this.logicalName,
            nonce: this.nonce,
            before: this.before,
            resumed: this.resumed,
            making: this.making,
            neverConfirmed: this.neverConfirmed,
            done: this.done,
            elapsed: this.elapsed,
            runStartedAt: this.deployment.startedAt,
            memo: Object.freeze({ ...this.memo }),
            notes: Object.freeze({ ...this.notes }),
            asks: (input) => isAsked(this, input),
            // A refresh writes nothing. It is to find all that an update would do.
            allows: (harm) => this.operation === "refresh" || !refusalOf(harm, this.situation),
            stack: () => [...this.deployment.roster.members.values()],
        };
    }

    get situation(): Situation {
        const { asked, making, logicalName } = this;
        const allowsDataLoss =
            this.want.allowDataLoss === true || this.deployment.roster.hasConsent(this.definition.token, logicalName);
        const isAdopting = this.seen !== undefined && !making;
        const stage =
            this.operation === "delete" ? "deleting" : this.before ? "updating" : isAdopting ? "adopting" : "making";
        return { stage, asked, making, allowsDataLoss, logicalName };
    }

    /** The verdict, unless the gate refuses what it would do now or later. */
    permit(verdict: Verdict<Shape>): Verdict<Shape> {
        const refusal = harmsOf(verdict)
            .map((harm) => refusalOf(harm, this.situation))
            .find(Boolean);
        // One reading may be from before our own last write, or before a delete that the engine could not order.
        return refusal ? failed(refusal, { grace: SECOND }) : this.heed(verdict);
    }

    /** Keeps what a verdict says to remember, and prints its warnings. */
    heed(verdict: Verdict<Shape>): Verdict<Shape> {
        Object.assign(this.memo, verdict.remember);
        verdict.warnings?.forEach(this.warn);
        return verdict;
    }

    /** Runs the operation, and gives any failure a message that names the object and holds no secret. */
    async run<T>(work: () => Promise<T>): Promise<T> {
        this.deployment.running.add(this.abort);
        try {
            return await work();
        } catch (error) {
            throw Object.assign(new ConfirmedError(this.reporter.message(messageOf(error))), { cause: error });
        } finally {
            this.deployment.running.delete(this.abort);
            this.locks.releaseAll();
        }
    }
}
