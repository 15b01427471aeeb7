import type { Path } from "../util/differences";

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

/** What the SDK passes to `check` alone, which takes it out again. Neither state nor a saved plan holds it. */
export interface Occasion {
    /** This run is a preview, and is to say what it sees. */
    isPreview?: boolean;
    marked?: Marked;
    /** The id in Pulumi's `import` option. */
    imports?: string;
    /** How many resources of each token the program has declared so far. */
    census?: Record<string, number>;
}

/** What the user marked secret, which the engine never tells a provider. */
export interface Marked {
    paths: Path[];
    /** Marked values that went into an input which is secret anyway, such as a patch in a Talos config. */
    texts: string[];
}

export interface Timeouts {
    create: number;
    update: number;
    delete: number;
}
