import { ConfirmedError } from "../../util/errors";
import type { ModelSession } from "../client/model";
import { isAlive } from "../client/wire";
import { isMachineId, parsePlacement } from "../notation/directives";

/** Placements as they travel. Juju 4 answers for a machine that is gone as for one that has yet to start. */
export async function placementsIn(model: ModelSession, directives: string[]) {
    const named = directives.filter(isMachineId);
    const machines = named.length > 0 ? (await model.status()).machines : undefined;
    const gone = named.find((id) => !machines?.has(id) || !isAlive(machines.get(id)?.["agent-status"].life));
    if (gone !== undefined) {
        throw new ConfirmedError(
            `machine ${gone} is gone, or was never there. Juju removes a machine with its last unit: ` +
                "`pulumi up --refresh` creates the Machine again",
        );
    }
    // Juju 4 wants these very words where 3.6 wants the UUID.
    const scope = (await model.about()).isJuju4 ? "model-uuid" : model.uuid;
    return directives.map((directive) => parsePlacement(directive, scope));
}
