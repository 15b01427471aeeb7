/** What the API server and its webhooks would make of an apply, by one server-side dry run. */
import type { Outlook } from "../../core/forecast";
import { ConfirmedError, PassingError } from "../../util/errors";
import type { Client } from "../client/client";
import { isRefusal } from "../client/refusal";
import { APPLY, conflictsIn, CREATE, handoverFor, requestFor, withRemedy, type Application } from "./apply";
import type { ObjectShape } from "./managed";
import type { Live } from "./object";

export interface Rehearsal {
    /** The object as it would be stored. */
    stored?: Live;
    warnings: string[];
}

/** A webhook that has side effects is not asked in a dry run, which fails instead. */
const NO_DRY_RUN = /does not support dry run/;

/** Whether `up` would begin with an apply. An object that was not looked for has no verdict, and is new. */
export function willApply(live: Live | undefined, { verdict }: Outlook<ObjectShape>): boolean {
    return verdict ? verdict.kind === "act" && [CREATE, APPLY].includes(verdict.step) : !live;
}

export async function rehearse(
    client: Client,
    application: Application,
    live: Live | undefined,
    outlook: Outlook<ObjectShape>,
): Promise<Rehearsal> {
    if (!willApply(live, outlook) || !(await client.serves(application.declared))) return { warnings: [] };
    try {
        if (!live) application.beforeCreate?.();
        const object = requestFor(application, live, outlook);
        // Until the fields that go are ours alone, a dry run keeps them, and might be refused for that.
        if (live && handoverFor(application, live, object)) return { warnings: [] };
        const stored = live
            ? await client.apply(object, { force: application.onConflict === "take", dryRun: true })
            : await client.rehearseCreate(object);
        return { stored, warnings: [] };
    } catch (error) {
        return { warnings: refusalIn(error) };
    }
}

/** For `catch`: the warning for a dry run that failed. */
export function refusalIn(error: unknown): string[] {
    if (!(error instanceof ConfirmedError) || error instanceof PassingError) throw error;
    const reason = reasonOf(error);
    return reason ? [`it would be refused: ${reason}`] : [];
}

/** Nothing for a namespace that is still to be made, or a name that the object being replaced still has. */
function reasonOf(error: ConfirmedError): string | undefined {
    if (isRefusal(error, 409)) return conflictsIn(error);
    if (isRefusal(error, 404) && error.details.kind === "namespaces") return undefined;
    return NO_DRY_RUN.test(error.message) ? undefined : withRemedy(error).message;
}
