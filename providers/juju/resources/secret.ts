import { isDeepStrictEqual } from "node:util";
import type { Attempt } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { secret as secretField } from "../../core/fields";
import { discards, interrupts } from "../../core/harm";
import { settled } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { stableHex } from "../../util/stable";
import { mapValues } from "../../util/values";
import * as z from "../../util/zod";
import type { Controller } from "../client/controller";
import type { ModelSession } from "../client/model";
import { hasCode, unlessMissing } from "../client/refusal";
import type { WireError } from "../client/wire";
import {
    actIn,
    defined,
    goneInUpdate,
    idParts,
    inModelInputs,
    observeIn,
    possibleIfUnknown,
    toModel,
    type InModel,
} from "../models/common";
import { modelIntents } from "../models/intents";
import { looseNameFrom } from "../notation/names";
import { juju } from "../system";

const KEY = /^[a-z](-?[a-z\d]){2,}$/;

export const secretInputs = z.strictObject({
    ...inModelInputs,
    name: z
        .string()
        .regex(/^[^:]+$/, "may not be empty or hold a colon")
        .optional(),
    value: secretField(z.record(z.string(), z.string())),
    description: z.string().default(""),
});

type Want = Named<typeof secretInputs> & { uri?: string };

export interface SecretRecord {
    uri: string;
    label?: string;
    description?: string;
    "owner-tag"?: string;
    "latest-revision": number;
    "latest-revision-checksum"?: string;
    /** In base 64. */
    value?: { data?: Record<string, string>; error?: WireError };
    access?: { "target-tag": string }[] | null;
}

interface SecretShape extends InModel {
    want: Want;
    seen: SecretRecord;
    outputs: { name: string; uri: string; revision: number };
}

/** Juju writes a URI as `secret:<id>` or as `secret://<model>/<id>`. */
const idOf = (uri: string): string => uri.replace(/^.*[:/]/, "");

/** By URI, or by the name of a secret that belongs to the model; charms' own secrets can have the same labels. */
export async function findSecret(
    model: ModelSession,
    reference: string,
    withValue = false,
): Promise<SecretRecord | undefined> {
    const isUri = reference.startsWith("secret:");
    const owner = `model-${model.uuid}`;
    // Juju 4 refuses a model as the owner in a filter.
    const filter = isUri
        ? { uri: reference }
        : { label: reference, "owner-tag": (await model.about()).isJuju4 ? undefined : owner };
    const list = (show: boolean) =>
        unlessMissing(
            model.call<{ results: SecretRecord[] | null }>("Secrets.ListSecrets", { filter, "show-secrets": show }),
        );
    const listed = await list(withValue).catch((error: unknown) => {
        // Only an admin of the model is shown values.
        if (withValue && hasCode(error, "unauthorized access")) return list(false);
        throw error;
    });
    const found = listed?.results?.find((one) => isUri || one["owner-tag"] === owner);
    if (found?.value?.error) throw new ConfirmedError(`its value cannot be read: ${found.value.error.message}`);
    return found && { ...found, uri: `secret:${idOf(found.uri)}` };
}

const encoded = ({ value }: Want) => mapValues(value, (text) => Buffer.from(text).toString("base64"));

function holds(data: Record<string, string>, { value, "latest-revision-checksum": checksum }: SecretRecord): boolean {
    if (value) return isDeepStrictEqual(data, value.data);
    return stableHex(JSON.stringify(data, Object.keys(data).sort()), 64) === checksum;
}

function read(client: Controller, want: Want, attempt: Attempt<SecretShape>, withValue = false) {
    const reference = want.uri ?? attempt.before?.outputs.uri ?? want.name;
    return observeIn(client, want, attempt, (model) => findSecret(model, reference, withValue));
}

const NEW_VALUE = interrupts("give the secret's consumers a new value", { askedBy: ["value"] });

export const secret: Definition<SecretShape> = {
    token: "juju:Secret",
    noun: "secret",
    system: juju,
    inputs: secretInputs,
    rules: [
        ({ value }) =>
            Object.keys(value).length === 0 ? { property: "value", reason: "needs at least one key" } : undefined,
        ({ value }) => {
            const bad = Object.keys(value).find((key) => !KEY.test(key));
            const reason =
                "a key must be three or more lower-case letters, digits and hyphens, beginning with a letter";
            return bad === undefined ? undefined : { property: `value.${bad}`, reason };
        },
    ],
    identity: {
        naming: { from: looseNameFrom, random: false },
        key: ({ model, name, uri }) => `${model}:${name ?? uri}`,
        id: ({ model }, seen) => `${model}:${idOf(seen.uri)}`,
        locate(id) {
            const { model, secret } = idParts(id, "model", "secret");
            return { model, uri: `secret:${secret}` };
        },
        uid: (seen) => seen.uri,
    },
    recovery: { intents: modelIntents },

    observe(client, want, attempt) {
        Object.values(encoded(want)).forEach((text) => attempt.conceal(text));
        return read(client, want, attempt, true);
    },
    observeFor: { get: read },
    judge(want, seen, view) {
        const content = { data: encoded(want) };
        const { name: label, description } = want;
        if (!seen) {
            const create = (model: ModelSession) =>
                model.one("Secrets.CreateSecrets", { args: [{ "owner-tag": "", label, description, content }] });
            return goneInUpdate(view) ?? actIn(want, "create the secret", create);
        }
        // Only what differs is sent: new content is a new revision, which every consumer is told of.
        const changes = defined({
            label: label === seen.label ? undefined : label,
            description: description === (seen.description ?? "") ? undefined : description,
            content: holds(content.data, seen) ? undefined : content,
        });
        if (Object.keys(changes).length === 0) return settled();
        const args = [{ uri: seen.uri, "existing-label": "", ...changes }];
        return actIn(
            want,
            `set its ${Object.keys(changes).join(" and ")}`,
            (model) => model.one("Secrets.UpdateSecrets", { args }),
            { harm: changes.content && NEW_VALUE },
        );
    },
    // A changed value is never copied into state. A refresh marks the secret for repair instead.
    drift: (want, { description = "" }) => (description === want.description ? {} : { description }),
    foresee: possibleIfUnknown("value", NEW_VALUE),
    describe: (_want, seen) => ({ name: seen.label ?? "", uri: seen.uri, revision: seen["latest-revision"] }),
    removal: {
        observe: read,
        judge: (want, { uri }) =>
            actIn(
                want,
                "remove the secret",
                (model) => unlessMissing(model.one("Secrets.RemoveSecrets", { args: [{ uri, label: "" }] })),
                { harm: discards("remove the secret and all its revisions") },
            ),
    },

    sdk: {
        outputs: { name: "plain", uri: "in id", revision: "plain" },
        references: { model: toModel },
        sample: ({ model, name, uri }) => ({
            uri: uri ?? `secret:${stableHex(`${model}:${name}`, 20)}`,
            label: name ?? "secret",
            "latest-revision": 1,
        }),
    },
};
