/** What the SDK passes as an input because the engine never tells a dynamic provider. */
export interface Placement {
    address: string;
    logicalName: string;
    timeouts?: Partial<Timeouts>;
}

/** A resource whose data goes when the one that it refers to is replaced. */
export interface Dependant {
    token: string;
    logicalName: string;
    /** It needs the other itself, or only that its name stays. */
    standsOn: "object" | "name";
    allowsDataLoss: boolean;
}

/** The rest of what the SDK passes. It holds for one run, and is not among the outputs. */
export interface Surroundings {
    ignoreChanges?: string[];
    dependants?: Dependant[];
}

export interface Timeouts {
    create: number;
    update: number;
    delete: number;
}
