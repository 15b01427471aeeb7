/** Actions, which do what the hooks in `charm-archive.ts` do. */
import { mapValues } from "../../../../providers/util/values";
import type { Methods } from ".";
import { ACTIONS } from "../charms";
import { bulk, fail, JujuError, notFound, TIME, untag, type Model, type Operation } from "./state";

const PAGE = 50;

function finish(model: Model, operation: Operation): void {
    const { unit, name, parameters } = operation;
    const runs = [...model.operations.values()].filter((one) => one.unit === unit && one.name === name).length;
    const build = model.applications.get(unit.split("/")[0])?.build;
    const output = { echo: { text: parameters.text, runs: String(runs) }, report: { build } }[name];
    const failure = { status: "failed", message: "the disk is full", log: ["looking for the disk"] };
    Object.assign(
        operation,
        { status: "completed", output: { ...output, "return-code": 0 } },
        name === "stumble" && runs === 1 && failure,
    );
}

function shown(id: number, { unit, name, parameters, status, message, output, log = [] }: Operation, isFull: boolean) {
    const action = { tag: `action-${id + 1}`, receiver: `unit-${unit.replace("/", "-")}`, name, parameters };
    const details = isFull && { output, log: log.map((line) => ({ message: line, timestamp: TIME })) };
    return { operation: `operation-${id}`, summary: "", status, actions: [{ action, status, message, ...details }] };
}

export const actions: Methods = {
    "Action.EnqueueOperation"({ actions: [{ receiver, name, parameters }] }, { sim, model }) {
        const wanted = receiver.endsWith("/leader") ? receiver : untag(receiver).replace(/-(\d+)$/, "/$1");
        const units = [...model.application(wanted.split("/")[0]).units.keys()];
        const unit =
            units.find((one) => one === wanted || wanted.endsWith("/leader")) ?? fail(notFound(`unit "${wanted}"`));
        const spec =
            ACTIONS[name] ?? fail(new JujuError(`action "${name}" not defined for unit "${unit}".`, "not found"));
        const defaults = mapValues(spec.params ?? {}, (param: { default?: unknown }) => param.default);
        const operation = { unit, name, parameters: { ...defaults, ...parameters }, status: "pending" };
        const id = 2 * model.next("operation") + 1;
        model.operations.set(id, operation);
        sim.later("start", () => finish(model, operation));
        const { operation: tag, actions } = shown(id, operation, false);
        return { operation: tag, actions };
    },
    "Action.ListOperations"({ actions: names, offset = 0 }, { model }) {
        const all = [...model.operations].filter(([, { name }]) => names.includes(name));
        const results = all.slice(offset, offset + PAGE).map(([id, operation]) => shown(id, operation, false));
        return { results, truncated: all.length > offset + PAGE };
    },
    "Action.Operations": ({ entities }, { sim, model }) =>
        bulk(
            entities,
            ({ tag }) =>
                shown(
                    Number(untag(tag)),
                    model.operations.get(Number(untag(tag))) ?? fail(notFound(tag)),
                    !sim.isJuju4,
                ),
            { operation: "", summary: "" },
        ),
    "Action.Actions": ({ entities }, { model }) =>
        bulk(entities, ({ tag }) => {
            const id = Number(untag(tag)) - 1;
            return shown(id, model.operations.get(id), true).actions[0];
        }),
    "Action.ApplicationsCharmsActions": ({ entities }, { model }) =>
        bulk(entities, ({ tag }) => {
            model.application(untag(tag));
            return { "application-tag": tag, actions: mapValues(ACTIONS, () => ({ description: "", params: {} })) };
        }),
};
