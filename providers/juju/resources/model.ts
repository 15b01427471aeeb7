import type { Attempt, Shape, View } from "../../core/attempt";
import type { Definition, Intents, Named } from "../../core/definition";
import { allowDataLoss, field, type Comparison } from "../../core/fields";
import { howToConsent } from "../../core/gate";
import { discards } from "../../core/harm";
import { act, failed, pending, settled, type Verdict } from "../../core/verdict";
import { ConfirmedError, PassingError } from "../../util/errors";
import { stableUuid } from "../../util/stable";
import { MINUTE } from "../../util/time";
import { listSome, mapValues, type Bag } from "../../util/values";
import * as z from "../../util/zod";
import type { Controller, ModelEntry } from "../client/controller";
import type { ModelSession } from "../client/model";
import { hasCode, Refusal, unlessMissing } from "../client/refusal";
import { inWords, isAlive, type ModelInfo } from "../client/wire";
import { actIn, chosenOnce, commonInputs, defined, goneInUpdate, toUser } from "../models/common";
import { mark } from "../models/intents";
import {
    constraints,
    constraintsDrift,
    constraintsToSet,
    parseConstraints,
    type Constraints,
} from "../notation/constraints";
import {
    cloudName,
    credentialId,
    credentialTag,
    isUuid,
    looseNameFrom,
    modelName,
    splitModelPath,
    untag,
    userName,
} from "../notation/names";
import {
    annotations,
    annotationsToSet,
    driftOf,
    entriesToSet,
    keysToUnset,
    managedKeys,
    settingsMap,
} from "../notation/settings-map";
import { juju } from "../system";

/** It cannot be read back, so stating it later, or ceasing to, changes nothing. */
const compareTargets: Comparison<{ targetController?: string }> = (
    { targetController: before },
    { targetController: after },
) => {
    if (before === after) return "none";
    return before && after
        ? { refuse: "this does not move a model. Leave it out, and migrate the model in JAAS" }
        : "update";
};

export const modelInputs = z.strictObject({
    ...commonInputs,
    name: field(modelName, { onChange: "discard" }).optional(),
    owner: chosenOnce("owner", userName, "discard"),
    cloud: chosenOnce("cloud", cloudName, "discard"),
    region: chosenOnce("region", z.string().min(1), "discard"),
    credential: z
        .string()
        .regex(/^([^/]+\/[^/]+\/)?[^/]+$/, 'must be a Credential, its name, or "cloud/owner/name"')
        .optional(),
    targetController: field(z.string().min(1), { compare: compareTargets }).optional(),
    config: settingsMap,
    constraints,
    annotations,
    destroyStorage: z.boolean().optional(),
    force: z.boolean().default(false),
    allowDataLoss,
});

type Want = Named<typeof modelInputs> & { uuid?: string };

interface Seen extends ModelEntry {
    info: ModelInfo;
    user: string;
    isJuju4: boolean;
    config: Bag;
    constraints: Constraints;
    annotations: Record<string, string>;
}

interface ModelShape extends Shape {
    want: Want;
    seen: Seen;
    outputs: { uuid: string; name: string; owner: string; cloud: string; region: string; type: string };
    atRemoval: { applications: string[] };
    client: Controller;
    memo: { config?: string[]; constraints?: string[]; annotations?: string[] };
}

const pathOf = ({ owner, name }: Want) => (owner ? `${owner}/${name}` : name);

type Config = Record<string, { value: unknown; source: string }>;

const readConfig = async (model: ModelSession) => (await model.call<{ config: Config }>("ModelConfig.ModelGet")).config;

/** A model cannot be annotated before it exists, so the request that creates it carries the intent as config. */
const INTENT = mark("creator");

const intents: Intents<Controller, Want> = {
    async find(client, address, want) {
        const config = await client.readModel(pathOf(want), readConfig);
        return config?.[INTENT]?.value === address ? pathOf(want) : undefined;
    },
    put: () => Promise.resolve(),
    async clear(client, address, want) {
        await client.readModel(pathOf(want), async (model) => {
            if ((await readConfig(model))[INTENT]?.value !== address) return;
            await model.call("ModelConfig.ModelUnset", { keys: [INTENT] });
        });
    },
};

