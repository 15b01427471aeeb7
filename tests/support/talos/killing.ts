import assert from "node:assert/strict";
import type { Command, Stack } from "../engine";
import { descendants, until } from "../processes";

/** `kill -9` for the engine and all that it started, once a node has taken a write. Then the command again. */
export async function killedThenRepeated(stack: Stack, command: Command, write: string, isTaken: () => boolean) {
    const running = stack.start(command);
    await until(write, () => isTaken() || running.child.exitCode !== null, 400_000);
    assert.equal(running.child.exitCode, null, running.output());
    const children = descendants(running.child.pid);
    await running.stop("SIGKILL");
    for (const child of children) {
        try {
            process.kill(child.pid, "SIGKILL");
        } catch {
            // It has ended by itself.
        }
    }
    await running.outcome;
    await stack.pulumi("cancel", "--yes");
    return stack.succeed(command);
}
