/** What benchmarks share. Each `*.bench.ts` exports `bench()`, and reports ratios to baselines of the same run. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { providerOf, Stack, type Command } from "../support/engine";
import { descendants } from "../support/processes";

export const missedTargets: string[] = [];

export type Target = { atMost: number } | { atLeast: number };

/** Prints one figure, and whether it meets its target. */
export function report(what: string, value: number, unit: string, target?: Target, detail = ""): void {
    const met = !target || ("atMost" in target ? value <= target.atMost : value >= target.atLeast);
    const goal =
        target && `${met ? "met" : "MISSED"}: ${"atMost" in target ? `≤ ${target.atMost}` : `≥ ${target.atLeast}`}`;
    if (!met) missedTargets.push(what);
    console.log([what.padEnd(64), `${value.toFixed(2)} ${unit}`.padEnd(12), (goal ?? "").padEnd(16), detail].join(" "));
}

/** Reports `ours / baseline`. Both are seconds. */
export function reportRatio(what: string, ours: number, baseline: number, target?: Target): void {
    report(what, ours / baseline, "x", target, `${ours.toFixed(2)} s / ${baseline.toFixed(2)} s`);
}

export async function seconds(work: () => unknown): Promise<number> {
    const startedAt = performance.now();
    await work();
    return (performance.now() - startedAt) / 1000;
}

export function median(values: number[]): number {
    return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export interface Cost {
    seconds: number;
    /** The peak resident size of the provider process. */
    megabytes: number;
    /** The processor time that the provider took. */
    providerSeconds: number;
    /** The processor time that the engine and the program took. */
    engineSeconds: number;
    /** The processor time that the servers took meanwhile. */
    serverSeconds: number;
}

export const medianCost = (costs: Cost[]): Cost =>
    costs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(costs.length / 2)];

/** Whose the difference is. */
export function moreTime(ours: Cost, baseline: Cost): string {
    const more = (key: string) => `${(ours[key] - baseline[key]).toFixed(1)} s`;
    return `more processor time: provider ${more("providerSeconds")}, server ${more("serverSeconds")}`;
}

const TICKS_PER_SECOND = 100;

/** Where the times begin in a process's `stat`, after its name. */
const TIMES = { own: 11, ofEndedChildren: 13 };

function processorSeconds(pid: number, field = TIMES.own): number {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(field);
    return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** Of this process, which runs the simulators, and of the servers below it. Ask while no engine runs. */
function serversSoFar(): number {
    return descendants(process.pid).reduce(
        (sum, { pid }) => sum + processorSeconds(pid),
        processorSeconds(process.pid),
    );
}

/** Runs an engine command that must succeed. */
export async function cost(stack: Stack, command: Command, ...flags: string[]): Promise<Cost> {
    const commandsSoFar = () => processorSeconds(process.pid, TIMES.ofEndedChildren);
    const [serversBefore, commandsBefore] = [serversSoFar(), commandsSoFar()];
    const startedAt = performance.now();
    const running = stack.start(command, ...flags);
    let [megabytes, providerSeconds] = [0, 0];
    const watch = (pid: number) =>
        setInterval(() => {
            try {
                megabytes =
                    (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6;
                providerSeconds = processorSeconds(pid);
            } catch {
                // It has ended; the last figure stands.
            }
        }, 50);
    const watching = providerOf(running).then(watch, () => undefined);
    const { code, output } = await running.outcome;
    const elapsed = (performance.now() - startedAt) / 1000;
    void watching.then(clearInterval);
    assert.equal(code, 0, output);
    assert.ok(megabytes > 0, "the provider's process was not found");
    const engineSeconds = commandsSoFar() - commandsBefore - providerSeconds;
    return {
        seconds: elapsed,
        megabytes,
        providerSeconds,
        engineSeconds,
        serverSeconds: serversSoFar() - serversBefore,
    };
}

/** The file backend rewrites all of state at each step, which at 1,000 resources would drown what is measured. */
export const WITHOUT_CHECKPOINTS = { PULUMI_SKIP_CHECKPOINTS: "true" };

/** The processor time that the servers below this process take for the work. */
export async function serverSecondsOf(work: () => Promise<unknown>): Promise<number> {
    const soFar = () => serversSoFar() - processorSeconds(process.pid);
    const before = soFar();
    await work();
    return soFar() - before;
}

/** The four commands of a stack's life. */
export type Cycle = Record<"up" | "no-op up" | "refresh" | "destroy", Cost>;

/**
 * The baseline: resources of a dynamic provider that does nothing, behind a literal forwarder like ours.
 *
 * @param like A resource in state. Each gets its inputs and outputs, which Pulumi then has to carry.
 */
export async function doNothingStack(
    count: number,
    env?: Record<string, string>,
    like = { inputs: {}, outputs: {} },
): Promise<Stack> {
    const forwarder = `exports.handler = () => require(process.cwd() + "/nothing.js")`;
    const inputs = { ...like.inputs, __provider: forwarder.padEnd(like.inputs["__provider"]?.length ?? 0) };
    const program = `for (let at = 0; at < ${count}; at++) {
        new pulumi.CustomResource("pulumi-nodejs:dynamic/bench:Nothing", "r" + at, { at, ...${JSON.stringify(inputs)} });
    }`;
    const stack = await Stack.create({ program, env });
    const provider = `module.exports = {
        create: async (inputs) => ({ id: "r" + inputs.at, outs: { ...inputs, ...${JSON.stringify(like.outputs)} } }),
        diff: async () => ({ changes: false }),
    };`;
    writeFileSync(path.join(stack.folder, "nothing.js"), provider);
    return stack;
}
