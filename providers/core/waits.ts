/** The ways in which an operation waits, each within its time limit. */
import { MINUTE } from "../util/time";
import { confirm, type Wait } from "./confirm";
import { observe } from "./identity";
import type { Job } from "./job";
import { pending, settled } from "./verdict";

const DEFAULT_TIMEOUT = 5 * MINUTE;

export function waitUntil(job: Job, goal: string, read: Wait["read"], overrides: Partial<Wait> = {}): Promise<void> {
    const { definition, operation } = job;
    const kind = operation === "create" || operation === "delete" ? operation : "update";
    return confirm({
        goal,
        async read() {
            const verdict = await read();
            job.isWaiting = verdict.kind === "pending" || verdict.kind === "failed";
            return verdict;
        },
        timeout: job.placement.timeouts?.[kind] ?? definition.timeouts?.[kind] ?? DEFAULT_TIMEOUT,
        timeoutOption: `customTimeouts.${kind}`,
        clock: job.deployment.clock,
        steps: job.done,
        abort: job.abort,
        patience: () => job.link().patience,
        write: async (act) => act.run(job.client, job),
        lock: (name) => job.locks.take(JSON.stringify([definition.system.name, job.server, name])),
        woken: () => new Promise((resolve) => (job.wake = resolve)),
        report: job.reporter.say,
        ...overrides,
    });
}

/** Calls the server until it answers. `work` must be safe to repeat. */
export async function retry<T>(
    job: Job,
    goal: string,
    work: (client: unknown) => Promise<T>,
    overrides?: Partial<Wait>,
): Promise<T> {
    let answer: T | undefined;
    const ask = async () => {
        answer = await work(job.client);
        return settled();
    };
    await waitUntil(job, goal, ask, { ...overrides, streak: 1 });
    return answer as T;
}

/** Reads until consecutive readings agree on whether the object is there. */
export async function look(job: Job, overrides?: Partial<Wait>): Promise<unknown> {
    let wasThere: boolean | undefined;
    const agree = async () => {
        const isThere = (await observe(job)) !== undefined;
        const agrees = isThere === (wasThere ?? isThere);
        wasThere = isThere;
        return agrees ? settled() : pending("it appears in some readings and not in others");
    };
    await waitUntil(job, "be read", agree, overrides);
    return job.seen;
}
