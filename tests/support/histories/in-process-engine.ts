/** Orders the provider's calls as Pulumi's engine does with `--parallel=1`. A sample of histories holds the two alike. */
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import type { Definition } from "../../../providers/core/definition";
import { Deployment } from "../../../providers/core/deployment";
import { createProvider } from "../../../providers/core/provider";
import { takeOccasion } from "../../../providers/core/state";
import { UNKNOWN } from "../../../providers/util/unknown";
import { asJson, isBag, mapValues, valuesAt, withValue, type Bag } from "../../../providers/util/values";
import { definitionOf } from "../../../sdk/core/catalogs";
import { skippingClock } from "../clocks";
import { uniqueName } from "../driver";
import { runProgram, uniqueNames, type Goal } from "./registrations";
import type { Run, Runner, RunResult } from "./runner";

interface Entry extends Goal {
    id: string;
    outputs: Bag;
    /** Its last create or update failed half-way. */
    hasInitErrors?: boolean;
    /** It was replaced, and is yet to be deleted. */
    isCondemned?: boolean;
    pendingReplacement?: boolean;
}

const { isRpcSecret, unwrapRpcSecret, specialSigKey, specialSecretSig } = pulumi.runtime;

function mapSecrets(value, map: (secret) => unknown) {
    if (isRpcSecret(value)) return map(value);
    if (Array.isArray(value)) return value.map((item) => mapSecrets(item, map));
    return isBag(value) ? mapValues(value, (item) => mapSecrets(item, map)) : value;
}

const revealed = (value) => mapSecrets(value, (secret) => revealed(unwrapRpcSecret(secret)));
const hidden = (value) => mapSecrets(value, () => "[secret]");
const asSecret = (value) => ({ [specialSigKey]: specialSecretSig, value });

/** An output is secret where the input at the same path was. */
function secretAs(inputs, outputs) {
    if (isBag(outputs) && isBag(inputs) && !isRpcSecret(inputs))
        return mapValues(outputs, (value, key) => secretAs(inputs[key], value));
    return isDeepStrictEqual(inputs, revealed(inputs)) ? outputs : asSecret(outputs);
}

export class InProcessEngine implements Runner {
    private entries: Entry[] = [];
    private readonly setting = { organization: uniqueName("organization"), nameOf: uniqueNames() };
    private deployment: Deployment;
    private killed: boolean;
    private result: RunResult;
    private options: Run;
    /** The names that this run has dealt with, and those of them that failed. */
    private met: Set<string>;
    private failed: Set<string>;

    resources = () =>
        this.entries.map(({ name, type, id, outputs, pendingReplacement }) => ({
            name,
            token: type.split("/").at(-1),
            id,
            outputs: hidden(outputs),
            pendingReplacement,
        }));

    stateText = () => JSON.stringify(hidden(this.entries));

    kill(): void {
        this.killed = true;
        this.deployment.close();
    }

    async run(source: string, config: Record<string, string>, options: Run): Promise<RunResult> {
        const result = (this.result = { ok: true, output: "", steps: [], deleted: [], harms: [] });
        const kept = options.command === "preview" && structuredClone(this.entries);
        this.deployment = new Deployment((line) => (result.output += `${line}\n`), skippingClock(options.patience));
        this.deployment.config = { get: (key) => config[key] };
        Object.assign(this, { options, killed: false, met: new Set(), failed: new Set() });
        try {
            if (options.refresh || options.command === "refresh") await this.refresh();
            if (options.command === "up" || this.isPreview)
                await runProgram(source, { ...this.setting, isPreview: this.isPreview }, (goal) =>
                    this.registerOrSkip(goal),
                );
            if (options.command !== "refresh") await this.deleteRest();
        } catch (error) {
            this.report(error);
        } finally {
            this.deployment.close();
            if (kept) this.entries = kept;
        }
        return result;
    }

    private get isPreview(): boolean {
        return this.options.command === "preview";
    }

    /** The definition, noting each harmful write that its verdicts run. */
    private watched(definition: Definition): Definition {
        const judge = (want, seen, view) => {
            const verdict = definition.judge(want, seen, view);
            if (verdict.kind !== "act" || !verdict.harm || verdict.harm.isLeftover) return verdict;
            const done = { name: view.logicalName, what: verdict.harm.what };
            const run = (client, attempt) => (this.result.harms.push(done), verdict.run(client, attempt));
            return { ...verdict, run };
        };
        return { ...definition, judge };
    }

    private report(error: Error): void {
        this.result.ok = false;
        this.result.output += `error: ${error.message}\n`;
    }

