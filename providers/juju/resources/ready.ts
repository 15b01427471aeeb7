import type { Definition } from "../../core/definition";
import { failed, pending, settled, type Failed, type Pending } from "../../core/verdict";
import { MINUTE, parseDuration } from "../../util/time";
import * as z from "../../util/zod";
import { isAlive, type Status } from "../client/wire";
import {
    duration,
    fixed,
    idParts,
    inModelInputs,
    observeIn,
    TIME_TO_APPEAR,
    toApplication,
    toModel,
    type InModel,
} from "../models/common";
import { hookFailure, unitsOf, whyNotReady } from "../models/units";
import { applicationName } from "../notation/names";
import { juju } from "../system";

export const readyInputs = z.strictObject({
    ...inModelInputs,
    applications: fixed(z.array(applicationName).min(1)),
    after: fixed(z.array(z.unknown())).optional(),
    statuses: z
        .array(z.enum(["active", "blocked", "waiting", "maintenance", "unknown"]))
        .min(1)
        .default(["active"]),
    settleTime: duration.default("5s"),
});

type Want = z.output<typeof readyInputs>;

interface ReadyShape extends InModel {
    want: Want;
    seen: Status;
    outputs: { applications: string[] };
}

function obstacle(want: Want, status: Status, name: string): Pending | Failed | undefined {
    const application = status.applications.get(name);
    if (!application || !isAlive(application.life))
        return failed(`the model has no application "${name}"`, { grace: TIME_TO_APPEAR });
    const units = unitsOf(status, name);
    const expected = status.isKubernetes ? (application.int ?? 0) : Math.max(1, units.length);
    const reason =
        units.length === expected
            ? whyNotReady(units, want.statuses)
            : `${name} has ${units.length} of ${expected} units`;
    return hookFailure(units) ?? (reason ? pending(reason) : undefined);
}

/** Only a wait: it makes nothing, and so owns nothing. */
export const ready: Definition<ReadyShape> = {
    token: "juju:Ready",
    noun: "readiness of",
    system: juju,
    inputs: readyInputs,
    timeouts: { create: 30 * MINUTE, update: 30 * MINUTE },
    identity: {
        key: ({ model, applications }) => `${model}:${applications.join(",")}`,
        locate(id) {
            const { model, applications } = idParts(id, "model", "applications");
            return { model, applications: applications.split(",") };
        },
    },

    observe: (client, want, attempt) => observeIn(client, want, attempt, (model) => model.status(attempt.elapsed)),
    judge(want, status) {
        if (!status) return failed(`there is no model "${want.model}"`);
        const obstacles = want.applications
            .map((name) => obstacle(want, status, name))
            .filter((one) => one !== undefined);
        // Agents are idle for a moment between two hooks.
        return (
            obstacles.find(({ kind }) => kind === "failed") ??
            obstacles[0] ??
            settled({ holdFor: parseDuration(want.settleTime) })
        );
    },
    describe: ({ applications }) => ({ applications }),

    sdk: {
        outputs: { applications: "plain" },
        references: { model: toModel, "applications.*": toApplication },
        sample: () => ({
            isKubernetes: false,
            applications: new Map(),
            saas: new Map(),
            machines: new Map(),
            relations: [],
        }),
    },
};
