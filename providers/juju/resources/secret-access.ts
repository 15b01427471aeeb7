import type { Definition } from "../../core/definition";
import { interrupts } from "../../core/harm";
import { settled } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";
import type { ModelSession } from "../client/model";
import {
    actIn,
    fixed,
    inModelInputs,
    observeIn,
    placeIn,
    toApplication,
    toModel,
    type InModel,
} from "../models/common";
import { modelIntents } from "../models/intents";
import { applicationName } from "../notation/names";
import { juju } from "../system";
import { findSecret } from "./secret";

export const secretAccessInputs = z.strictObject({
    ...inModelInputs,
    secret: fixed(z.string().min(1)),
    application: fixed(applicationName),
});

type Want = z.output<typeof secretAccessInputs>;

interface SecretAccessShape extends InModel {
    want: Want;
    seen: { uri: string };
    outputs: { uri: string; application: string };
}

async function change(model: ModelSession, want: Want, method: "GrantSecret" | "RevokeSecret"): Promise<void> {
    const secret = await findSecret(model, want.secret);
    if (!secret) throw new ConfirmedError(`the model has no secret "${want.secret}"`);
    await model.one(`Secrets.${method}`, { uri: secret.uri, label: "", applications: [want.application] });
}

export const secretAccess: Definition<SecretAccessShape> = {
    token: "juju:SecretAccess",
    noun: "secret access",
    system: juju,
    inputs: secretAccessInputs,
    identity: {
        place: ({ application }, { memo, outputs }) => placeIn("secret access", memo, outputs.uri, application),
        key: ({ model, application, secret }) => `${model}:${application}:${secret}`,
        locate(id) {
            const [model, application, ...secret] = id.split(":");
            return { model, application, secret: secret.join(":") };
        },
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            const secret = await findSecret(model, want.secret);
            return secret?.access?.some((grant) => grant["target-tag"] === `application-${want.application}`)
                ? secret
                : undefined;
        }),
    judge: (want, seen) =>
        seen ? settled() : actIn(want, "grant the secret", (model) => change(model, want, "GrantSecret")),
    describe: ({ application }, { uri }) => ({ uri, application }),
    removal: {
        judge: (want) =>
            actIn(want, "revoke the secret", (model) => change(model, want, "RevokeSecret"), {
                harm: interrupts(`revoke the secret from ${want.application}`),
            }),
    },

    sdk: {
        outputs: { uri: "plain", application: "plain" },
        references: { model: toModel, secret: { to: ["juju:Secret"], within: "model" }, application: toApplication },
        sample: ({ secret }) => ({ uri: secret.startsWith("secret:") ? secret : `secret:${secret}` }),
    },
};
