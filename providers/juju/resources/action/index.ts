import type { Attempt, View } from "../../../core/attempt";
import type { Definition, Observe } from "../../../core/definition";
import { failed, pending, remembering, settled, type Verdict } from "../../../core/verdict";
import { MINUTE } from "../../../util/time";
import { stringsIn, type Bag } from "../../../util/values";
import type { ModelSession } from "../../client/model";
import type { Status } from "../../client/wire";
import { actIn, idParts, observeIn, TIME_TO_APPEAR, toApplication, toModel } from "../../models/common";
import { isStaying, unitsOf } from "../../models/units";
import { juju } from "../../system";
import { claimKey, findClaimed, isOn, start } from "./claim";
import { actionsOf, listRuns, readRun, type Run } from "./operations";
import { actionInputs, applicationOf, type ActionShape, type Want } from "./shape";

const UNDER_WAY = ["pending", "running", "aborting"];
const LINES_SHOWN = 10;

/** Juju puts the hook's own output among the results. */
function charmResults({ "return-code": _code, stdout: _out, stderr: _errors, ...results }: Bag): Bag {
    return results;
}

function obstacleIn(status: Status, want: Want): ActionShape["notes"]["obstacle"] | undefined {
    const application = applicationOf(want);
    if (!status.applications.has(application))
        return { reason: `the model has no application "${application}"`, isMissing: true };
    const units = unitsOf(status, application).filter(isStaying);
    const isLeader = want.unit.endsWith("/leader");
    const unit = units.find(({ name, leader }) => (isLeader ? leader : name === want.unit));
    if (unit)
        return unit["agent-status"].status === "allocating"
            ? { reason: `unit ${unit.name} has not started`, isMissing: false }
            : undefined;
    // A pod or a subordinate becomes a unit only later.
    const isMissing = !status.isKubernetes && !isLeader && units.length > 0;
    return { reason: isLeader ? `${application} has no leader` : `there is no unit ${want.unit}`, isMissing };
}

const blank = (id: number, unit: string, status: string): Run => ({
    id,
    unit,
    status,
    params: {},
    message: "",
    results: {},
    log: [],
});

async function read(model: ModelSession, want: Want, attempt: Attempt<ActionShape>): Promise<Run | undefined> {
    const { before, neverConfirmed, notes, memo } = attempt;
    // Juju forgets a run after two weeks, which does not undo it.
    const { operation, ranOn = "", results = {} } = before?.outputs ?? {};
    if (operation !== undefined && !neverConfirmed) {
        // It fails if the model has gone.
        await model.annotations();
        return { ...blank(operation, ranOn, "completed"), results };
    }

    notes.reported ??= memo.failed ?? -1;
    const id = (notes.id ??= await findClaimed(model, want, attempt));
    const run =
        id === undefined ? undefined : ((await readRun(model, id)) ?? blank(id, want.unit, "forgotten by Juju"));
    if (run) memo.claim = claimKey(attempt);
    if (!run || run.id === notes.reported) notes.obstacle = obstacleIn(await model.status(attempt.elapsed), want);
    stringsIn(charmResults(run?.results ?? {})).forEach((text) => attempt.conceal(text));
    return run;
}

function observeWith(reader: typeof read): Observe<ActionShape> {
    return (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            const run = await reader(model, want, attempt);
            return run && { ...run, modelUuid: model.uuid };
        });
}

async function readLatest(model: ModelSession, want: Want): Promise<Run | undefined> {
    const last = (await listRuns(model, want.action)).findLast((run) => run.status === "completed" && isOn(want, run));
    return last && readRun(model, last.id);
}

/** All that a delete does is to withdraw the claim. */
async function readClaim(model: ModelSession, want: Want, attempt: Attempt<ActionShape>): Promise<Run | undefined> {
    const isClaimed = claimKey(attempt) in (await model.annotations());
    return isClaimed ? blank(attempt.before?.outputs.operation ?? -1, want.unit, "completed") : undefined;
}

function failureOf({ id, unit, status, message, log, results }: Run): string {
    const errors = typeof results.stderr === "string" ? results.stderr.trim().split("\n") : [];
    const lines = [...log, ...errors].filter(Boolean).slice(-LINES_SHOWN);
    const outcome = status === "failed" ? "it failed" : `it was ${status === "error" ? "refused" : status}`;
    return `${outcome} on ${unit}, as operation ${id}${message && `: ${message}`}${lines.length > 0 ? `. Its log ends: ${lines.join(" | ")}` : ""}`;
}

function judge(want: Want, run: Run | undefined, { notes, neverConfirmed }: View<ActionShape>): Verdict<ActionShape> {
    if (run?.status === "completed") return remembering({ failed: undefined }, settled());
    if (run && UNDER_WAY.includes(run.status)) return pending(`it is ${run.status} on ${run.unit}`);
    if (run && run.id !== notes.reported) return remembering({ failed: run.id }, failed(failureOf(run)));
    if (!neverConfirmed) return failed(`there is no model "${want.model}"`);
    const { obstacle } = notes;
    if (obstacle)
        return obstacle.isMissing ? failed(obstacle.reason, { grace: TIME_TO_APPEAR }) : pending(obstacle.reason);
    return actIn(want, `run ${want.action}`, (model, attempt) => start(model, want, attempt));
}

export const action: Definition<ActionShape> = {
    token: "juju:Action",
    noun: "action",
    system: juju,
    inputs: actionInputs,
    timeouts: { create: 30 * MINUTE, update: 30 * MINUTE },
    identity: {
        key: ({ model, unit, action }) => `${model}:${unit}:${action}`,
        locate: (id) => idParts(id, "model", "unit", "action"),
        uid: ({ modelUuid, id }) => `operation ${id} in ${modelUuid}`,
    },

    observe: observeWith(read),
    observeFor: { get: observeWith(readLatest) },
    judge,
    async foresee(client, want, run, { verdict, isReplacement }) {
        if (run && !isReplacement && verdict?.kind !== "act") return {};
        const effects = [`run ${want.action} on ${want.unit}`];
        const application = applicationOf(want);
        const known = await client.readModel(want.model, (model) =>
            model.askOnce({ actionsOf: application }, () => actionsOf(model, application)),
        );
        const lacking = `the charm has no action "${want.action}". It has: ${known?.join(", ") || "none"}`;
        return { effects, warnings: !known || known.includes(want.action) ? [] : [lacking] };
    },
    describe: (_want, { id, unit, results }) => ({ results: charmResults(results), operation: id, ranOn: unit }),
    removal: {
        observe: observeWith(readClaim),
        judge: (want) => actIn(want, "forget the run", (model, attempt) => model.annotate({ [claimKey(attempt)]: "" })),
    },

    sdk: {
        outputs: { results: "secret", operation: "plain", ranOn: "plain" },
        references: {
            model: toModel,
            unit: { ...toApplication, split: (unit) => ({ name: applicationOf({ unit }) }) },
        },
        sample: ({ model, unit }) => ({ ...blank(1, unit.replace(/\/leader$/, "/0"), "completed"), modelUuid: model }),
    },
};
