import type { dynamic } from "@pulumi/pulumi";
import { ConfirmedError, messageOf, redact } from "../util/errors";
import { inWords, listProblems } from "../util/parse";
import type { Bag } from "../util/values";
import { plan, takenAlongBy } from "./changes";
import { converge, UnfinishedError } from "./converge";
import type { Definition } from "./definition";
import type { Deployment } from "./deployment";
import { namesOf } from "./identity";
import { problemsOf, secretsIn } from "./inputs";
import { Job } from "./job";
import { drawName, isExclusive, wantAt, wantOf } from "./naming";
import { lookUp, refresh } from "./refresh";
import { remove } from "./remove";
import { requireConsentToReplace } from "./replacement";
import { decodeInputs, decodeState, encodeInputs, encodeState, type State } from "./state";

export type Provider = Required<dynamic.ResourceProvider<Bag, Bag>>;

/** The lifecycle of one definition, in the form that Pulumi calls. */
export function createProvider(definition: Definition, deployment: Deployment): Provider {
    const { roster } = deployment;

    /** Pulumi prints `${error}: ${error.stack}` beside the message, and reads a partial result from its properties. */
    async function forPulumi<T>(operation: string, work: () => Promise<T>): Promise<T> {
        try {
            return await work();
        } catch (error) {
            const message = messageOf(error);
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

    const deleteJob = (state: State) =>
        new Job(
            definition,
            deployment,
            "delete",
            wantOf(definition, state.declared, state.outputs.name),
            state.entry,
            state,
        );

    return {
        configure({ config }) {
            deployment.config = config;
            return Promise.resolve();
        },

        check: (olds, news) =>
            forPulumi("check", async () => {
                const { declared, placement } = decodeInputs(news);
                const { address, logicalName } = placement;
                // A replacement is checked a second time, with no old inputs.
                if (!roster.members.has(address))
                    roster.formerDependants.set(address, decodeInputs(olds).placement?.dependants);
                roster.members.set(address, { logicalName, declared });
                const problems = await problemsOf(definition, declared);
                const secrets = problems.length > 0 ? secretsIn(definition.inputs, declared) : [];
                // Given a property, the engine prints its whole value, and a secret one in the clear.
                const failures = problems.map((problem) => ({
                    property: "",
                    reason: redact(inWords(problem), secrets),
                }));
                return { inputs: news, failures };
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
                const { changes, replaces, refusals } = await plan(definition, state, agreed, placement);
                if (!member) {
                    replaces.push(...takenAlongBy(definition, state, declared));
                } else if (refusals.length > 0) {
                    const secrets = secretsIn(definition.inputs, declared).filter((secret) => !id.includes(secret));
                    throw new ConfirmedError(redact(listProblems(`${definition.noun} "${id}"`, refusals), secrets));
                } else if (replaces.length > 0) {
                    await requireConsentToReplace(deleteJob(state), declared, placement);
                } else {
                    member.memo = state.entry.memo;
                    roster.claim(namesOf(definition, state), { logicalName: placement.logicalName, holder: olds });
                }
                const topLevel = [...new Set(replaces.map((path) => path.split(".")[0] ?? path))];
                // An unfinished object still has its intent, by which its replacement would take it for its own.
                const deleteBeforeReplace = isExclusive(definition, declared) || state.entry.unfinished === true;
                return { changes, replaces: topLevel, deleteBeforeReplace };
            }),

        create: (inputs) =>
            forPulumi("create", async () => {
                const { declared, placement } = decodeInputs(inputs);
                const name = definition.identity.naming && drawName(definition.identity.naming, placement.logicalName);
                const job = new Job(definition, deployment, "create", wantOf(definition, declared, name), placement);
                const { id, state } = await converge(job, declared);
                return { id, outs: encodeState(definition, state) };
            }),

        update: (id, olds, news) =>
            forPulumi("update", async () => {
                const { declared, placement } = decodeInputs(news);
                const before = decodeState(definition, olds);
                const want = wantOf(definition, declared, before.outputs.name);
                const job = new Job(definition, deployment, "update", want, placement, before);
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
                const want = wantOf(definition, declared, before.outputs.name);
                const now = await refresh(new Job(definition, deployment, "refresh", want, entry, before), before);
                if (!now) return { id: "" };
                const inputs = now.drifted ? encodeInputs(definition, now.state.declared, entry) : undefined;
                return { id, props: encodeState(definition, now.state), inputs };
            }),

        delete: (_id, properties) =>
            forPulumi("delete", () => {
                const state = decodeState(definition, properties);
                return remove(deleteJob(state), state, properties);
            }),
    };
}
