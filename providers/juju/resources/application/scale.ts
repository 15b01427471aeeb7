/** How many units an application has, and where. */
import type { View } from "../../../core/attempt";
import { discards, type Harm } from "../../../core/harm";
import { failed, pending } from "../../../core/verdict";
import { listSome } from "../../../util/values";
import { unlessMissing } from "../../client/refusal";
import { actIn } from "../../models/common";
import { placementsIn } from "../../models/placement";
import { isStaying, unitTag, type Unit } from "../../models/units";
import { isMachineId } from "../../notation/directives";
import type { ApplicationShape, Aspect, Seen, Want } from "./shape";

export const initialUnits = ({ units, placement }: Pick<Want, "units" | "placement">): number =>
    units ?? Math.max(1, placement.length);

export function unitCount({ isKubernetes, status, units }: Seen): number {
    return isKubernetes ? (status.int ?? 0) : units.filter(isStaying).length;
}

/** Left undeclared, the count is whatever it is, so that `juju add-unit` is no drift. */
function wantedCount(want: Want, seen: Seen): number {
    return want.units ?? (want.placement.length || unitCount(seen));
}

/** The placements of the units to add, and the units to remove once those are there. */
export function planUnits(
    placement: string[],
    count: number,
    units: Unit[],
): { add: number; on: string[]; remove: Unit[] } {
    const unplaced = [...units];
    const vacant = placement.filter(isMachineId).filter((machine) => {
        const at = unplaced.findIndex((unit) => unit.machine === machine);
        if (at >= 0) unplaced.splice(at, 1);
        return at < 0;
    });
    const room = count - placement.filter(isMachineId).length;
    // Other directives leave no trace on a unit, so they are used up in order.
    const unused = placement.filter((directive) => !isMachineId(directive)).slice(unplaced.length);
    return {
        add: vacant.length + Math.max(0, room - unplaced.length),
        on: [...vacant, ...unused],
        remove: unplaced.slice(room),
    };
}

/** How many units the diff took the application to have. */
export function unitsShown({ before, memo }: View<ApplicationShape>): number {
    const { inputs, outputs } = before ?? {};
    return Math.max(memo.units ?? 0, inputs?.units ?? outputs?.units ?? 0);
}

function removing(units: string, view: View<ApplicationShape>, needsConsent = false): Harm {
    const [found = 0, shown] = [view.notes.found, unitsShown(view)];
    const unshown = found > shown ? `it has ${found} units, not ${shown}` : undefined;
    return discards(`remove unit(s) ${units}`, { askedBy: ["units", "placement"], unshown, needsConsent });
}

/** Those of the named machines that have nothing but these units. */
export function emptiedBy(units: Unit[], { hosts }: Seen, placement: string[] = []): string[] {
    const goes = (tenant: string) => units.some(({ name }) => name === tenant);
    return Object.keys(hosts).filter((machine) => placement.includes(machine) && hosts[machine]?.every(goes));
}

export const andMachines = (machines: string[]): string =>
    machines.length > 0 ? `, and machine ${listSome(machines)}, which Juju removes with its last unit` : "";

/** Kubernetes removes the pods with the highest numbers, which may not be units yet. */
function beyond(count: number, seen: Seen): string {
    return listSome(seen.units.slice(count).map(({ name }) => name)) || String(unitCount(seen) - count);
}

export const scale: Aspect = {
    drift: (want, seen) =>
        want.units === undefined || seen.isSubordinate || want.units === unitCount(seen)
            ? {}
            : { units: unitCount(seen) },
    judge(want, seen, view) {
        const { name } = want;
        if (seen.isSubordinate) {
            const declared = want.units || want.placement.length > 0;
            return declared
                ? failed(
                      `${want.charm} is a subordinate charm, which has no units of its own. Leave out units and placement`,
                  )
                : undefined;
        }
        const count = wantedCount(want, seen);
        if (seen.isKubernetes) {
            const applications = [{ "application-tag": `application-${name}`, scale: count, force: false }];
            if (count === unitCount(seen)) return undefined;
            return actIn(
                want,
                `scale to ${count}`,
                (model) => model.one("Application.ScaleApplications", { applications }),
                { harm: count < unitCount(seen) ? removing(beyond(count, seen), view) : undefined },
            );
        }

        const staying = seen.units.filter(isStaying);
        const isPlaced = want.placement.some(isMachineId);
        // A refresh may have lowered the count below the placements; the diff puts it right.
        if (count < want.placement.length) return undefined;
        if (isPlaced && staying.some((unit) => !unit.machine)) return pending("a unit has no machine yet");
        const { add, on, remove } = planUnits(want.placement, count, staying);
        // Storage stays on its machine, so a unit that moves starts empty.
        const needsConsent = add > 0 && want.destroyStorage;
        const units = `${listSome(remove.map((unit) => unit.name))}${want.destroyStorage ? ", with the storage" : ""}${andMachines(emptiedBy(remove, seen, view.before?.inputs.placement))}`;
        const harm = remove.length > 0 ? removing(units, view, needsConsent) : undefined;
        if (add > 0) {
            const adding = actIn<ApplicationShape>(want, "add units", async (model, { memo }) => {
                memo.units = Math.max(memo.units ?? 0, Math.min(staying.length, unitsShown(view)) + add);
                const placement = await placementsIn(model, on);
                return model.call("Application.AddUnits", { application: name, "num-units": add, placement });
            });
            return { ...adding, ahead: harm && [harm] };
        }
        if (remove[0]) {
            const unit = {
                "unit-tag": unitTag(remove[0].name),
                "destroy-storage": want.destroyStorage,
                force: want.force,
            };
            return actIn(
                want,
                `remove unit ${remove[0].name}`,
                (model) => unlessMissing(model.one("Application.DestroyUnit", { units: [unit] })),
                { harm },
            );
        }
        return undefined;
    },
};