async function observe(
    client: Controller,
    want: Want,
    attempt: Attempt<ModelShape>,
    withSettings = true,
): Promise<Seen | undefined> {
    const recorded = attempt.before?.outputs.uuid;
    const entry = await client.findModel(want.uuid ?? recorded ?? pathOf(want));
    if (!entry) {
        if (recorded === undefined || !(await client.modelExists(recorded))) return undefined;
        throw new PassingError(
            "it answers, but this controller does not list it. It may have been migrated to another",
        );
    }
    return client.readModel(entry.uuid, async (model) => {
        // JAAS itself gives the version of its oldest controller.
        const { user, isJuju4 } = await model.about();
        const info = await client.modelInfo(entry.uuid).catch((error: unknown) => {
            // Juju 3.6 says this of a model that has gone since it was listed.
            throw hasCode(error, "unauthorized access", "not found") ? new PassingError(error.message) : error;
        });
        const known = { ...entry, info, user, isJuju4 };
        if (!isAlive(info.life) || !withSettings) return { ...known, config: {}, constraints: {}, annotations: {} };
        const usesAnnotations = Object.keys(want.annotations).length > 0 || attempt.memo.annotations !== undefined;
        const [config, { constraints }, annotations] = await Promise.all([
            readConfig(model),
            model.call<{ constraints: Constraints }>("ModelConfig.GetModelConstraints"),
            // Even a superuser is refused these in a model that has not been shared with them.
            usesAnnotations ? model.annotations() : {},
        ]);
        const { memo, done } = attempt;
        // Juju sets some keys in every model, so those still count as the model's own once they have been reset.
        memo.config = managedKeys(
            memo.config,
            want.config,
            (key) => config[key]?.source === "model" && !done.has(RESET),
        );
        memo.constraints = managedKeys(
            memo.constraints,
            parseConstraints(want.constraints),
            (key) => key in constraints,
        );
        memo.annotations = managedKeys(memo.annotations, want.annotations, (key) => key in annotations);
        return { ...known, config: mapValues(config, ({ value }) => value), constraints, annotations };
    });
}

const RESET = "reset the config that is no longer declared";

/** `cloud/owner/name`. */
function credentialOf({ credential, cloud }: Want, user: string): string | undefined {
    return credential === undefined || credential.includes("/") ? credential : `${cloud}/${user}/${credential}`;
}

const NO_TARGET = "targetController needs a JAAS that speaks the API of Juju 4";

async function create(client: Controller, want: Want, address: string): Promise<void> {
    const { user, facades } = await client.about();
    const owner = want.owner ?? user;
    const isQualified = (facades.ModelManager ?? 0) >= 11;
    if (want.targetController !== undefined && !isQualified) throw new ConfirmedError(NO_TARGET);
    const credential = credentialOf(want, user);
    const cloud = want.cloud ?? credential?.split("/")[0];
    await client.call("ModelManager.CreateModel", {
        name: want.name,
        ...(isQualified
            ? { qualifier: owner, "target-controller": want.targetController }
            : { "owner-tag": `user-${owner}` }),
        "cloud-tag": cloud && `cloud-${cloud}`,
        region: want.region,
        credential: credential && credentialTag(credential),
        // On Juju 3.6, whoever makes a model for another may not write to it, and so could never clear the intent.
        config: { ...want.config, [INTENT]: owner === user || isQualified ? address : undefined },
    });
}

function otherCredential(want: Want, { info, user }: Seen): string | undefined {
    const credential = credentialOf(want, user);
    return credential && credentialTag(credential) !== info["cloud-credential-tag"] ? credential : undefined;
}

function judge(want: Want, seen: Seen | undefined, view: View<ModelShape>): Verdict<ModelShape> {
    if (!seen) return goneInUpdate(view) ?? act("create the model", (client) => create(client, want, view.address));
    if (!isAlive(seen.info.life)) return failed("it is being destroyed");
    const live = describe(want, seen);
    const other = (["cloud", "region"] as const).find((key) => (want[key] ?? live[key]) !== live[key]);
    if (other) return failed(`its ${other} is "${live[other]}", not "${want[other]}", and Juju cannot move a model`);

    const credential = otherCredential(want, seen);
    if (credential) {
        const changes = [{ "model-tag": `model-${seen.uuid}`, "credential-tag": credentialTag(credential) }];
        return act("change the credential", (client) =>
            client.one("ModelManager.ChangeModelCredential", { "model-credentials": changes }),
        );
    }
    const { memo } = view;
    const here = { model: seen.uuid };
    const config = entriesToSet(want.config, seen.config);
    if (config)
        return actIn(here, `set ${Object.keys(config).join(", ")}`, (model) =>
            model.call("ModelConfig.ModelSet", { config }),
        );
    const keys = keysToUnset(memo.config, want.config);
    if (keys.length > 0) return actIn(here, RESET, (model) => model.call("ModelConfig.ModelUnset", { keys }));

    const constraints = constraintsToSet(want.constraints, seen.constraints, memo.constraints);
    if (constraints) {
        return actIn(here, "set the constraints", (model) =>
            model.call("ModelConfig.SetModelConstraints", { application: "", constraints }),
        );
    }
    const annotations = annotationsToSet(want.annotations, seen.annotations, memo.annotations);
    return annotations ? actIn(here, "set the annotations", (model) => model.annotate(annotations)) : settled();
}

const hasAgreed = (want: Want) => want.allowDataLoss || want.force || want.destroyStorage !== undefined;