    /** State learns nothing from a provider that was killed. */
    private async call(type: string, method: string, ...args: unknown[]) {
        const provider = createProvider(this.watched(definitionOf(type.split("/").at(-1))), this.deployment);
        const assertAlive = () => assert.ok(!this.killed, "the provider was killed");
        assertAlive();
        return provider[method](...revealed(asJson(args))).finally(assertAlive);
    }

    private store(entry: Entry, outputs: Bag): Entry {
        const marked = secretAs(entry.inputs, asJson(outputs));
        for (const key of entry.secretOutputs) if (key in marked) marked[key] = asSecret(revealed(marked[key]));
        return Object.assign(entry, { outputs: marked });
    }

    private async refresh(): Promise<void> {
        const errors = [];
        for (const entry of this.entries.filter((one) => !one.pendingReplacement)) {
            try {
                const { id, props, inputs } = await this.call(entry.type, "read", entry.id, entry.outputs);
                if (!id) this.forget(entry);
                else
                    this.store(
                        Object.assign(
                            entry,
                            { hasInitErrors: false },
                            inputs && { inputs: secretAs(entry.inputs, inputs) },
                        ),
                        props,
                    );
            } catch (error) {
                errors.push(error.message);
            }
        }
        if (errors.length > 0) throw new Error(errors.join("\nerror: "));
    }

    private forget(entry: Entry): void {
        this.entries = this.entries.filter((one) => one !== entry);
    }

    private async registerOrSkip(goal: Goal) {
        const old = [goal.name, ...goal.aliases]
            .map((name) => this.entries.find((one) => one.name === name && !one.isCondemned))
            .find(Boolean);
        if (old && old.name !== goal.name) this.rename(old.name, goal.name);
        this.met.add(goal.name);
        if (this.options.target && this.options.target !== goal.name && !this.met.has(`deleted ${goal.name}`)) {
            if (!old) this.failed.add(goal.name);
            return old;
        }
        if (goal.dependencies.some((name) => this.failed.has(name))) {
            assert.ok(!this.options.target, "it depends on a resource that is not a target");
            return void this.failed.add(goal.name);
        }
        // The engine goes on after a step that fails, but not after a check or a diff that does.
        const step = await this.plan(goal, old);
        return step().catch((error) => {
            if (!this.options.continueOnError) throw error;
            this.report(error);
            this.failed.add(goal.name);
        });
    }

    private rename(from: string, to: string): void {
        const renamed = (names: string[]) => names.map((name) => (name === from ? to : name));
        for (const entry of this.entries) {
            if (entry.name === from && !entry.isCondemned) entry.name = to;
            entry.dependencies = renamed(entry.dependencies);
            entry.propertyDependencies = mapValues(entry.propertyDependencies, renamed);
        }
    }

    private async check({ type }: Goal, inputs: Bag, olds: Bag = {}): Promise<void> {
        const { failures } = await this.call(type, "check", olds, inputs);
        if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
    }

    private async plan(given: Goal, old: Entry | undefined): Promise<() => Promise<Entry>> {
        const begin = (op: string, step: () => Promise<Entry>) => () => (
            this.result.steps.push(`${op} ${goal.name}`),
            step()
        );
        const keep = (inputs: Bag, path: string) => withValue(inputs, path, valuesAt(old.inputs, path)[0]);
        const unchecked = old ? asJson(given.ignoreChanges.reduce(keep, given.inputs)) : given.inputs;
        // What a check returns, with the secrets that the engine puts back.
        const [inputs, goal] = [
            takeOccasion(unchecked).inputs,
            { ...given, inputs: takeOccasion(given.inputs).inputs },
        ];
        const isAnew = this.met.has(`deleted ${goal.name}`) || this.options.replace === goal.name;
        await this.check(goal, unchecked, isAnew ? undefined : old?.inputs);
        if (!old) return begin("create", () => this.create(goal));
        if (this.met.has(`deleted ${goal.name}`)) return begin("replace", () => this.create(goal, old));

        const isTriggered =
            goal.trigger != null &&
            old.trigger != null &&
            !isDeepStrictEqual(revealed(goal.trigger), revealed(old.trigger));
        const isForced = isTriggered || this.options.replace === goal.name;
        const diff = isForced ? { replaces: ["id"] } : await this.call(goal.type, "diff", old.id, old.outputs, inputs);
        if (diff.replaces.length > 0 || old.pendingReplacement) {
            if (this.options.replace !== goal.name) await this.check(goal, given.inputs);
            const leaving = (goal.deleteBeforeReplace ?? diff.deleteBeforeReplace) ? await this.goingWith(old) : [];
            return begin("replace", async () => {
                for (const entry of leaving.toReversed()) {
                    await this.delete(entry);
                    if (entry.isCondemned) this.forget(entry);
                    else this.met.add(`deleted ${entry.name}`);
                    entry.pendingReplacement = true;
                }
                return this.create(goal, old);
            });
        }
        if (!diff.changes && !old.hasInitErrors) return async () => this.moveLast(Object.assign(old, goal, { inputs }));
        return begin("update", () => this.update({ ...goal, inputs }, old));
    }

