/** A stack for a history that is written by hand. `REAL_ENGINE=1` runs every one under Pulumi's own engine. */
import assert from "node:assert/strict";
import { mapValues } from "../../../providers/util/values";
import { InProcessEngine } from "./in-process-engine";
import { realEngine } from "./real-engine";
import type { Run, Runner } from "./runner";

type Flags = Omit<Run, "command">;

export async function stackWith(
    settings: Record<string, unknown>,
    { real = !!process.env.REAL_ENGINE, patience = undefined } = {},
) {
    const config = mapValues(settings, (value) => (typeof value === "string" ? value : JSON.stringify(value)));
    const runner: Runner = real ? await realEngine() : new InProcessEngine();
    let source = "";
    async function run(command: Run["command"], flags: Flags = {}, failure?: RegExp) {
        const result = await runner.run(source, config, { command, patience, ...flags });
        assert.equal(result.ok, !failure, result.output);
        if (failure) assert.match(result.output, failure);
        return result;
    }
    return {
        runner,
        up: (program = source, flags?: Flags) => ((source = program), run("up", flags)),
        refuses: (failure: RegExp, program = source, flags?: Flags) => ((source = program), run("up", flags, failure)),
        preview: (program = source, failure?: RegExp) => ((source = program), run("preview", {}, failure)),
        refresh: (failure?: RegExp) => run("refresh", {}, failure),
        destroy: (failure?: RegExp) => run("destroy", {}, failure),
        outputs: (name: string) => runner.resources().findLast((one) => one.name === name)?.outputs,
    };
}
