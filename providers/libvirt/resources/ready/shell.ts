/** Running a script in a guest, the same by any way in. */
import { ConfirmedError } from "../../../util/errors";

export interface Outcome {
    status: number;
    /** The end of both streams. */
    output: string;
}

export interface Shell {
    /** Starts the script unless it is running, and gives its outcome once there is one. */
    run(script: string): Promise<Outcome | undefined>;
}

/** The guest cannot be asked yet, or just now. A script that was running is lost. */
export class NotYetError extends ConfirmedError {}

/** Runs its `$0`. The output is cut in the guest, so the status has to travel as its last line. */
export const WRAPPER = `{ /bin/sh -c "$0" < /dev/null 2>&1; printf '\\n%s' $?; } | tail -c 65536`;

export function outcomeOf(wrapped: string): Outcome {
    const end = wrapped.lastIndexOf("\n");
    const status = wrapped.slice(end + 1);
    if (end < 0 || !/^\d+$/.test(status)) throw new NotYetError("the guest cut a command short");
    return { status: Number(status), output: wrapped.slice(0, end) };
}
