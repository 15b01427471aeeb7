/** Each system at 100 and 1,000 resources, beside a provider that does nothing. */
import { cleanUp } from "../support/cleanup";
import { Stack } from "../support/engine";
import { SYSTEMS } from "../support/systems";
import { cost, doNothingStack, floorOf, report, reportRatio, type Cycle } from "./measure";

const COUNTS = [100, 1000];
/** The file backend rewrites all of state at each step, which at 1,000 would drown what is measured here. */
const envFor = (count: number) => (count > 100 ? { PULUMI_SKIP_CHECKPOINTS: "true" } : {});

async function measure(stack: Stack): Promise<{ costs: Cycle; overhead: number }> {
    const up = await cost(stack, "up");
    const length = (value: unknown) => JSON.stringify(value).length;
    const overheads = stack.resources().map((resource) => {
        const { __provider, __confirmed, ...inputs } = resource.inputs;
        return length(resource) - 2 * length(inputs);
    });
    const rest = {
        "no-op up": await cost(stack, "up"),
        refresh: await cost(stack, "refresh"),
        destroy: await cost(stack, "destroy"),
    };
    return { costs: { up, ...rest }, overhead: Math.max(...overheads) };
}

export async function bench(): Promise<void> {
    const baselines = [];
    for (const count of COUNTS) baselines.push((await measure(await doNothingStack(count, envFor(count)))).costs);

    for (const system of SYSTEMS) {
        const shares = [];
        for (const [at, count] of COUNTS.entries()) {
            const options = await require(`../support/${system}/scale`).scaleProgram(count);
            const { costs, overhead } = await measure(
                await Stack.create({ ...options, env: { ...options.env, ...envFor(count) } }),
            );
            const commands = Object.keys(costs);
            let seconds = 0;
            for (const command of commands) {
                const floor = floorOf(costs[command], baselines[at][command]);
                const title = `${system}, ${count}: ${command}, to doing nothing + the server`;
                reportRatio(title, costs[command].seconds, floor, { atMost: 1.3 });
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
        }
        const [few, many] = shares;
        reportRatio(`${system}: our processor time, 1000 to 100`, many.seconds, few.seconds, { atMost: 10 });
        report(`${system}: our memory, 1000 to 100`, many.megabytes / few.megabytes, "x", { atMost: 10 });
    }
}
