import { isDeepStrictEqual } from "node:util";
import type { Attempt, Shape } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { secret } from "../../core/fields";
import { discards, interrupts } from "../../core/harm";
import { act, settled } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";
import { kubeconfigInputs, kubeconfigProblem, loginOf } from "../accounts/kubeconfig";
import type { Controller } from "../client/controller";
import { unlessMissing } from "../client/refusal";
import type { WireError } from "../client/wire";
import { commonInputs, fixed } from "../models/common";
import { controllerIntents } from "../models/intents";
import { cloudName, credentialTag, looseNameFrom } from "../notation/names";
import { juju } from "../system";

export const credentialInputs = z.strictObject({
    ...commonInputs,
    ...kubeconfigInputs,
    name: fixed(z.string().regex(/^[a-z\d][\w.@+-]*$/i, "must be letters, digits and . @ + - _")).optional(),
    cloud: fixed(cloudName),
    authType: z.string().min(1).optional(),
    attributes: secret(z.record(z.string(), z.string())).optional(),
});

type Want = Named<typeof credentialInputs>;

interface Content {
    "auth-type": string;
    attrs?: Record<string, string>;
}

interface CredentialShape extends Shape {
    want: Want;
    seen: Content & { owner: string };
    outputs: { name: string; cloud: string; owner: string; authType: string };
    client: Controller;
    /** It may come from a file. */
    notes: { declared: Required<Content> };
}

function contentOf({ kubeconfig, context, authType = "", attributes = {} }: Want): Required<Content> {
    const login = kubeconfig === undefined ? { authType, attributes } : loginOf({ kubeconfig, context });
    return { "auth-type": login.authType, attrs: login.attributes };
}

const idOf = ({ cloud, name }: Want, owner: string) => `${cloud}/${owner}/${name}`;

/** Juju first tries the credential on each model that uses it. */
async function store(client: Controller, want: Want): Promise<void> {
    type Outcome = { error?: WireError; models?: { name: string; errors?: { error?: WireError }[] | null }[] | null };
    const credentials = [{ tag: credentialTag(idOf(want, (await client.about()).user)), credential: contentOf(want) }];
    const { models } = await client.one<Outcome>("Cloud.UpdateCredentialsCheckModels", { credentials, force: false });
    const failures = (models ?? []).flatMap(({ name, errors }) =>
        (errors ?? []).map(({ error }) => `model ${name}: ${error?.message}`),
    );
    if (failures.length > 0) throw new ConfirmedError(`it does not work for ${failures.join("; ")}`);
}

async function read(client: Controller, { cloud, name }: Want, attempt: Attempt<CredentialShape>) {
    const { user } = await client.about();
    const owner = attempt.before?.outputs.owner ?? user;
    if (owner !== user)
        throw new ConfirmedError(`it belongs to ${owner}, and Juju shows it to nobody else. Log in as ${owner}`);
    const params = { credentials: [{ "cloud-name": cloud, "credential-name": name }], "include-secrets": true };
    const found = await unlessMissing(client.one<{ result: { content: Content } }>("Cloud.CredentialContents", params));
    return found && { ...found.result.content, owner };
}

export const credential: Definition<CredentialShape> = {
    token: "juju:Credential",
    noun: "credential",
    system: juju,
    inputs: credentialInputs,
    rules: [
        ({ authType, attributes, kubeconfig }) =>
            (kubeconfig === undefined ? authType === undefined : (authType ?? attributes) !== undefined)
                ? { property: "authType", reason: "give either authType and attributes, or a kubeconfig" }
                : undefined,
        (want) => kubeconfigProblem(want, loginOf),
    ],
    identity: {
        naming: { from: looseNameFrom, random: false },
        key: ({ cloud, name }) => `${cloud}/${name}`,
        id: (want, { owner }) => idOf(want, owner),
        locate: (id) => ({ cloud: id.split("/")[0], name: id.split("/").at(-1) }),
    },
    recovery: { intents: controllerIntents },

    observe(client, want, attempt) {
        attempt.notes.declared ??= contentOf(want);
        Object.values(attempt.notes.declared.attrs).forEach((value) => attempt.conceal(value));
        return read(client, want, attempt);
    },
    observeFor: { get: read },
    judge(want, seen, { notes: { declared } }) {
        if (
            seen &&
            seen["auth-type"] === declared?.["auth-type"] &&
            isDeepStrictEqual(seen.attrs ?? {}, declared.attrs)
        )
            return settled();
        // The one request both adds and overwrites, so the reading and the write must not be parted.
        return act("store the credential", (client) => store(client, want), {
            harm:
                seen &&
                interrupts("overwrite the credential that models use", {
                    askedBy: ["authType", "attributes", "kubeconfig", "context"],
                }),
            lock: `credential ${want.cloud} ${want.name}`,
        });
    },
    describe: ({ name, cloud }, seen) => ({ name, cloud, owner: seen.owner, authType: seen["auth-type"] }),
    removal: {
        observe: read,
        judge(want, { owner }) {
            const credentials = [{ tag: credentialTag(idOf(want, owner)), force: false }];
            return act(
                "remove the credential",
                (client) => unlessMissing(client.one("Cloud.RevokeCredentialsCheckModels", { credentials })),
                { harm: discards("remove the credential") },
            );
        },
    },

    sdk: {
        outputs: { name: "in id", cloud: "plain", owner: "plain", authType: "plain" },
        references: { cloud: { to: ["juju:Cloud"] } },
        sample: (want) => ({ ...contentOf(want), owner: "admin" }),
    },
};
