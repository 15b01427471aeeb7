/** What goes along with a replacement is counted before anything is deleted. */
import { ConfirmedError } from "../util/errors";
import { SECOND } from "../util/time";
import { guarded, unlessUnknown } from "../util/unknown";
import { listSome, type Bag } from "../util/values";
import { gate, refusalOf } from "./gate";
import { glimpse } from "./glimpse";
import { observe, seesSuccessor } from "./identity";
import type { Job } from "./job";
import { isExclusive, wantOf } from "./naming";
import type { Dependant, Placement, Surroundings } from "./placement";
import { harmsOf } from "./verdict";
import { look } from "./waits";

const LONGEST_LOOK = 10 * SECOND;

/** The resources of the program that would lose their data, and have not agreed to. */
function unwilling(
    { definition, deployment, state, want }: Job,
    declared: Bag,
    { address, dependants = [] }: Placement & Surroundings,
): string[] {
    const { identity } = definition;
    const keepsName = () =>
        isExclusive(definition, declared) &&
        identity.key(want) === identity.key(guarded(wantOf(definition, declared, state?.outputs.name)));
    const former = deployment.roster.formerDependants.get(address) ?? dependants;
    const isAmong = (list: Dependant[], { logicalName }: Dependant) =>
        list.some((one) => one.logicalName === logicalName);
    // One that is new in this run holds nothing yet, unless it is one that has left, under another name.
    const holdsData = (one: Dependant) =>
        isAmong(former, one) || former.some((other) => other.token === one.token && !isAmong(dependants, other));
    return dependants
        .filter((one) => !one.allowsDataLoss && holdsData(one))
        .filter(({ standsOn }) => standsOn === "object" || !keepsName())
        .map(({ logicalName }) => logicalName);
}

/** A server that cannot be read now is asked again by the delete itself. */
async function foreseenRefusal(job: Job): Promise<string | undefined> {
    const { removal } = job.definition;
    if (!removal?.takesAlong?.(job.want)) return undefined;
    const seen = await (job.deployment.isPreview
        ? glimpse(job, () => observe(job))
        : look(job, { timeout: LONGEST_LOOK }).catch(() => undefined));
    const harms = seen === undefined || seesSuccessor(job) ? [] : harmsOf(removal.judge(job.want, seen, job.view));
    return (
        harms.map((harm) => !harm.mayGoFirst && refusalOf(harm, { ...job.situation, stage: "making" })).find(Boolean) ||
        undefined
    );
}

/**
 * Throws unless all that would go with the old object may.
 *
 * @param job The delete of the old object. It is not run.
 */
export function requireConsentToReplace(job: Job, declared: Bag, placement: Placement & Surroundings): Promise<void> {
    const { roster } = job.deployment;
    if (declared.allowDataLoss === true) roster.noteConsent(job.definition.token, job.logicalName);
    for (const one of placement.dependants ?? [])
        if (one.allowsDataLoss) roster.noteConsent(one.token, one.logicalName);
    return job.run(async () => {
        const standing = gate.isOpen ? [] : await unlessUnknown(() => unwilling(job, declared, placement), []);
        const refusal =
            standing.length > 0
                ? `replacing it would discard the data of ${listSome(standing)}, which the program has put on it. ` +
                  "Undo the change, or set allowDataLoss: true there too"
                : await foreseenRefusal(job);
        if (refusal) throw new ConfirmedError(refusal);
    });
}
