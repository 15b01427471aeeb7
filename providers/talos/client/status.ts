/** gRPC statuses, as errors for people. */
import { ConfirmedError, codeOf, PassingError } from "../../util/errors";

export const Status = {
    CANCELLED: 1,
    UNKNOWN: 2,
    INVALID_ARGUMENT: 3,
    DEADLINE_EXCEEDED: 4,
    NOT_FOUND: 5,
    ALREADY_EXISTS: 6,
    PERMISSION_DENIED: 7,
    FAILED_PRECONDITION: 9,
    ABORTED: 10,
    UNIMPLEMENTED: 12,
    UNAVAILABLE: 14,
    UNAUTHENTICATED: 16,
} as const;

const PASSING: number[] = [Status.CANCELLED, Status.DEADLINE_EXCEEDED, Status.ABORTED, Status.UNAVAILABLE];
const FINAL_FOR_READS: number[] = [Status.PERMISSION_DENIED, Status.UNAUTHENTICATED, Status.INVALID_ARGUMENT];
const NOT_NOW = /\byet\b|not in sync|in progress|already running|locked|for learner/i;

export function statusError(code: number, details: string, isRead: boolean): ConfirmedError {
    // Talos follows some refusals with a diff of the config, keys and all.
    const message =
        details
            .replace(/\s*(config )?diff:.*/is, "")
            .replace(/\s+/g, " ")
            .trim() || `gRPC status ${code}`;
    const busy = (code === Status.FAILED_PRECONDITION || code === Status.UNKNOWN) && NOT_NOW.test(message);
    // A node that is starting or stopping fails reads in many ways.
    const passes = PASSING.includes(code) || busy || (isRead && !FINAL_FOR_READS.includes(code));
    return Object.assign(new (passes ? PassingError : ConfirmedError)(message), { code });
}

/** For `catch`: takes one status as the answer "nothing". */
export function unless(code: number): (error: unknown) => undefined {
    return (error) => {
        if (codeOf(error) !== code) throw error;
    };
}