    private withDependants(roots: Entry[]): Set<Entry> {
        const found = new Set(roots);
        for (const other of this.entries)
            if ([...found].some(({ name }) => other.dependencies.includes(name))) found.add(other);
        return found;
    }

    /** State keeps each resource after those that it depends on. */
    private moveLast(entry: Entry): Entry {
        const later = this.withDependants([entry]);
        this.entries = [...this.entries.filter((one) => !later.has(one)), ...later];
        return entry;
    }

    /** The resource, and those that the provider says cannot outlive it. */
    private async goingWith(root: Entry): Promise<Entry[]> {
        const going = [root];
        for (const entry of this.entries.filter(
            ({ name }) => !this.met.has(name) && !this.met.has(`deleted ${name}`),
        )) {
            const isLost = (key: string) => going.some(({ name }) => entry.propertyDependencies[key]?.includes(name));
            if (!Object.keys(entry.inputs).some(isLost)) continue;
            const inputs = mapValues(entry.inputs, (value, key) => (isLost(key) ? UNKNOWN : value));
            if ((await this.call(entry.type, "diff", entry.id, entry.outputs, inputs)).replaces.length > 0)
                going.push(entry);
        }
        return going;
    }

    private async create(goal: Goal, old?: Entry): Promise<Entry> {
        const keep = (id: string, outputs: Bag, hasInitErrors: boolean) => {
            if (old?.pendingReplacement) this.forget(old);
            else if (old) old.isCondemned = true;
            return this.moveLast(this.store({ ...goal, id, outputs, hasInitErrors }, outputs));
        };
        if (this.isPreview) return { ...goal, id: "", outputs: goal.inputs };
        return this.call(goal.type, "create", goal.inputs).then(
            ({ id, outs }) => keep(id, outs, false),
            (error) => (error.id && keep(error.id, error.properties, true), Promise.reject(error)),
        );
    }

    private update(goal: Goal, old: Entry): Promise<Entry> {
        const keep = (outputs: Bag, hasInitErrors: boolean) =>
            this.moveLast(this.store(Object.assign(old, goal, { hasInitErrors }), outputs));
        if (this.isPreview) return Promise.resolve({ ...goal, id: old.id, outputs: goal.inputs });
        return this.call(goal.type, "update", old.id, old.outputs, goal.inputs).then(
            ({ outs }) => keep(outs, false),
            (error) => (error.id && keep(error.properties, true), Promise.reject(error)),
        );
    }

    private async delete(entry: Entry): Promise<void> {
        if (entry.pendingReplacement) return;
        this.result.deleted.push({ name: entry.name, id: entry.id });
        if (!this.isPreview) await this.call(entry.type, "delete", entry.id, entry.outputs);
    }

    private async deleteRest(): Promise<void> {
        const { target, continueOnError } = this.options;
        const spared = new Set(
            this.entries.filter(({ name }) => this.failed.has(name)).flatMap((one) => one.dependencies),
        );
        const isLeaving = ({ name, isCondemned }: Entry) => !this.met.has(name) || isCondemned;
        for (const entry of this.withDependants(this.entries.filter(({ name }) => name === target)))
            assert.ok(
                entry.name === target || !isLeaving(entry),
                `${entry.name} would be destroyed, but is not a target`,
            );
        for (const entry of this.entries.toReversed()) {
            if (!isLeaving(entry) || (target && target !== entry.name)) continue;
            try {
                if (spared.has(entry.name)) throw new Error(`${entry.name} is needed by a resource that failed`);
                if (!entry.isCondemned && !entry.pendingReplacement) this.result.steps.push(`delete ${entry.name}`);
                await this.delete(entry);
                this.forget(entry);
            } catch (error) {
                if (!continueOnError) throw error;
                this.report(error);
                entry.dependencies.forEach((name) => spared.add(name));
            }
        }
    }
}
