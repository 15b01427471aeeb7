/** A failure that trying again will not cure. Its message is for people: the cause, then the remedy. */
export class ConfirmedError extends Error {}

/** A failure that may pass, such as a dropped connection or a busy server. The core reads again, then retries. */
export class PassingError extends ConfirmedError {}

/** A request that a working server puts off, and has not carried out. It is waited out for the whole timeout. */
export class BusyError extends PassingError {}

/** A create that the server refused because the name is in use. The core finds out whose object that is. */
export class NameTakenError extends PassingError {}

export function messageOf(error: unknown): string {
    if (!(error instanceof Error)) return String(error);
    // A connection tried on several addresses fails with an AggregateError that has no message of its own.
    if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
    return process.env.PULUMI_CONFIRMED_DEBUG ? (error.stack ?? error.message) : error.message;
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
    return error instanceof Error && "code" in error ? error.code : undefined;
}

/** Replaces each known secret in a text that is about to be shown. */
export function redact(text: string, secrets: Iterable<string>): string {
    // Masking a very short secret would shred the message, and give the secret away by where the masks fall.
    const longestFirst = [...secrets].filter((secret) => secret.length >= 4).sort((a, b) => b.length - a.length);
    return longestFirst.reduce((masked, secret) => masked.replaceAll(secret, "[secret]"), text);
}
