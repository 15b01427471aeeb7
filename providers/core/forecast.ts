/** What a definition adds to a preview, beyond the harm that its verdict declares. */
import type { Difference, Path } from "../util/differences";
import type { Shape, View } from "./attempt";
import type { Harm } from "./harm";
import type { Verdict } from "./verdict";

export interface Forecast {
    /** Each completes "it will …": "apply the change live". */
    effects?: string[];
    /** Harm that the verdict cannot name yet. It is said as "it may …", and the gate is not asked. */
    possible?: Harm[];
    /** What the server would refuse, and anything else to beware of. */
    warnings?: string[];
    /** Changes that Pulumi's own diff cannot show. */
    changes?: Change[];
    /** It has said all that the verdict's harm would, and more exactly. */
    coversHarm?: boolean;
}

/** Its path begins with the input. */
export interface Change extends Difference {
    /** The values are no secret by their nature. Those that the user marked stay hidden all the same. */
    isPublic?: boolean;
    /** The old value is never shown: an earlier program may have marked it secret. */
    hidesFrom?: boolean;
}

export interface Outlook<S extends Shape> extends View<S> {
    /** What `up` would do first. None for an object that is not looked for: see `Definition.foresee`. */
    readonly verdict: Verdict<S> | undefined;
    /** The inputs with a part that is not known yet. In an update, `want` has the value from state there. */
    readonly unknown: string[];
    /** The parts of the inputs that the user marked secret, which Pulumi's own diff does not look into. */
    readonly marked: Path[];
    /** The object is made in place of one that the server still has. */
    readonly isReplacement: boolean;
    /** It adopts what it finds, but could not be compared with that, as an input is not known yet. */
    readonly adoptsBlindly: boolean;
}
