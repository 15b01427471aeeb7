/** Juju's record of the actions that have been run. */
import type { Bag } from "../../../util/values";
import type { ModelSession } from "../../client/model";
import { errorFrom, unlessMissing } from "../../client/refusal";
import type { WireError } from "../../client/wire";
import { untag } from "../../notation/names";

interface Task {
    action?: { tag: string; receiver: string; parameters?: Bag | null };
    status?: string;
    message?: string;
    output?: Bag | null;
    log?: { message: string }[] | null;
}

interface WireOperation {
    operation: string;
    actions?: Task[];
}

/** One run of an action on one unit. A listing leaves out its results and its log. */
export interface Run {
    /** As `juju show-operation` takes it. */
    id: number;
    unit: string;
    params: Bag;
    status: string;
    message: string;
    results: Bag;
    log: string[];
}

function runOf({ operation, actions }: WireOperation): Run {
    const { action, status = "pending", message = "", output, log } = actions?.[0] ?? {};
    return {
        id: Number(untag(operation)),
        unit: untag(action?.receiver ?? "").replace(/-(\d+)$/, "/$1"),
        params: action?.parameters ?? {},
        status,
        message,
        results: output ?? {},
        log: (log ?? []).map((line) => line.message),
    };
}

/** Oldest first. */
export async function listRuns(model: ModelSession, action: string): Promise<Run[]> {
    type Page = { results?: WireOperation[] | null; truncated?: boolean };
    const runs: Run[] = [];
    for (;;) {
        const { results, truncated } = await model.call<Page>("Action.ListOperations", {
            actions: [action],
            offset: runs.length,
        });
        runs.push(...(results ?? []).map(runOf));
        if (!truncated || !results?.length) return runs.sort((one, other) => one.id - other.id);
    }
}

/** Nothing once Juju has pruned it. */
export async function readRun(model: ModelSession, id: number): Promise<Run | undefined> {
    const found = await unlessMissing(
        model.oneOrNone<WireOperation>("Action.Operations", { entities: [{ tag: `operation-${id}` }] }),
    );
    const task = found?.actions?.[0];
    if (!found || !task?.action || task.output || task.status === "pending") return found && runOf(found);
    // Juju 4 gives the results only to whoever asks for the task itself.
    return runOf({
        ...found,
        actions: [await model.one<Task>("Action.Actions", { entities: [{ tag: task.action.tag }] })],
    });
}

export async function enqueue(model: ModelSession, receiver: string, name: string, parameters: Bag): Promise<number> {
    type Enqueued = { operation: string; actions?: { error?: WireError }[] };
    const { operation, actions } = await model.call<Enqueued>("Action.EnqueueOperation", {
        actions: [{ tag: "", receiver, name, parameters }],
    });
    if (actions?.[0]?.error) throw errorFrom(actions[0].error);
    return Number(untag(operation));
}

/** Nothing if the model has no such application. */
export async function actionsOf(model: ModelSession, application: string): Promise<string[] | undefined> {
    const entities = [{ tag: `application-${application}` }];
    const found = await unlessMissing(
        model.one<{ actions?: Bag | null }>("Action.ApplicationsCharmsActions", { entities }),
    );
    return found && Object.keys(found.actions ?? {}).sort();
}
