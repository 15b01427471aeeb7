/** Drives one resource's provider in this process, with the calls that the engine would make. */
import { randomBytes } from "node:crypto";
import type { Definition } from "../../providers/core/definition";
import { Deployment } from "../../providers/core/deployment";
import type { Occasion, Timeouts } from "../../providers/core/placement";
import { createProvider } from "../../providers/core/provider";
import { encodeInputs, OWN_KEY } from "../../providers/core/state";
import type { Clock } from "../../providers/util/time";

export interface DriverOptions {
    name?: string;
    config?: Record<string, string>;
    timeouts?: Partial<Timeouts>;
    clock?: Clock;
    /** Share one to act as resources of the same run of the engine. By default each call is a run of its own. */
    deployment?: Deployment;
}

export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(3).toString("hex")}`;

/** Through JSON, like all that crosses the engine. */
const copy = (value) => JSON.parse(JSON.stringify(value));

export class Driver {
    /** What Pulumi's state holds. */
    state: { id: string; outputs } | undefined;
    /** Replaced objects whose deletion failed. */
    private leftovers: { id: string; outputs }[] = [];
    /** All that the provider has printed. */
    readonly printed: string[] = [];
    readonly name: string;
    address = randomBytes(16).toString("hex");
    private current: { deployment: Deployment; killed: boolean } | undefined;

    constructor(
        readonly definition: Definition,
        readonly options: DriverOptions = {},
    ) {
        this.name = options.name ?? uniqueName("it");
    }

    get outputs() {
        return this.state?.outputs;
    }

    /** Why the provider will ask for an update even if no input changes. */
    get unsettled(): string | undefined {
        return this.outputs?.[OWN_KEY].unsettled;
    }

    /** What `up` would do. Throws what a preview would. */
    preview(args: object): Promise<"create" | "same" | "update" | "replace"> {
        return this.withProvider(async (provider) => (await this.plan(provider, args)).step);
    }

    /** What a preview that reads the server prints, with its wrapped lines joined again. */
    async foresee(args: object, occasion: Occasion = {}): Promise<string> {
        const from = this.printed.length;
        await this.withProvider(async (provider) => {
            const inputs = this.inputs(args, { ...occasion, isPreview: true });
            const { step } = await this.plan(provider, args, false, inputs);
            if (step === "replace") await provider.check({}, inputs);
        });
        const lead = `${this.definition.noun} "${this.name}": `;
        return this.printed.slice(from).join(" ").replaceAll(lead, "");
    }

    /** `replace` is Pulumi's `--replace`. */
    up(args: object, { replace = false, imports = undefined } = {}): Promise<"create" | "same" | "update" | "replace"> {
        return this.withProvider(async (provider, record) => {
            const given = this.inputs(args, { imports });
            const { step, inputs, deleteFirst } = await this.plan(provider, args, replace, given);
            const old = this.state;
            // The engine checks a forced replacement without its old inputs.
            if (old && replace) await provider.check({}, given);
            if (step === "replace" && deleteFirst) {
                await provider.delete(old.id, copy(old.outputs));
                record(undefined);
            }
            const keep = (state) => {
                record(state);
                if (step === "replace" && !deleteFirst) this.leftovers.push(old);
            };
            try {
                if (step === "update")
                    keep({ id: old.id, outputs: (await provider.update(old.id, copy(old.outputs), inputs)).outs });
                else if (step !== "same")
                    await provider.create(inputs).then(({ id, outs }) => keep({ id, outputs: outs }));
            } catch (error) {
                if (error.id) keep({ id: error.id, outputs: error.properties });
                throw error;
            }
            await this.deleteLeftovers(provider);
            return step;
        });
    }

    refresh(): Promise<void> {
        return this.withProvider(async (provider, record) => {
            if (!this.state) return;
            const { id, props } = await provider.read(this.state.id, copy(this.state.outputs));
            record(id ? { id, outputs: props } : undefined);
        });
    }

    destroy(): Promise<void> {
        return this.withProvider(async (provider, record) => {
            await this.deleteLeftovers(provider);
            if (this.state) await provider.delete(this.state.id, copy(this.state.outputs));
            record(undefined);
        });
    }

    /** The outputs that `X.get` gives; nothing if there is no such object. */
    get(id: string, args: object = {}) {
        return this.withProvider(async (provider) => (await provider.read(id, this.inputs(args))).props);
    }

    /** As `kill -9`: the running call stops, and state learns nothing of it. Cut its connection first. */
    kill(): void {
        if (!this.current) return;
        this.current.killed = true;
        this.current.deployment.close();
    }

    private inputs(args: object, occasion?: Occasion) {
        const inputs = encodeInputs(this.definition, copy(args), {
            address: this.address,
            logicalName: this.name,
            timeouts: this.options.timeouts,
        });
        return copy({ ...inputs, [OWN_KEY]: { ...(inputs[OWN_KEY] as object), occasion } });
    }

    private async plan(provider, args: object, replace = false, given = this.inputs(args)) {
        const { inputs, failures } = await provider.check(this.outputs ?? {}, given);
        if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
        if (!this.state) return { step: "create" as const, inputs };
        const diff = await provider.diff(this.state.id, copy(this.state.outputs), inputs);
        const step = replace || diff.replaces.length > 0 ? "replace" : diff.changes ? "update" : "same";
        return { step, inputs, deleteFirst: diff.deleteBeforeReplace } as const;
    }

    private async deleteLeftovers(provider): Promise<void> {
        for (const old of [...this.leftovers]) {
            await provider.delete(old.id, copy(old.outputs));
            this.leftovers.shift();
        }
    }

    private async withProvider<T>(work: (provider, record: (state) => void) => Promise<T>): Promise<T> {
        const deployment =
            this.options.deployment ?? new Deployment((line) => this.printed.push(line), this.options.clock);
        const current = (this.current = { deployment, killed: false });
        const provider = createProvider(this.definition, deployment);
        const get = (key: string) => this.options.config?.[key];
        await provider.configure({ config: { get, require: get } });
        try {
            return await work(provider, (state) => {
                if (current.killed) throw new Error("the provider was killed");
                this.state = state && copy(state);
            });
        } catch (error) {
            // The message is all that the engine shows.
            throw new Error(error.message);
        } finally {
            if (!this.options.deployment) deployment.close();
        }
    }
}
