/** What a resource would come to, with no server: the real input checks, then `describe(sample)`. */
import { ConfirmedError, redact } from "../util/errors";
import { listProblems } from "../util/parse";
import { stableHex } from "../util/stable";
import { containsUnknown } from "../util/unknown";
import { asJson, type Bag } from "../util/values";
import type { Definition, Earlier } from "./definition";
import { Deployment } from "./deployment";
import { problemsOf, secretsIn } from "./inputs";
import { Job } from "./job";
import { drawName, wantAt, wantOf } from "./naming";
import { record } from "./record";
import { decodeInputs } from "./state";

/**
 * @param knownId Given for `get`.
 * @returns Nothing while an input is unknown.
 */
export async function sampleOf(
    definition: Definition,
    inputs: Bag,
    knownId?: string,
    earlier?: Earlier,
): Promise<{ id: string; outputs: Bag } | undefined> {
    const { declared, placement } = decodeInputs(inputs);
    const problems = knownId ? [] : await problemsOf(definition, declared);
    if (problems.length > 0) {
        const message = listProblems(`${definition.token} "${placement.logicalName}"`, problems);
        throw new ConfirmedError(redact(message, secretsIn(definition.inputs, declared)));
    }
    return containsUnknown(declared) ? undefined : uncheckedSampleOf(definition, inputs, knownId, earlier);
}

export async function uncheckedSampleOf(
    definition: Definition,
    inputs: Bag,
    knownId?: string,
    earlier: Earlier = () => undefined,
): Promise<{ id: string; outputs: Bag }> {
    const { declared, placement } = decodeInputs(inputs);
    const { naming } = definition.identity;
    const name = naming && drawName(naming, placement.logicalName, stableHex(placement.address));
    const want = knownId ? wantAt(definition, declared, knownId) : wantOf(definition, declared, name);
    const job = new Job(definition, new Deployment(), knownId ? "get" : "create", want, placement);
    job.seen = await definition.sdk.sample(want, earlier);
    return {
        id: knownId ?? definition.identity.id?.(want, job.seen) ?? job.key,
        outputs: asJson(record(job, declared).outputs),
    };
}
