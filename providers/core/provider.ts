import type { dynamic } from "@pulumi/pulumi";
import { ConfirmedError, messageOf, redact } from "../util/errors";
import { inWords, listProblems } from "../util/parse";
import { asKnownBefore, unknownInputs } from "../util/unknown";
import { asJson, type Bag } from "../util/values";
import { plan, takenAlongBy } from "./changes";
import { converge, UnfinishedError } from "./converge";
import type { Definition } from "./definition";
import type { Deployment } from "./deployment";
import { namesOf } from "./identity";
import { problemsOf, secretsIn } from "./inputs";
import { Job } from "./job";
import { jobsOf } from "./jobs";
import { isExclusive, wantAt } from "./naming";
import type { Placement } from "./placement";
import { previewCreate, previewDelete, previewPossibleUpdate, previewUpdate } from "./preview";
import { lookUp, refresh } from "./refresh";
import { remove } from "./remove";
import { requireConsentToReplace } from "./replacement";
import { markedTexts, NOTHING_MARKED } from "./secrecy";
import { decodeInputs, decodeState, encodeInputs, encodeState, takeOccasion, type State } from "./state";

export type Provider = Required<dynamic.ResourceProvider<Bag, Bag>>;

/** The lifecycle of one definition, in the form that Pulumi calls. */
export function createProvider(definition: Definition, deployment: Deployment): Provider {
    const { roster } = deployment;
    const jobs = jobsOf(definition, deployment);

    /** Pulumi prints `${error}: ${error.stack}` beside the message, and reads a partial result from its properties. */
    async function forPulumi<T>(operation: string, work: () => Promise<T>): Promise<T> {
        try {
            return await work();
        } catch (error) {
            const message = messageOf(error);
            roster.hasFailure ||= operation === "create" || operation === "update";
            const cause = error instanceof Error ? error.cause : undefined;
            throw Object.assign(
                new Error(message),
                { toString: () => definition.token, stack: `${operation} failed` },
                cause instanceof UnfinishedError && {
                    id: cause.id,
                    properties: encodeState(definition, cause.state),
                    reasons: [message],
                },
            );
        }
    }

    /** The update, with the value in state for each part that is not known yet. */
    function knownUpdate(state: State, declared: Bag, placement: Placement): Job {
        return jobs.update(asJson(asKnownBefore(declared, state.declared)) as Bag, placement, state);
    }

    return {
        configure({ config }) {
            deployment.config = config;
            return Promise.resolve();
        },

        check: (olds, news) =>
            forPulumi("check", async () => {
                const { occasion, inputs } = takeOccasion(news);
                const { declared, placement } = decodeInputs(inputs);
                const { address, logicalName } = placement;
                const former = decodeInputs(olds).placement as typeof placement | undefined;
                // A replacement is checked a second time, with no old inputs.
                if (!roster.members.has(address)) roster.formerDependants.set(address, former?.dependants);
                const isTriggered = !former && roster.members.has(address) && !roster.replaced.has(address);
                const marked = markedTexts(occasion.marked ?? NOTHING_MARKED, declared);
                roster.members.set(address, { token: definition.token, logicalName, declared, marked });
                roster.occasions.set(address, occasion);
                deployment.isPreview = !!occasion.isPreview;
                const problems = await problemsOf(definition, declared);
                if (problems.length > 0) {
                    const secrets = [...secretsIn(definition.inputs, declared), ...marked];
                    // Given a property, the engine prints its whole value, and a secret one in the clear.
                    const reasons = problems.map((problem) => redact(inWords(problem), secrets));
                    return { inputs, failures: reasons.map((reason) => ({ property: "", reason })) };
                }
                if (isTriggered) roster.replaced.set(address, undefined);
                if (deployment.isPreview && !former) await previewCreate(jobs.create(declared, placement));
                return { inputs, failures: [] };
            }),

        diff: (id, olds, news) =>
            forPulumi("diff", async () => {
                const { declared, placement } = decodeInputs(news);
                const state = decodeState(definition, olds);
                // The engine also calls diff to describe a refresh, and with the old inputs to find what dies with a
                // replaced resource. Only a change that the program asks for is refused.
                const member = roster.members.get(placement.address);
                const agreed =
                    !member && roster.hasConsent(definition.token, placement.logicalName)
                        ? { ...declared, allowDataLoss: true }
                        : declared;
                const { changes, replaces, refusals, mayOnlyUpdate } = await plan(definition, state, agreed, placement);
                if (!member) {
                    replaces.push(...takenAlongBy(definition, state, declared));
                } else if (refusals.length > 0) {
                    const secrets = secretsIn(definition.inputs, declared).filter((secret) => !id.includes(secret));
                    throw new ConfirmedError(redact(listProblems(`${definition.noun} "${id}"`, refusals), secrets));
                } else if (replaces.length > 0) {
                    await requireConsentToReplace(jobs.delete(state), declared, placement);
                    if (deployment.isPreview && mayOnlyUpdate)
                        await previewPossibleUpdate(knownUpdate(state, declared, placement));
                } else {
                    Object.assign(member, { memo: state.entry.memo, outputs: state.outputs, isReached: true });
                    const holder = { address: placement.address, outputs: olds };
                    roster.claim(namesOf(definition, state), { logicalName: placement.logicalName, holder });
                    if (deployment.isPreview && changes)
                        await previewUpdate(knownUpdate(state, declared, placement), unknownInputs(declared));
                }
                // The engine may ask twice: once for what it goes along with, once for itself.
                if (replaces.length > 0 && !roster.replaced.has(placement.address)) {
                    const job = jobs.delete(state);
                    roster.replaced.set(placement.address, job.key);
                    if (deployment.isPreview) await previewDelete(job);
                }
                const topLevel = [...new Set(replaces.map((path) => path.split(".")[0] ?? path))];
                // An unfinished object still has its intent, by which its replacement would take it for its own.
                const deleteBeforeReplace = isExclusive(definition, declared) || state.entry.unfinished === true;
                return { changes, replaces: topLevel, deleteBeforeReplace };
            }),

        create: (inputs) =>
            forPulumi("create", async () => {
                const { declared, placement } = decodeInputs(inputs);
                Object.assign(roster.members.get(placement.address) ?? {}, { isReached: true });
                const { id, state } = await converge(jobs.create(declared, placement), declared);
                return { id, outs: encodeState(definition, state) };
            }),

        update: (id, olds, news) =>
            forPulumi("update", async () => {
                const { declared, placement } = decodeInputs(news);
                const job = jobs.update(declared, placement, decodeState(definition, olds));
                return { outs: encodeState(definition, (await converge(job, declared, id)).state) };
            }),

        read: (id, properties = {}) =>
            forPulumi("read", async () => {
                const before = decodeState(definition, properties);
                const { declared, entry } = before;
                if (entry.external) {
                    const want = wantAt(definition, declared, id);
                    const state = await lookUp(new Job(definition, deployment, "get", want, entry, before), declared);
                    return state ? { id, props: encodeState(definition, state) } : { id: "" };
                }
                const now = await refresh(jobs.refresh(before), before);
                if (!now) return { id: "" };
                const inputs = now.drifted ? encodeInputs(definition, now.state.declared, entry) : undefined;
                return { id, props: encodeState(definition, now.state), inputs };
            }),

        delete: (_id, properties) =>
            forPulumi("delete", async () => {
                const state = decodeState(definition, properties);
                const job = jobs.delete(state);
                await remove(job, state, properties);
                roster.deleted.add(`${definition.token} ${job.key}`);
            }),
    };
}
