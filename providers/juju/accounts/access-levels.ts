import type { Attempt } from "../../core/attempt";
import { interrupts } from "../../core/harm";
import { act, settled, type Verdict } from "../../core/verdict";
import type { Controller } from "../client/controller";
import { possibleIfUnknown, type OnController } from "../models/common";

export type Modify<S extends OnController = OnController> = (
    client: Controller,
    change: { action: "grant" | "revoke"; access: string },
    attempt: Attempt<S>,
) => Promise<unknown>;

export const foreseeAccess = possibleIfUnknown("access", interrupts("revoke access"));

/**
 * The one request that moves a user between two levels, where nothing is no access. Revoking a level leaves the one
 * below it, so access never dips under both: an offer's relations are suspended the moment that it does.
 *
 * @param levels Lowest first.
 */
export function moveAccess<S extends OnController>(
    levels: readonly string[],
    from: string | undefined,
    to: string | undefined,
    modify: Modify<S>,
): Verdict<S> {
    const [present, wanted] = [levels.indexOf(from ?? ""), levels.indexOf(to ?? "")];
    if (present === wanted) return settled();
    const action = wanted > present ? "grant" : "revoke";
    const access = levels[action === "grant" ? wanted : wanted + 1] ?? "";
    return act<S>(`${action} ${access} access`, (client, attempt) => modify(client, { action, access }, attempt), {
        harm: action === "revoke" ? interrupts(`revoke ${access} access`, { askedBy: ["access"] }) : undefined,
    });
}
