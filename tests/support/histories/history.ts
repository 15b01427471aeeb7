/** Lives through one history, and after each run asks the server itself whether the guarantees held. */
import assert from "node:assert/strict";
import { followAdvice } from "./advice";
import { EDITS } from "./edits";
import { InProcessEngine } from "./in-process-engine";
import { ref, sourceOf, type Declaration, type Program } from "./program";
import { flagsOf, type Run, type Runner, type RunResult, type Stated } from "./runner";
import type { Step } from "./steps";
import { CANARY, pick, type Holding, type OutsideAct, type World } from "./world";

export type Rule = "loss" | "foreign" | "untrue" | "dead end" | "secret" | "unannounced";

export class Violation extends Error {
    constructor(
        readonly rule: Rule,
        message: string,
    ) {
        super(message);
    }
}

export interface Lived {
    story: string[];
    violation?: Violation;
    /** What each run did, up to the first that failed. After that, two engines may have got differently far. */
    trace: string[];
}

const MOST_REMEDIES = 12;

/** The real engine prints some on the line after "1 error occurred:". */
const errorsIn = ({ output }: RunResult) =>
    [...output.matchAll(/error: (?:.*errors? occurred:\s+\* )?(.*)/g)].map(([, message]) => message);

class History {
    readonly story: string[] = [];
    readonly trace: string[] = [];
    private program: Program;
    /** The program before each edit, and as it last came up. */
    private readonly earlier: Program[] = [];
    private lastGood: Program;
    private readonly remedies: OutsideAct[] = [];
    /** The objects that the program has agreed to take over, and those that a second stack has made. */
    private readonly adopted = new Set<string>();
    private readonly rivals = new Set<string>();
    private rival: Runner | undefined;
    /** The program as it was before all edits were undone. */
    private undone: Program | undefined;

    constructor(
        private readonly world: World,
        private readonly runner: Runner,
    ) {
        this.program = this.lastGood = structuredClone(world.program);
    }

    async live(steps: Step[]): Promise<void> {
        const first = await this.run({ command: "up" });
        assert.ok(first.ok, first.output);
        for (const step of steps) await this.take(step);
        await this.recover();
    }

    private async take({ kind, choices }: Step): Promise<unknown> {
        const name = pick(this.program, choices[0]).name;
        switch (kind) {
            case "up":
            case "refresh":
            case "destroy":
                return this.run({ command: kind });
            case "up --refresh":
                return this.run({ command: "up", refresh: true });
            case "--continue-on-error":
                return this.run({ command: "up", continueOnError: true });
            case "--target":
            case "--replace":
                return (
                    this.runner.resources().some((one) => one.name === name) &&
                    this.run({ command: "up", [kind.slice(2)]: name })
                );
            case "sabotage": {
                const dependsOn = this.program.map((one) => ref(one.name));
                return this.run({ command: "up" }, { extra: { ...this.world.saboteur, options: { dependsOn } } });
            }
            case "kill":
                return this.run({ command: "up" }, { killAt: 2 + (choices[1] % 40) });
            case "outside":
                return this.actOutside(choices);
            case "rival":
                return this.runRival();
            case "undo":
                this.program = this.earlier.pop() ?? this.program;
                return this.story.push("undo the last edit");
            default:
                return this.edit(kind, choices);
        }
    }

    private edit(kind: string, choices: number[]): void {
        const program = structuredClone(this.program);
        const told = EDITS[kind](program, this.world, this.runner.resources(), choices);
        if (!told) return;
        this.earlier.push(this.program);
        this.program = program;
        this.story.push(told);
    }

    private async actOutside([which, choice]: number[]): Promise<void> {
        // Two engines keep state in different orders.
        const resources = this.runner.resources().toSorted((one, other) => one.name.localeCompare(other.name));
        const act = await pick(this.world.outside, which)(resources, choice);
        if (act) this.story.push(`by hand: ${act.story}`);
        if (act?.remedy) this.remedies.push(act);
    }

