import { Stack } from "../support/engine";
import { scaleProgram } from "../support/libvirt/scale";
import { cost, doNothingStack, median, reportRatio, WITHOUT_CHECKPOINTS } from "./measure";

const COUNT = 1000;
const ROUNDS = 3;
const COMMANDS = { up: ["up"], "no-op up with refresh": ["up", "--refresh"], destroy: ["destroy"] } as const;

/** Unlike in `scale`, the baseline has none of the daemon's time. */
export async function bench(): Promise<void> {
    const nothing = await doNothingStack(COUNT, WITHOUT_CHECKPOINTS);
    const ours = await Stack.create({ ...(await scaleProgram(COUNT)), env: WITHOUT_CHECKPOINTS });
    const runs = [];
    for (let round = 0; round < ROUNDS; round++) {
        for (const [title, [command, ...flags]] of Object.entries(COMMANDS))
            runs.push({
                title,
                nothing: await cost(nothing, command, ...flags),
                ours: await cost(ours, command, ...flags),
            });
    }
    for (const title of Object.keys(COMMANDS)) {
        const middle = (side: string) =>
            median(runs.filter((run) => run.title === title).map((run) => run[side].seconds));
        reportRatio(`${COUNT} volumes: ${title}, to doing nothing`, middle("ours"), middle("nothing"), { atMost: 1.8 });
    }
}
