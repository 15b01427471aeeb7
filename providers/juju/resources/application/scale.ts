/** How many units an application has, and where. */
import { failed, pending } from "../../../core/verdict";
import { unlessMissing } from "../../client/refusal";
import { actIn } from "../../models/common";
import { isStaying, type Unit } from "../../models/units";
import { isMachineId, parsePlacement } from "../../notation/directives";
import type { Aspect, Seen, Want } from "./shape";

export const initialUnits = ({ units, placement }: Want): number => units ?? Math.max(1, placement.length);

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

export const scale: Aspect = {
    drift: (want, seen) =>
        want.units === undefined || seen.isSubordinate || want.units === unitCount(seen)
            ? {}
            : { units: unitCount(seen) },
    judge(want, seen) {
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
            return actIn(want, `scale to ${count}`, (model) =>
                model.one("Application.ScaleApplications", { applications }),
            );
        }

        const staying = seen.units.filter(isStaying);
        const isPlaced = want.placement.some(isMachineId);
        // A refresh may have lowered the count below the placements; the diff puts it right.
        if (count < want.placement.length) return undefined;
        if (isPlaced && staying.some((unit) => !unit.machine)) return pending("a unit has no machine yet");
        const { add, on, remove } = planUnits(want.placement, count, staying);
        if (add > 0) {
            return actIn(want, "add units", (model) => {
                const placement = on.map((directive) => parsePlacement(directive, model.uuid));
                return model.call("Application.AddUnits", { application: name, "num-units": add, placement });
            });
        }
        if (remove[0]) {
            const unit = {
                "unit-tag": `unit-${remove[0].name.replace("/", "-")}`,
                "destroy-storage": want.destroyStorage,
                force: want.force,
            };
            return actIn(want, `remove unit ${remove[0].name}`, (model) =>
                unlessMissing(model.one("Application.DestroyUnit", { units: [unit] })),
            );
        }
        return undefined;
    },
};
