import { Stack } from "../support/engine";
import { scaleProgram } from "../support/libvirt/scale";
import { cost, doNothingStack, reportRatio, WITHOUT_CHECKPOINTS } from "./measure";

const COUNT = 1000;
const COMMANDS = { up: ["up"], "no-op up with refresh": ["up", "--refresh"], destroy: ["destroy"] } as const;

/** Unlike in `scale`, the baseline has none of the daemon's time. */
export async function bench(): Promise<void> {
    const nothing = await doNothingStack(COUNT, WITHOUT_CHECKPOINTS);
    const ours = await Stack.create({ ...(await scaleProgram(COUNT)), env: WITHOUT_CHECKPOINTS });
    for (const [title, [command, ...flags]] of Object.entries(COMMANDS)) {
        const baseline = await cost(nothing, command, ...flags);
        const { seconds } = await cost(ours, command, ...flags);
        reportRatio(`${COUNT} volumes: ${title}, to doing nothing`, seconds, baseline.seconds, { atMost: 1.8 });
    }
}
