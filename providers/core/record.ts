import { asJson, type Bag } from "../util/values";
import { uidOf } from "./identity";
import type { Job } from "./job";
import type { Placement } from "./placement";
import type { Entry, State } from "./state";

/** The state that records an operation's last reading. */
export function record(job: Job, declared: Bag, marks: Omit<Entry, keyof Placement> = {}): State {
    const { definition, want, seen, state } = job;
    const earlier = Object.entries(state?.outputs ?? {}).filter(([key]) => key in definition.sdk.outputs);
    const outputs = seen === undefined ? Object.fromEntries(earlier) : definition.describe(want, seen, job.view);
    const { address, logicalName, timeouts } = job.placement;
    const server = job.server ?? state?.entry.server;
    return {
        declared,
        // `get` has no name when the id holds none.
        outputs:
            definition.identity.naming && want.name !== undefined ? { ...outputs, name: want.name } : { ...outputs },
        entry: { address, logicalName, timeouts, server, uid: uidOf(job), memo: asJson(job.memo), ...marks },
    };
}
