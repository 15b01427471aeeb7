import * as pulumi from "@pulumi/pulumi";
import { setImmediate } from "node:timers/promises";

/** Waits until the program declares nothing more: an `apply` on one resource may declare the next. */
export async function untilQuiet(count: () => number): Promise<void> {
    const runtime = pulumi.runtime as unknown as { waitForRPCs(): Promise<void> };
    for (let before = -1; before !== count(); await setImmediate()) {
        before = count();
        await runtime.waitForRPCs();
    }
}

/** Pulumi rejects many promises of its own for each failed resource, which nobody outside it can handle. */
export async function rejectionsDuring(work: () => Promise<void>): Promise<Error[]> {
    const errors: Error[] = [];
    const collect = (error: unknown) => errors.push(error as Error);
    const listeners = process.listeners("unhandledRejection");
    process.removeAllListeners("unhandledRejection").on("unhandledRejection", collect);
    try {
        await work().catch(collect);
        await setImmediate();
    } finally {
        process.off("unhandledRejection", collect);
        listeners.forEach((listener) => process.on("unhandledRejection", listener));
    }
    return errors;
}
