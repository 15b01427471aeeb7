/** Reading for a preview, which never fails or waits long because it could not look. */
import { ConfirmedError, messageOf, PassingError } from "../util/errors";
import { formatDuration, SECOND, within } from "../util/time";
import { unlessUnknown } from "../util/unknown";
import { RefusalError } from "./assessment";
import type { Link } from "./deployment";
import type { Job } from "./job";

/** What one look may take, and what all failed looks at one server may take together. */
const ALLOWANCE = 3 * SECOND;

/** The result, or nothing if the server, a parent or a value is not there yet. Each server gets one note of that. */
export async function glimpse<T>(job: Job, look: () => Promise<T>): Promise<T | undefined> {
    const startedAt = performance.now();
    let link: Link<unknown> | undefined;
    const bounded = () => {
        link = job.link();
        const left = ALLOWANCE - link.timeLost;
        const silence = () => {
            // A timer can fire a little early, which would leave time for one more look.
            job.link().timeLost = ALLOWANCE;
            return new PassingError(`no answer in ${formatDuration(ALLOWANCE)}`);
        };
        return left > 0 ? within(left, look(), silence) : undefined;
    };
    try {
        return await unlessUnknown(bounded, undefined);
    } catch (error) {
        if (error instanceof RefusalError) throw error;
        job.abort.abort(new ConfirmedError("the preview has gone on"));
        const { unseen } = job.deployment;
        const server = link ?? job.definition.system;
        if (!unseen.has(server)) job.announcer.note(`could not query it for the preview: ${messageOf(error)}`);
        unseen.add(server);
        if (link) link.timeLost += performance.now() - startedAt;
        return undefined;
    }
}
