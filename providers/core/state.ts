/** The state format. All that this file writes is permanent: change it only with a new version and a migration. */
import { ConfirmedError } from "../util/errors";
import { shapeOf } from "../util/schema";
import { asJson, type Bag } from "../util/values";
import type { Definition } from "./definition";
import { ALL_INPUTS } from "./gate";
import type { Occasion, Placement, Surroundings } from "./placement";

export const STATE_VERSION = 2;

/** The key of our own data among a resource's inputs and outputs. Pulumi hides keys that begin with `__`. */
export const OWN_KEY = "__confirmed";

/** What state knows of an object besides its inputs and outputs. */
export interface Entry extends Placement {
    server?: string;
    uid?: string;
    /** We began to make the object and never confirmed it. */
    unfinished?: true;
    /** With `unfinished`: this was a repair, and an object that was confirmed may be back in its place. */
    wasConfirmed?: true;
    /** With `unfinished`: no create of ours took effect, so whatever has the name is someone else's. */
    unmade?: true;
    /** Why the next `up` must run an update even if no input changed. */
    unsettled?: string;
    /** With `unsettled`: the inputs that this update may do harm for, as if they had changed. */
    owed?: string[];
    /** Read by `get`, not managed. */
    external?: true;
    memo?: Bag;
}

interface StoredEntry extends Entry {
    version?: number;
    /** The outputs that stand where an input was left out, and so must not be read back as inputs. */
    filled?: string[];
}

export interface State {
    declared: Bag;
    outputs: Bag;
    entry: Entry;
}

export function pulumiType(token: string): string {
    return `pulumi-nodejs:dynamic/${token}`;
}

/** The only code in state. A changed text is no diff and the old one stays in use, so it can never be corrected. */
export function forwarder(token: string): string {
    return (
        `exports.handler=()=>{const d=process.cwd();let r;` +
        `try{r=require("module").createRequire(d+"/")("pulumi-confirmed/runtime")}` +
        `catch(e){throw Error("Cannot load pulumi-confirmed from "+d+": install it there, or set NODE_PATH. "+e.message)}` +
        `return r.provider("${token}")}`
    );
}

export function decodeInputs(properties: Bag): { declared: Bag; placement: Placement & Surroundings } {
    const { __provider, [OWN_KEY]: placement, ...declared } = properties;
    return { declared, placement: placement as Placement };
}

/** The occasion, and the inputs without it. */
export function takeOccasion(properties: Bag): { occasion: Occasion; inputs: Bag } {
    const { occasion = {}, ...own } = properties[OWN_KEY] as { occasion?: Occasion };
    return { occasion, inputs: { ...properties, [OWN_KEY]: own } };
}

export function encodeInputs(
    definition: Definition,
    declared: Bag,
    { address, logicalName, timeouts, ignoreChanges, dependants }: Placement & Surroundings,
): Bag {
    return asJson({
        ...declared,
        __provider: forwarder(definition.token),
        [OWN_KEY]: { address, logicalName, timeouts, ignoreChanges, dependants },
    });
}

export function decodeState(definition: Definition, properties: Bag): State {
    const { __provider, [OWN_KEY]: own, ...outputs } = properties;
    const { version, filled = [], ...entry } = own as StoredEntry;
    if (version !== undefined && version > STATE_VERSION) {
        throw new ConfirmedError(
            `this state was written by a newer pulumi-confirmed (format ${version}; this one reads up to ` +
                `${STATE_VERSION}). Upgrade the package.`,
        );
    }
    // Format 1 did not say what an unfinished update was for.
    if (version === 1 && entry.unsettled) entry.owed = [ALL_INPUTS];
    const isInput = inputTest(definition);
    const declared = Object.entries(outputs).filter(([key]) => isInput(key) && !filled.includes(key));
    // `get` passes its arguments where state would be; they carry no version.
    return { declared: Object.fromEntries(declared), outputs, entry: version ? entry : { ...entry, external: true } };
}

/** Inputs keep their own keys, because that is the only way for a user's secret to stay one. */
export function encodeState(definition: Definition, state: State): Bag {
    const isInput = inputTest(definition);
    const outputs = asJson(state.outputs);
    const declared = Object.fromEntries(Object.entries(state.declared).filter(([, value]) => value != null));
    const filled = Object.keys(outputs).filter((key) => isInput(key) && !(key in declared));
    const own: StoredEntry = {
        version: STATE_VERSION,
        ...state.entry,
        memo: Object.keys(state.entry.memo ?? {}).length > 0 ? state.entry.memo : undefined,
        filled: filled.length > 0 ? filled : undefined,
    };
    return asJson({ ...outputs, ...declared, __provider: forwarder(definition.token), [OWN_KEY]: own });
}

function inputTest(definition: Definition): (key: string) => boolean {
    const shape = shapeOf(definition.inputs) ?? {};
    return (key) => Object.hasOwn(shape, key);
}