    private async runRival(): Promise<void> {
        const { world } = this;
        if (!world.rival || this.rival) return;
        const rival = (this.rival = new InProcessEngine());
        const { ok } = await rival.run(sourceOf(world.rival), world.config, { command: "up" });
        this.story.push(
            `a second stack ${ok ? "makes" : "fails to make"} ${world.rival.map(({ name }) => name).join(" and ")}`,
        );
        for (const resource of rival.resources()) this.rivals.add(world.objectOf(resource));
        const withdraw = () => (this.rivals.clear(), rival.run("", world.config, { command: "destroy" }));
        this.remedies.push({ story: "the second stack", remedy: [/already exists|still (holds|hosts)/, withdraw] });
    }

    private async run(run: Run, { extra, killAt }: { extra?: Declaration; killAt?: number } = {}): Promise<RunResult> {
        const { world, runner, program } = this;
        const [held, before] = [await world.holdings(), runner.resources()];
        const source = sourceOf(extra ? [...program, extra] : program);
        const preview = run.command === "up" && (await this.preview(source, run));
        world.wire.arm(killAt && { at: killAt, fault: "kill", onKill: () => runner.kill() });
        const result = await runner.run(source, world.config, { ...run, patience: world.patience });
        const wasKilled = world.wire.struck;
        await world.wire.drained();
        world.wire.arm();

        const command = [run.command, ...flagsOf(run), extra && "(with a resource that fails)", wasKilled && "(killed)"]
            .filter(Boolean)
            .join(" ");
        const why = errorsIn(result)[0]?.slice(0, 300);
        this.story.push(
            `pulumi ${command}: ${result.steps.join(", ") || "no steps"}${result.ok ? "" : `. Fails: ${why}`}`,
        );
        if (this.trace.at(-1) !== "failed")
            this.trace.push(
                ...(result.ok && !killAt
                    ? [`${command}: ${run.command === "up" && !run.refresh ? result.steps.toSorted() : "ok"}`]
                    : ["failed"]),
            );

        if (`${result.output}${runner.stateText()}`.includes(CANARY))
            throw new Violation("secret", "a secret stands in state or output");
        if (preview && preview.ok) checkAnnounced(preview, result);
        await this.checkHoldings(held, before, run, result);
        if (result.ok && run.command === "up" && !run.target) await this.checkSuccess(run, result);
        return result;
    }

    /** Under the real engine it would cost seconds, and the harm of that `up` is not known. */
    private async preview(source: string, run: Run): Promise<RunResult | undefined> {
        const { world, runner } = this;
        if (!(runner instanceof InProcessEngine)) return undefined;
        world.wire.arm();
        const result = await runner.run(source, world.config, { ...run, command: "preview", patience: world.patience });
        const write = !run.refresh && world.wire.writes[0];
        if (write) throw new Violation("unannounced", `the preview sent ${write}`);
        if (result.output.includes(CANARY)) throw new Violation("secret", "a secret stands in the preview");
        return result;
    }

    private async checkHoldings(held: Holding[], before: Stated[], run: Run, result: RunResult): Promise<void> {
        const { world, program } = this;
        const [now, after] = [await world.holdings(), this.runner.resources()];
        for (const resource of after) if (resource.outputs.adopt === true) this.adopted.add(world.objectOf(resource));
        // An object that another resource of the program manages does not go with a name that lets go of it.
        const isKept = (object: string, by: string) =>
            after.some(
                (one) =>
                    world.objectOf(one) === object &&
                    !one.pendingReplacement &&
                    program.some(({ name }) => name === one.name.split(/[/ ]/)[0]) &&
                    !result.deleted.some(({ name }) => name === one.name) &&
                    one.name !== by,
            );
        const deleted = result.deleted.flatMap(({ name, id }) =>
            before
                .filter((one) => one.id === id)
                .map(world.objectOf)
                .filter((object) => !isKept(object, name)),
        );

        for (const holding of held) {
            const [object] = holding.within;
            const twin = now.find(({ mark }) => mark === holding.mark);
            const isForeign = (holding.foreign !== undefined || this.rivals.has(object)) && !this.adopted.has(object);
            if (twin && (!isForeign || twin.foreign === holding.foreign)) continue;
            const circumstances = { program, before, deleted, command: run.command, refreshed: !!run.refresh };
            if (
                world.consented?.(holding, circumstances) ??
                (!isForeign && holding.within.some((one) => deleted.includes(one)))
            )
                continue;
            throw new Violation(
                isForeign ? "foreign" : "loss",
                `${isForeign ? "someone else's" : "the data in"} ${object} ${twin ? "has changed" : "is gone"} (${holding.mark})`,
            );
        }
    }

