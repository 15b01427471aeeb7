/** Each system at 100 and 1,000 resources, beside a provider that does nothing. */
import { cleanUp } from "../support/cleanup";
import { Stack } from "../support/engine";
import { SYSTEMS } from "../support/systems";
import {
    cost,
    doNothingStack,
    moreTime,
    report,
    reportRatio,
    serverSecondsOf,
    WITHOUT_CHECKPOINTS,
    type Cycle,
} from "./measure";

const COUNTS = [100, 1000];
const envFor = (count: number) => (count > 100 ? WITHOUT_CHECKPOINTS : {});

async function measure(stack: Stack) {
    const up = await cost(stack, "up");
    const resources = stack.resources();
    const length = (value: unknown) => JSON.stringify(value).length;
    const overheads = resources.map((resource) => {
        const { __provider, __confirmed, ...inputs } = resource.inputs;
        return length(resource) - 2 * length(inputs);
    });
    const rest = {
        "no-op up": await cost(stack, "up"),
        refresh: await cost(stack, "refresh"),
        destroy: await cost(stack, "destroy"),
    };
    return { costs: { up, ...rest } as Cycle, overhead: Math.max(...overheads), specimen: resources[0] };
}

/** What Pulumi alone takes for state as large as ours, which is much the same in every system. */
async function reportCarrying(specimen, count: number, baseline: Cycle): Promise<void> {
    const { costs } = await measure(await doNothingStack(count, envFor(count), specimen));
    for (const [command, { seconds }] of Object.entries(costs))
        reportRatio(`nothing, with our state, ${count}: ${command}`, seconds, baseline[command].seconds);
}

export async function bench(): Promise<void> {
    const baselines = [];
    for (const count of COUNTS) baselines.push((await measure(await doNothingStack(count, envFor(count)))).costs);

    for (const system of SYSTEMS) {
        const shares = [];
        for (const [at, count] of COUNTS.entries()) {
            const { scaleProgram } = require(`../support/${system}/scale`);
            const { neededCalls = {}, ...options } = await scaleProgram(count);
            const { costs, overhead, specimen } = await measure(
                await Stack.create({ ...options, env: { ...options.env, ...envFor(count) } }),
            );
            const commands = Object.keys(costs);
            let seconds = 0;
            for (const command of commands) {
                const [ours, nothing] = [costs[command], baselines[at][command]];
                // Only the calls that the job needs count for the baseline. A simulator's time does not.
                const needed = neededCalls[command] ? await serverSecondsOf(neededCalls[command]) : 0;
                const detail =
                    `${ours.seconds.toFixed(1)} s / (${nothing.seconds.toFixed(1)} + ${needed.toFixed(1)}) s; ` +
                    moreTime(ours, nothing);
                report(
                    `${system}, ${count}: ${command}`,
                    ours.seconds / (nothing.seconds + needed),
                    "x",
                    { atMost: 1.3 },
                    detail,
                );
                // By the clock, our share at 100 is less than the difference between two runs.
                seconds += costs[command].providerSeconds - baselines[at][command].providerSeconds;
            }
            const peak = (all: Cycle) => Math.max(...commands.map((command) => all[command].megabytes));
            shares.push({ seconds, megabytes: peak(costs) - peak(baselines[at]) });
            report(`${system}, ${count}: provider memory`, peak(costs), "MB", { atMost: 300 });
            report(`${system}, ${count}: state per resource, less twice its inputs`, overhead / 1000, "KB", {
                atMost: 3,
            });
            await cleanUp();
            if (system === SYSTEMS[0]) await reportCarrying(specimen, count, baselines[at]);
        }
        const [few, many] = shares;
        reportRatio(`${system}: our processor time, 1000 to 100`, many.seconds, few.seconds, { atMost: 10 });
        report(`${system}: our memory, 1000 to 100`, many.megabytes / few.megabytes, "x", { atMost: 10 });
    }
}
