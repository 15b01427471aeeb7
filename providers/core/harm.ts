/** What a write costs. Every write that can lose data says so with `discards`, and `gate.ts` decides whether it runs. */

export interface Harm extends Grounds {
    kind: "interrupts" | "discards";
    /** Completes "it would …": "restart the guest". */
    what: string;
}

export interface Grounds {
    /** The inputs, by dotted path, whose change asks for it. A delete needs none. */
    askedBy?: string[];
    /** The diff showed it though no input changed, because a field's `compare` found another content in a file. */
    isShown?: boolean;
    /** What was found that no diff has shown, even if such an input changed: "it has 5 units, not 3". */
    unshown?: string;
    /** The data is not what Pulumi's own delete or replacement speaks of, so it takes `allowDataLoss`. */
    needsConsent?: boolean;
    /** Pulumi may delete all of it first, each part by its own resource's rules. */
    mayGoFirst?: boolean;
    /** It is what an unfinished create of ours has left, and nothing uses it. */
    isLeftover?: boolean;
    /** Only an edit of the program asks for it, never a refresh. This is what to do instead. */
    byEditOnly?: string;
}

/** A restart, a reboot, a connection cut. Nothing is lost for good. */
export const interrupts = (what: string, grounds: Grounds = {}): Harm => ({ kind: "interrupts", what, ...grounds });

/** A file, a unit, a claim, a guest's later writes. */
export const discards = (what: string, grounds: Grounds = {}): Harm => ({ kind: "discards", what, ...grounds });
