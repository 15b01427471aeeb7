import { Stack } from "../engine";
import { descendants, type Running } from "../processes";
import { flagsOf, type Runner } from "./runner";

export async function realEngine(): Promise<Runner> {
    const stack = await Stack.create({ program: "" });
    let running: Running;
    return {
        async run(source, config, run) {
            stack.setProgram(source);
            stack.config = config;
            const { code, ...outcome } = await (running = stack.start(run.command, "--parallel=1", ...flagsOf(run)))
                .outcome;
            return { ...outcome, ok: code === 0, steps: outcome.steps.filter((step) => !/^\w+-replace/.test(step)) };
        },
        kill() {
            const provider = descendants(running.child.pid).findLast(({ command }) =>
                /dynamic-provider|pulumi-resource-pulumi-nodejs/.test(command),
            );
            process.kill(provider.pid, "SIGKILL");
        },
        resources: () => stack.resources().map((resource) => ({ ...resource, token: resource.type.split("/").at(-1) })),
        stateText: () => stack.stateText(),
    };
}
