/** The stack trace is most of an error's cost. This keeps so many frames of each, until the result is called. */
export function shortenStackTraces(frames: number): () => void {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = Math.min(frames, stackTraceLimit);
    return () => (Error.stackTraceLimit = stackTraceLimit);
}