/** Those that Pulumi manages have gone by now. Who made the model for another may destroy it, but not look into it. */
async function applicationsIn(client: Controller, { uuid }: Seen): Promise<string[]> {
    const status = await client
        .readModel(uuid, (model) => model.status())
        .catch((error: unknown) => {
            if (!hasCode(error, "unauthorized access")) throw error;
        });
    return [...(status?.applications ?? [])].filter(([, { life }]) => isAlive(life)).map(([name]) => name);
}

async function destroy(client: Controller, want: Want, { uuid, isJuju4 }: Seen, logicalName: string): Promise<void> {
    const remedy = howToConsent("destroyStorage: true", logicalName);
    // Juju 4 destroys storage whatever it is asked, so the refusal has to be ours.
    if (isJuju4 && !want.destroyStorage) {
        const params = { patterns: [], "include-storage": true };
        const read = (model: ModelSession) => model.call<{ storage?: unknown[] | null }>("Client.FullStatus", params);
        if ((await client.readModel(uuid, read))?.storage?.length) {
            throw new ConfirmedError(`it still has storage, which Juju 4 cannot release, and would destroy. ${remedy}`);
        }
    }
    const models = [{ "model-tag": `model-${uuid}`, "destroy-storage": want.destroyStorage, force: want.force }];
    await unlessMissing(client.one("ModelManager.DestroyModels", { models })).catch((error: unknown) => {
        if (!(error instanceof Refusal && /persistent storage/.test(error.code + error.message))) throw error;
        throw new ConfirmedError(
            `it still has persistent storage, which would be destroyed. ${remedy}. With false, it stays in the cloud`,
        );
    });
}

function describe(_want: Want, { uuid, name, owner, info }: Seen): ModelShape["outputs"] {
    return { uuid, name, owner, cloud: untag(info["cloud-tag"]), region: info["cloud-region"] ?? "", type: info.type };
}

export const model: Definition<ModelShape> = {
    token: "juju:Model",
    noun: "model",
    system: juju,
    inputs: modelInputs,
    rules: [
        ({ credential, cloud }) =>
            credential !== undefined && !credential.includes("/") && cloud === undefined
                ? { property: "cloud", reason: "is required when the credential is given by its name" }
                : undefined,
    ],

    timeouts: { delete: 30 * MINUTE },
    identity: {
        naming: { from: looseNameFrom, random: false },
        key: (want) => want.uuid ?? pathOf(want),
        id: (_want, seen) => seen.uuid,
        locate: (id) => (isUuid(id) ? { uuid: id } : splitModelPath(id)),
        uid: (seen) => seen.uuid,
        ownership: (_want, seen) => (isAlive(seen.info.life) ? undefined : "leaving"),
    },
    recovery: { intents },

    observe,
    judge,
    drift: (want, seen) =>
        defined({
            credential: otherCredential(want, seen) && credentialId(seen.info["cloud-credential-tag"] ?? ""),
            config: driftOf(want.config, seen.config),
            constraints: constraintsDrift(want.constraints, seen.constraints),
            annotations: driftOf(want.annotations, seen.annotations),
        }),
    async foresee(client, { targetController }, seen) {
        const isRefused =
            !seen && targetController !== undefined && ((await client.about()).facades.ModelManager ?? 0) < 11;
        return isRefused ? { warnings: [NO_TARGET] } : {};
    },
    describe,
    removal: {
        async observe(client, want, attempt) {
            const seen = await observe(client, want, attempt, false);
            return (
                seen && {
                    ...seen,
                    applications: isAlive(seen.info.life) && !hasAgreed(want) ? await applicationsIn(client, seen) : [],
                }
            );
        },
        judge(want, seen, { done, logicalName }) {
            const step = "destroy the model";
            if (isAlive(seen.info.life) || (want.force && !done.has(step))) {
                const { applications } = seen;
                const harm = discards(
                    applications.length > 0
                        ? `destroy the applications ${listSome(applications)}, with their storage`
                        : step,
                    { needsConsent: applications.length > 0 },
                );
                return act(step, (client) => destroy(client, want, seen, logicalName), { harm });
            }
            return pending(inWords(seen.info.status ?? { status: "destroying" }));
        },
    },

    sdk: {
        outputs: { uuid: "in id", name: "plain", owner: "plain", cloud: "plain", region: "plain", type: "plain" },
        references: {
            cloud: { to: ["juju:Cloud"] },
            credential: { to: ["juju:Credential"], within: "cloud" },
            owner: toUser,
        },
        sample({
            name = "model",
            owner = "admin",
            cloud = "localhost",
            region = "localhost",
            config,
            annotations,
            uuid = stableUuid(`${owner}/${name}`),
        }) {
            const info = {
                uuid,
                name,
                type: "iaas",
                life: "alive",
                "cloud-tag": `cloud-${cloud}`,
                "cloud-region": region,
            };
            return { uuid, name, owner, info, user: "admin", isJuju4: false, config, constraints: {}, annotations };
        },
    },
};
