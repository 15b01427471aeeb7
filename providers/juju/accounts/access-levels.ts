import { interrupts } from "../../core/harm";
import { act, settled, type Verdict } from "../../core/verdict";
import type { Controller } from "../client/controller";
import { possibleIfUnknown, type OnController } from "../models/common";

export type Modify = (client: Controller, change: { action: "grant" | "revoke"; access: string }) => Promise<unknown>;

export const foreseeAccess = possibleIfUnknown("access", interrupts("revoke access"));

/**
 * The one request that moves a user between two levels, where nothing is no access. Revoking a level leaves the one
 * below it, so access never dips under both: an offer's relations are suspended the moment that it does.
 *
 * @param levels Lowest first.
 */
export function moveAccess(
    levels: readonly string[],
    from: string | undefined,
    to: string | undefined,
    modify: Modify,
): Verdict<OnController> {
    const [present, wanted] = [levels.indexOf(from ?? ""), levels.indexOf(to ?? "")];
    if (present === wanted) return settled();
    const action = wanted > present ? "grant" : "revoke";
    const access = levels[action === "grant" ? wanted : wanted + 1] ?? "";
    return act(`${action} ${access} access`, (client) => modify(client, { action, access }), {
        harm: action === "revoke" ? interrupts(`revoke ${access} access`, { askedBy: ["access"] }) : undefined,
    });
}
