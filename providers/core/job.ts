import { confirm, StepLog, type Wait } from "./confirm";
import type { Attempt, Definition, Operation, Shape } from "./definition";
import type { Deployment, Link } from "./deployment";
import { ConfirmedError, messageOf, redact } from "../util/errors";
import { secretsIn } from "./inputs";
import { wantOf } from "./naming";
import type { Entry, Placement, State } from "./state";
import { MINUTE, SECOND } from "../util/time";
import type { Bag } from "../util/values";
import { pending, settled, type Verdict } from "./verdict";

const DEFAULT_TIMEOUT = 5 * MINUTE;
const PROGRESS_EVERY = 5 * SECOND;

/** One operation on one object: what its definition sees as the `Attempt`, and the reads that every operation needs. */
export class Job implements Attempt<Shape> {
    readonly address: string;
    readonly logicalName: string;
    readonly before: Attempt<Shape>["before"];
    readonly done: StepLog;
    readonly memo: Bag;
    readonly notes = {};
    resumed: boolean;
    /** The identity of the server, once it has been read. */
    server: string | undefined;
    /** The last reading. */
    seen: unknown;

    private readonly abort = new AbortController();
    private readonly startedAt: number;
    private readonly secrets: Set<string>;
    private readonly warnings = new Set<string>();
    private readonly heldLocks = new Map<string, () => void>();
    private progressAt: number;
    private cachedLink: Link<unknown> | undefined;

    constructor(
        readonly definition: Definition,
        readonly deployment: Deployment,
        readonly operation: Operation,
        public want: Bag,
        readonly placement: Placement,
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
        this.resumed = state?.entry.unfinished ?? false;
        this.startedAt = deployment.clock.now();
        this.progressAt = this.startedAt + PROGRESS_EVERY / 2;
        this.secrets = new Set([
            ...secretsIn(definition.inputs, want),
            ...secretsIn(definition.inputs, state?.declared),
        ]);
    }

    get elapsed(): number {
        return this.deployment.clock.now() - this.startedAt;
    }

    get signal(): AbortSignal {
        return this.abort.signal;
    }

    get key(): string {
        return this.definition.key(this.want);
    }

    /** What tells the object from all others in this deployment. */
    get claim(): string {
        const { token, system, uidIsUnique } = this.definition;
        return JSON.stringify(uidIsUnique && this.uid ? [system.name, this.uid] : [token, this.server, this.key]);
    }

    get uid(): string | undefined {
        return this.seen === undefined ? undefined : this.definition.uid?.(this.seen);
    }

    /** Whether the last reading is of a later object under the name of the one in state. */
    get seesSuccessor(): boolean {
        const recorded = this.state?.entry.uid;
        return recorded !== undefined && this.uid !== undefined && this.uid !== recorded;
    }

    get client(): unknown {
        return this.link.client;
    }

    private get link(): Link<unknown> {
        if (!this.cachedLink) {
            this.cachedLink = this.deployment.link(this.definition.system, this.want);
            this.cachedLink.secrets.forEach((secret) => this.conceal(secret));
        }
        return this.cachedLink;
    }

    progress(text: string): void {
        const now = this.deployment.clock.now();
        if (now < this.progressAt) return;
        this.progressAt = now + PROGRESS_EVERY;
        this.deployment.print(this.message(text));
    }

    warn(text: string): void {
        if (!this.warnings.has(text)) this.deployment.print(`warning: ${this.message(text)}`);
        this.warnings.add(text);
    }

    conceal(secret: string): void {
        this.secrets.add(secret);
    }

    redact(text: string): string {
        return redact(text, this.secrets);
    }

    /** A line for people. The engine does not say which resource printed it, so it names the object. */
    message(text: string): string {
        return this.redact(`${this.definition.noun} "${this.key}": ${text}`);
    }

    /** Runs the operation, and gives any failure a message that names the object and holds no secret. */
    async run<T>(work: () => Promise<T>): Promise<T> {
        this.deployment.running.add(this.abort);
        try {
            return await work();
        } catch (error) {
            throw Object.assign(new ConfirmedError(this.message(messageOf(error))), { cause: error });
        } finally {
            this.deployment.running.delete(this.abort);
            this.heldLocks.forEach((release) => release());
        }
    }

