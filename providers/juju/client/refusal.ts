import { BusyError, ConfirmedError, NameTakenError, PassingError } from "../../util/errors";
import type { WireError } from "./wire";

/** The controller's final no. */
export class Refusal extends ConfirmedError {
    constructor(
        message: string,
        readonly code = "",
        readonly info: Record<string, unknown> = {},
    ) {
        super(message);
    }
}

const PASSING_CODES = [
    "try again",
    "excessive contention",
    "upgrade in progress",
    "model migration in progress",
    "not yet available; try again later",
];

/** These come without a code. Each means that the controller is ahead of our last reading, or behind it. */
const OVERTAKEN = /is dying|is terminating|access or greater|duplicate ssh key|state changing too quickly/;

/** A machine that has not started yet, and a charm that has not been downloaded yet and so has no id. */
const TOO_SOON = /please retry when started|has no saved architecture|machine.* not provisioned|empty id not valid/;

/** The charm of an application that has just gone is cleaned up while a new one is being deployed from it. */
const CHARM_CLEANED_UP = /cannot add application .*: charm "ch:.*" not found/;

/** The error for a failed frame or item. Juju 4.0 leaves out many codes, so the text counts too. */
export function errorFrom({ message, code = "", info }: WireError): Error {
    // Juju 4 gives a passing code for what a release does not have.
    if (/not yet available in \d/.test(message)) return new Refusal(message, "not implemented");
    // Juju 3.6 lets nobody into a model until its cache has caught up.
    if (message.includes("did not appear in cache")) return new BusyError(message);
    if (PASSING_CODES.includes(code) || [OVERTAKEN, TOO_SOON, CHARM_CLEANED_UP].some((text) => text.test(message)))
        return new PassingError(message);
    if (code === "already exists" || /already exists/.test(message)) return new NameTakenError(message);
    return new Refusal(message, code, info);
}

export function hasCode(error: unknown, ...codes: string[]): error is Refusal {
    return error instanceof Refusal && codes.includes(error.code);
}

/** Nothing where the controller says that there is no such thing. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
    try {
        return await call;
    } catch (error) {
        if (error instanceof Refusal && (error.code || error.message).endsWith("not found")) return undefined;
        throw error;
    }
}
