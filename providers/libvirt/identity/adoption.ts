interface Making {
    resumed: boolean;
    before: { outputs: { uuid?: string } } | undefined;
    /** `uuid` is the one under which this operation defines the object. */
    notes: { uuid?: string };
}

/** Whether this operation takes over an object that it neither made nor had in state. */
export function isBeingAdopted({ uuid }: { uuid: string }, { resumed, before, notes }: Making): boolean {
    return !resumed && uuid !== notes.uuid && uuid !== before?.outputs.uuid;
}
