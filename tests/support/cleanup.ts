import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

const pending: (() => unknown)[] = [];

/** Runs when the test file or the command ends, last registered first. */
export function atEnd(action: () => unknown): void {
    pending.push(action);
}

export async function cleanUp(): Promise<void> {
    for (let action = pending.pop(); action; action = pending.pop()) {
        try {
            await action();
        } catch (error) {
            console.error("cleaning up failed:", error);
        }
    }
}

/** Starts something on first use and shares it until the test file ends. */
export function oncePerFile<T>(start: () => Promise<T>): () => Promise<T> {
    let started: Promise<T> | undefined;
    return () => {
        if (!started) atEnd(() => (started = undefined));
        return (started ??= start());
    };
}

/** A new folder that servers running as other users can enter. */
export function scratchFolder(purpose = "test", parent = tmpdir()): string {
    const folder = mkdtempSync(path.join(parent, `confirmed-${purpose}-`));
    chmodSync(folder, 0o755);
    atEnd(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
    return folder;
}