    private async checkSuccess(run: Run, { steps }: RunResult): Promise<void> {
        const { world, runner, program } = this;
        this.lastGood = program;
        for (const resource of runner.resources()) {
            if (!run.refresh && !steps.some((step) => step.endsWith(` ${resource.name}`))) continue;
            await world
                .verify(
                    resource,
                    program.find(({ name }) => name === resource.name),
                )
                .catch((error) => {
                    throw new Violation("untrue", `${resource.name} is not as reported: ${error.message}`);
                });
        }
        if (steps.length === 0) return;
        const again = await runner.run(sourceOf(program), world.config, { command: "up" });
        if (!again.ok || again.steps.length > 0)
            throw new Violation("untrue", `the next up is not idle: ${again.steps} ${again.output}`);
    }

    /** A stack that fails must come up again, by what its errors say or by undoing the edits. */
    private async recover(): Promise<void> {
        let result = await this.run({ command: "up" });
        const tried = new Set<unknown>();
        const once = (key: unknown) => !tried.has(key) && tried.add(key);
        for (let tries = 0; !result.ok; tries++) {
            const output = [...new Set(errorsIn(result))].sort().join("\n");
            const asksForRefresh = /--refresh|pulumi refresh/.test(output);
            if (tries > MOST_REMEDIES) throw new Violation("dead end", output.trim());
            const act = this.remedies.find((one) => one.remedy[0].test(output) && once(one));
            if (act) {
                await act.remedy[1]();
                this.story.push(`by hand, as the error says: undo "${act.story}"`);
            } else if (!asksForRefresh || !once(output.replace(/[\d.]+/g, ""))) {
                if (!this.followMessage(output)) throw new Violation("dead end", output.trim());
            }
            result = await this.run({ command: "up", refresh: asksForRefresh });
        }
    }

    /** First undoes the edits, then does to the program what an error asks for. False if nothing is left to try. */
    private followMessage(output: string): boolean {
        if (!this.undone) {
            [this.program, this.undone] = [structuredClone(this.lastGood), this.program];
            this.story.push("undo all edits since the last success");
        } else if (output.includes("Keep it, or remove") && this.undone.length > 0) {
            [this.program, this.undone] = [this.undone, []];
            this.story.push("keep it in the program, as the error says");
        } else {
            const followed = followAdvice(output, this.program, this.runner.resources());
            if (!followed) return false;
            this.program = followed.program;
            this.story.push(`do as the error says: "${followed.advice}"`);
        }
        return true;
    }
}

/** A preview cannot know the names of what is yet to be made, so a harm counts as named by its first two words. */
function checkAnnounced({ output }: RunResult, { harms }: RunResult): void {
    for (const { name, what } of harms) {
        const lines = output.split("\n").flatMap((line) => line.split(`"${name}": `).slice(1));
        const gist = what.split(" ").slice(0, 2).join(" ");
        if (!lines.join(" ").includes(gist))
            throw new Violation("unannounced", `${name} went on to ${what}. The preview said:\n${output}`);
    }
}

export async function live(makeWorld: () => Promise<World>, runner: Runner, steps: Step[]): Promise<Lived> {
    const world = await makeWorld();
    const history = new History(world, runner);
    try {
        await history.live(steps);
        return history;
    } catch (error) {
        if (error instanceof Violation) return { story: history.story, trace: history.trace, violation: error };
        throw new Error(`${error.message}\nafter:\n${history.story.join("\n")}`, { cause: error });
    } finally {
        await world.dispose();
    }
}
