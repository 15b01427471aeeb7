/** Each system at 100 and 1,000 resources, beside a provider that does nothing. */
import { cleanUp } from "../support/cleanup";
import { Stack } from "../support/engine";
import { SYSTEMS } from "../support/systems";
import {
    cost,
    doNothingStack,
    median,
    report,
    reportRatio,
    serverSecondsOf,
    WITHOUT_CHECKPOINTS,
    type Cycle,
} from "./measure";

const COUNTS = [100, 1000];
const ROUNDS = 3;
const COMMANDS = ["up", "no-op up", "refresh", "destroy"] as const;
/** What Pulumi alone takes for state as large as ours, which is much the same in every system. */
const CARRYING = "nothing, with our state";

const envFor = (count: number) => (count > 100 ? WITHOUT_CHECKPOINTS : {});

/** @param neededCalls By command, the calls that the job needs. Only these count for the baseline, and no simulator has any. */
async function measure(stack: Stack, neededCalls = {}) {
    const up = await cost(stack, "up");
    const resources = stack.resources();
    const costs: Cycle = {
        up,
        "no-op up": await cost(stack, "up"),
        refresh: await cost(stack, "refresh"),
        destroy: await cost(stack, "destroy"),
    };
    const needed = {};
    for (const command of COMMANDS)
        needed[command] = neededCalls[command] ? await serverSecondsOf(neededCalls[command]) : 0;
    await cleanUp();
    return { costs, needed, resources };
}

type Round = Record<string, Awaited<ReturnType<typeof measure>>>;

async function measureRound(count: number): Promise<Round> {
    const round: Round = { nothing: await measure(await doNothingStack(count, envFor(count))) };
    for (const system of SYSTEMS) {
        const { neededCalls, ...options } = await require(`../support/${system}/scale`).scaleProgram(count);
        const stack = await Stack.create({ ...options, env: { ...options.env, ...envFor(count) } });
        round[system] = await measure(stack, neededCalls);
    }
    round[CARRYING] = await measure(await doNothingStack(count, envFor(count), round.libvirt.resources[0]));
    return round;
}

function overheadOf(resource): number {
    const { __provider, __confirmed, ...inputs } = resource.inputs;
    return JSON.stringify(resource).length - 2 * JSON.stringify(inputs).length;
}

const peakOf = (costs: Cycle) => Math.max(...COMMANDS.map((command) => costs[command].megabytes));
const providerSecondsOf = (costs: Cycle) => COMMANDS.reduce((sum, one) => sum + costs[one].providerSeconds, 0);

export async function bench(): Promise<void> {
    const all: Round[][] = [];
    for (const count of COUNTS) {
        const rounds: Round[] = [];
        while (rounds.length < ROUNDS) rounds.push(await measureRound(count));
        all.push(rounds);
        for (const row of [CARRYING, ...SYSTEMS]) {
            for (const command of COMMANDS) {
                reportRatio(
                    `${row}, ${count}: ${command}`,
                    median(rounds.map((round) => round[row].costs[command].seconds)),
                    median(rounds.map((round) => round.nothing.costs[command].seconds + round[row].needed[command])),
                    row === CARRYING ? undefined : { atMost: 1.3 },
                );
            }
            if (row === CARRYING) continue;
            const peak = Math.max(...rounds.map((round) => peakOf(round[row].costs)));
            report(`${row}, ${count}: provider memory`, peak, "MB", { atMost: 300 });
            const overhead = Math.max(...rounds[0][row].resources.map(overheadOf));
            report(`${row}, ${count}: state per resource, less twice its inputs`, overhead / 1000, "KB", { atMost: 3 });
        }
    }
    // By the clock, our share at 100 is less than the difference between two runs.
    for (const system of SYSTEMS) {
        for (const [what, figureOf] of Object.entries({ "processor time": providerSecondsOf, memory: peakOf })) {
            const share = (round: Round) => figureOf(round[system].costs) - figureOf(round.nothing.costs);
            const [few, many] = all.map((rounds) => median(rounds.map(share)));
            report(`${system}: our ${what}, 1000 to 100`, many / few, "x", { atMost: 10 });
        }
    }
}
