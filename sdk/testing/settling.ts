/** Knowing when a mocked program is done. Pulumi has no public way, so this file alone reaches into its runtime. */
import * as pulumi from "@pulumi/pulumi";
import { setImmediate, setTimeout } from "node:timers/promises";
import { runInThisContext } from "node:vm";

export interface Activity {
    /** The calls that the mocks have begun, and have ended. */
    begun: number;
    ended: number;
    failed: boolean;
}

/** Waits until the program declares nothing more: an `apply` on one resource may declare the next. */
export async function untilQuiet(activity: Activity): Promise<void> {
    const runtime = pulumi.runtime as unknown as { waitForRPCs(): Promise<void> };
    let isQuiet = false;
    // After a failure Pulumi may wait for ever, for the outputs of a component that it hit.
    const stalledByFailure = async () => {
        for (let calm = 0; calm < 10 && !isQuiet;) {
            const { begun } = activity;
            await setTimeout(1);
            calm = activity.failed && begun === activity.ended ? calm + 1 : 0;
        }
    };
    for (let before = -1; before !== activity.begun; await setImmediate()) {
        before = activity.begun;
        await Promise.race([runtime.waitForRPCs(), stalledByFailure()]);
    }
    isQuiet = true;
}

/** Pulumi rejects many promises of its own for each failed resource, which nobody outside it can handle. */
export async function rejectionsDuring(work: () => unknown, activity: Activity): Promise<Error[]> {
    const errors: Error[] = [];
    const collect = (error: unknown) => {
        activity.failed = true;
        errors.push(error as Error);
    };
    // Jest gives tests a copy of `process`, which hears of no rejection.
    const real = runInThisContext("process") as NodeJS.Process;
    const listeners = real.listeners("unhandledRejection");
    real.removeAllListeners("unhandledRejection").on("unhandledRejection", collect);
    try {
        await Promise.resolve().then(work).catch(collect);
        await untilQuiet(activity);
    } finally {
        real.off("unhandledRejection", collect);
        listeners.forEach((listener) => real.on("unhandledRejection", listener));
        // Others it leaves pending, and would fail the process for them at its exit.
        if (!process.listeners("exit").includes(pulumi.runtime.terminateRpcs))
            process.prependListener("exit", pulumi.runtime.terminateRpcs);
    }
    return errors;
}
