import { Stack } from "../support/engine";
import { scaleProgram } from "../support/libvirt/scale";
import { cost, doNothingStack, reportRatio } from "./measure";

const COUNT = 100;
const COMMANDS = { up: "up", "no-op up": "up", refresh: "refresh", destroy: "destroy" } as const;

/** Unlike in `scale`, the baseline leaves out the daemon's own time. */
export async function bench(): Promise<void> {
    const [nothing, ours] = [await doNothingStack(COUNT), await Stack.create(await scaleProgram(COUNT))];
    for (const [title, command] of Object.entries(COMMANDS)) {
        const baseline = await cost(nothing, command);
        const { seconds } = await cost(ours, command);
        reportRatio(`${COUNT} volumes: ${title}, to doing nothing`, seconds, baseline.seconds, { atMost: 2 });
    }
}
