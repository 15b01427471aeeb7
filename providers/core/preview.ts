/** Says what `up` will do to one resource. It reads the server once, and writes nothing. */
import { guarded, unknownInputs, unlessUnknown } from "../util/unknown";
import { changesByAdopting } from "./adoption";
import { Assessment, RefusalError } from "./assessment";
import type { Shape } from "./attempt";
import type { Change, Forecast, Outlook } from "./forecast";
import { refusalOf } from "./gate";
import { glimpse } from "./glimpse";
import { observe, ownershipOf, seesSuccessor } from "./identity";
import type { Job } from "./job";
import { declaresName } from "./naming";
import { changeInWords } from "./secrecy";
import { harmsOf, type Verdict } from "./verdict";

/** The engine does not tell `--replace` from a create. */
const NAME_TAKEN = "its name is taken. Unless this replaces it, give it aliases, another name or adopt: true";

/** @param unknown The inputs with a part that is not known yet, for which the job has the value in state. */
export function previewUpdate(job: Job, unknown: string[]): Promise<void> {
    return preview(job, async () => {
        await observe(job);
        await foretell(job, await assess(job), { unknown, isReplacement: false, adoptsBlindly: false });
    });
}

/** For a replacement that rests on values which are not known yet. If they turn out unchanged, `up` does this instead. */
export function previewPossibleUpdate(job: Job): Promise<void> {
    return preview(job, async () => {
        await observe(job);
        const verdict = new Assessment(job).verdict();
        for (const { what } of verdict ? harmsOf(verdict) : [])
            job.announcer.say(`may ${what}, if it is not replaced after all`);
    });
}

export function previewCreate(job: Job): Promise<void> {
    const { definition, declared, address } = job;
    const { replaced } = job.deployment.roster;
    const isReplacement = replaced.has(address);
    const { naming } = definition.identity;
    const unknown = unknownInputs(declared);
    const isNewName = !!naming?.random && !declaresName(naming, declared) && !job.want.adopt;
    if (isNewName && !definition.foresee) return Promise.resolve();
    job.want = guarded(job.want);
    return preview(job, async () => {
        const lookFor = async () => {
            const { key } = job;
            if (isNewName || (isReplacement && key === (replaced.get(address) ?? key))) return undefined;
            await observe(job);
            if (job.seen === undefined && job.want.adopt === true) job.announcer.say("there is nothing to adopt");
            return assess(job);
        };
        const found = await unlessUnknown(async () => ({ verdict: await lookFor() }), undefined);
        const adoptsBlindly = !found && declared.adopt === true;
        if (adoptsBlindly) job.announcer.say(`may adopt one and change it. Not known yet: ${unknown.join(", ")}`);
        await foretell(job, found?.verdict, { unknown, isReplacement, adoptsBlindly });
    });
}

/** For the object that a replacement deletes. */
export function previewDelete(job: Job): Promise<void> {
    const { removal } = job.definition;
    if (!removal || removal.skipped?.(job.want)) return Promise.resolve();
    return preview(job, async () => {
        const seen = await observe(job);
        if (seen === undefined || seesSuccessor(job) || ownershipOf(job) === "foreign") return;
        for (const { what } of harmsOf(removal.judge(job.want, seen, job.view)))
            job.announcer.say(`replacing it will ${what}`);
    });
}

function preview(job: Job, work: () => Promise<void>): Promise<void> {
    return job.run(() => glimpse(job, work));
}

async function assess(job: Job): Promise<Verdict<Shape> | undefined> {
    const { definition, announcer, before, seen } = job;
    if (seen !== undefined && !before) {
        const begun = await definition.recovery?.intents.find(job.client, job.address, job.want);
        if (begun === job.key) job.making = job.resumed = true;
    }
    const verdict = new Assessment(job).verdict();
    if (!verdict) return void announcer.warn(NAME_TAKEN);
    for (const harm of harmsOf(verdict)) {
        const refusal = refusalOf(harm, job.situation);
        if (refusal && harm.kind === "discards" && !harm.isLeftover) throw new RefusalError(refusal);
        if (refusal) return void announcer.warn(refusal);
    }
    if (job.situation.stage === "adopting" && job.want.adopt) {
        const changes = changesByAdopting(job);
        const isAsDeclared = changes.length === 0 && (verdict.kind !== "act" || verdict.marksOnly);
        announcer.say(`will adopt "${job.key}"${isAsDeclared ? " as it is" : ", and change it"}`);
        list(job, changes);
    }
    if (before && seen === undefined && verdict.kind === "act") announcer.say("is missing, and will be made again");
    return verdict;
}

async function foretell(
    job: Job,
    verdict: Verdict<Shape> | undefined,
    occasion: Pick<Outlook<Shape>, "unknown" | "isReplacement" | "adoptsBlindly">,
): Promise<void> {
    const { definition, announcer } = job;
    let forecast: Forecast = {};
    try {
        const outlook = { ...job.view, ...occasion, verdict, marked: job.marked.paths };
        const foresee = () => definition.foresee?.(job.client, job.want, job.seen, outlook);
        if (!job.isNameTaken) forecast = (await unlessUnknown(foresee, undefined)) ?? {};
    } finally {
        // What the verdict says holds even if the server answers no further question.
        const { effects = [], possible = [], warnings = [], changes = [], coversHarm } = forecast;
        const harms = verdict && !coversHarm ? harmsOf(verdict).map(({ what }) => what) : [];
        for (const effect of [...harms, ...effects]) announcer.say(`will ${effect}`);
        for (const { what } of possible) if (!harms.includes(what)) announcer.say(`may ${what}`);
        list(job, changes);
        const failure = verdict?.kind === "failed" ? [verdict.reason] : [];
        for (const warning of [...failure, ...(verdict?.warnings ?? []), ...warnings]) announcer.warn(warning);
    }
}

function list({ announcer, marked, reporter }: Job, changes: Change[]): void {
    announcer.list(changes.map((change) => changeInWords(change, marked, reporter.secrets)));
}