    /** Reads the object, having made sure that this is the server that state knows. */
    async observe(): Promise<unknown> {
        const { client } = this;
        if (this.server === undefined) await this.identifyServer(client);
        const seen = await this.definition.observe(client, this.want, this);
        this.link.answered = true;
        return (this.seen = seen);
    }

    private async identifyServer(client: unknown): Promise<void> {
        const server = await this.definition.system.identify?.(client);
        const recorded = this.state?.entry.server;
        if (recorded !== undefined && recorded !== server && !(await this.recognisesServer(client))) {
            throw new ConfirmedError(
                `state says that it is on server ${recorded}, but the connection leads to ${server}. Point the ` +
                    `connection at the right server. If that one is gone for good, forget the resource with ` +
                    "`pulumi state delete`",
            );
        }
        this.server = server;
    }

    /** A server's identity can change, as when it is restored on new hardware. Finding our own object settles it. */
    private async recognisesServer(client: unknown): Promise<boolean> {
        const { definition, want } = this;
        if (definition.recognisesServer) return definition.recognisesServer(client, want, this);
        const uid = this.state?.entry.uid;
        const seen = uid === undefined ? undefined : await definition.observe(client, want, this);
        return seen !== undefined && definition.uid?.(seen) === uid;
    }

    /** Waits for a goal within this operation's time limit. */
    confirm(
        goal: string,
        read: () => Promise<Verdict<unknown>>,
        overrides: Partial<Wait<unknown>> = {},
    ): Promise<void> {
        const kind = this.operation === "create" || this.operation === "delete" ? this.operation : "update";
        return confirm({
            goal,
            read,
            timeout: this.placement.timeouts?.[kind] ?? this.definition.timeouts?.[kind] ?? DEFAULT_TIMEOUT,
            timeoutOption: `customTimeouts.${kind}`,
            clock: this.deployment.clock,
            steps: this.done,
            abort: this.abort,
            patience: () => this.link.patience,
            write: async (act) => act.run(this.client),
            lock: (name) => this.lock(name),
            report: (text) => this.deployment.print(this.message(text)),
            ...overrides,
        });
    }

    /** Calls the server until it answers. `work` must be safe to repeat. */
    async retry<T>(
        goal: string,
        work: (client: unknown) => Promise<T>,
        overrides?: Partial<Wait<unknown>>,
    ): Promise<T> {
        let answer: { value: T } | undefined;
        const ask = async () => {
            answer ??= { value: await work(this.client) };
            return settled();
        };
        await this.confirm(goal, ask, overrides);
        return answer?.value as T;
    }

    /** Reads until consecutive readings agree on whether the object is there. */
    async look(overrides?: Partial<Wait<unknown>>): Promise<unknown> {
        let wasThere: boolean | undefined;
        const agree = async () => {
            const isThere = (await this.observe()) !== undefined;
            const agrees = isThere === (wasThere ?? isThere);
            wasThere = isThere;
            return agrees ? settled() : pending("it comes and goes");
        };
        await this.confirm("be read", agree, overrides);
        return this.seen;
    }

    private async lock(name: string): Promise<boolean> {
        if (this.heldLocks.has(name)) return false;
        const mutex = this.deployment.locks.for(JSON.stringify([this.definition.system.name, this.server, name]));
        this.heldLocks.set(name, await mutex.acquire());
        return true;
    }

    /** The state that records the last reading. */
    record(declared: Bag, marks: Pick<Entry, "unfinished" | "unsettled" | "external"> = {}): State {
        const { definition, want, seen, state } = this;
        const earlier = Object.entries(state?.outputs ?? {}).filter(([key]) => key in definition.outputs);
        const outputs = seen === undefined ? Object.fromEntries(earlier) : definition.describe(want, seen, this);
        const { address, logicalName, timeouts } = this.placement;
        const server = this.server ?? state?.entry.server;
        return {
            declared,
            // `get` has no name when the id holds none.
            outputs: definition.naming && want.name !== undefined ? { ...outputs, name: want.name } : { ...outputs },
            entry: { address, logicalName, timeouts, server, uid: this.uid, memo: this.memo, ...marks },
        };
    }
}
