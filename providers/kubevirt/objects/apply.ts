/** Server-side apply: when it is due, and what it leaves in state. */
import { isDeepStrictEqual } from "node:util";
import type { Harm } from "../../core/harm";
import { act, failed, pending, type Verdict } from "../../core/verdict";
import { ConfirmedError, NameTakenError, PassingError } from "../../util/errors";
import { formatDuration, SECOND } from "../../util/time";
import { asJson } from "../../util/values";
import type { Client } from "../client/client";
import { isRefusal, type Refusal } from "../client/refusal";
import { dialectOf } from "./dialects";
import { asItIs, outline, rewrites } from "./drift";
import { takeDropped } from "./dropped";
import type { ObjectAttempt, ObjectShape, ObjectView } from "./managed";
import { markOn, UNFINISHED } from "./marks";
import { withPlainQuantities } from "./meaning";
import { refTo, type Declared, type Live, type ManagedFields } from "./object";

/** How long a kind or a namespace may take to appear, when something else in the same `up` makes it. */
const PREREQUISITE_GRACE = 20 * SECOND;

export const CREATE = "create it";
export const APPLY = "apply the declared fields";

export interface Application {
    declared: Declared;
    onConflict: "take" | "fail";
    /** What the last `up` declared. */
    previous?: Declared;
    /** Sent along, but never compared. */
    carried?: object;
    /** Sent unless declared, and never compared. */
    annotations?: Record<string, string>;
    /** Throws what is better found before there is an object. */
    beforeCreate?(): void;
    /** Of an apply to an object that is there. */
    harm?: Harm;
    onApplied?(attempt: ObjectAttempt): void;
}

/** The declaration, with the live value for each field that no longer holds. */
export function liveForm(declared: Declared, live: Live, { memo }: Pick<ObjectView, "memo">): Declared {
    const now = asItIs(declared, dialectOf(declared).toCompare(declared, live), memo.rewrites);
    // No apply has shown yet how the cluster spells a quantity.
    const isRespelt =
        !memo.outline && isDeepStrictEqual(withPlainQuantities(now.spec), withPlainQuantities(declared.spec));
    return isRespelt && declared.spec ? { ...now, spec: declared.spec } : now;
}

/** The next move while the cluster does not hold what is declared; nothing once it does. */
export function judgeApplied(
    application: Application,
    live: Live | undefined,
    view: ObjectView,
): Verdict<ObjectShape> | undefined {
    const { declared } = application;
    const { memo, notes } = view;
    if (notes.unserved) {
        const reason = `the cluster does not serve ${declared.kind} in ${declared.apiVersion}`;
        if (view.elapsed < PREREQUISITE_GRACE) return pending(reason);
        return failed(`${reason}. Check the spelling, or install its CRD first`);
    }
    if (!live) return act(CREATE, (client, attempt) => apply(client, application, undefined, attempt));
    const { uid, generation = 0 } = live.metadata;
    if (notes.written?.uid === uid && generation < notes.written.generation)
        return pending("the server does not show the change yet");
    const holds = isDeepStrictEqual(liveForm(declared, live, view), declared);
    if (holds && memo.outline === outline(declared)) return undefined;
    return act(APPLY, (client, attempt) => apply(client, application, live, attempt), {
        harm: application.harm,
        // All that it changes is the record of who manages the fields.
        marksOnly: holds && !memo.outline,
    });
}

/** The object as it is sent. */
export function requestFor(
    { declared, carried, annotations }: Application,
    live: Live | undefined,
    view: Pick<ObjectView, "address" | "memo">,
): Declared {
    const { address } = view;
    const object = {
        ...dialectOf(declared).toSend(declared, live, live && liveForm(declared, live, view)),
        ...carried,
    };
    const keepsMark = !live || markOn(live) === address;
    const metadata = {
        ...object.metadata,
        ...(annotations && { annotations: { ...annotations, ...object.metadata.annotations } }),
        ...(keepsMark && { labels: { ...object.metadata.labels, [UNFINISHED]: address } }),
        ...(live && { uid: live.metadata.uid }),
    };
    return { ...object, metadata };
}

/** The record of managers that must be written first, so that the apply removes all that is no longer declared. */
export function handoverFor({ previous, onConflict }: Application, live: Live, sent: Declared) {
    const overrides = previous && onConflict === "take";
    return takeDropped(live, asJson(sent), overrides ? dialectOf(previous).toSend(previous) : undefined);
}

async function handOver(client: Client, live: Live, managedFields: ManagedFields[]): Promise<void> {
    await client
        .patch(refTo(live), [
            { op: "replace", path: "/metadata/resourceVersion", value: live.metadata.resourceVersion },
            { op: "replace", path: "/metadata/managedFields", value: managedFields },
        ])
        .catch((error: unknown) => {
            throw isRefusal(error, 404, 409) ? new PassingError(error.message) : error;
        });
}

async function apply(client: Client, application: Application, live: Live | undefined, attempt: ObjectAttempt) {
    const { declared, onConflict } = application;
    if (!live) application.beforeCreate?.();
    const dialect = dialectOf(declared);
    const object = requestFor(application, live, attempt);
    // No object has version 1, so this apply can only create. Unlike a POST, it makes us the fields' applier.
    if (!live) Object.assign(object.metadata, { resourceVersion: "1" });
    const handover = live && handoverFor(application, live, object);
    if (live && handover) await handOver(client, live, handover);
    const stored = await client
        .apply(object)
        .catch((error: unknown) => {
            const conflicts = live && isRefusal(error, 409) ? conflictsIn(error) : "";
            if (!conflicts) throw error;
            if (onConflict === "fail") {
                throw new ConfirmedError(`${conflicts}. Stop declaring that, or set onConflict: "take"`);
            }
            attempt.warn(`${conflicts}. The declared values take over`);
            return client.apply(object, { force: true });
        })
        .catch((error: unknown) => {
            throw explained(error, live, attempt);
        });

    const found = rewrites(declared, dialect.toCompare(declared, stored));
    Object.assign(attempt.memo, { outline: outline(declared), rewrites: found.length > 0 ? found : undefined });
    attempt.notes.written = { uid: stored.metadata.uid, generation: stored.metadata.generation ?? 0 };
    application.onApplied?.(attempt);
}

export function conflictsIn({ details: { causes = [] } }: Refusal): string {
    return causes
        .filter(({ reason }) => reason === "FieldManagerConflict")
        .map(
            ({ field, message = "" }) => `${field} is set by the field manager ${/".*"/.exec(message)?.[0] ?? message}`,
        )
        .join("; ");
}

function explained(error: unknown, live: Live | undefined, { elapsed }: ObjectAttempt): unknown {
    if (isRefusal(error, 409)) return live ? new PassingError(error.message) : new NameTakenError(error.message);
    if (isRefusal(error, 404)) {
        if (elapsed < PREREQUISITE_GRACE) return new PassingError(error.message);
        return new ConfirmedError(`${error.message}, after ${formatDuration(elapsed)}. Make that first`);
    }
    if (!isRefusal(error, 422)) return error;
    if (error.details.causes?.some(({ field }) => field === "metadata.uid")) return new PassingError(error.message);
    return withRemedy(error);
}

export function withRemedy(error: ConfirmedError): ConfirmedError {
    if (!isRefusal(error, 422) || !/immutable|may not change/.test(error.message)) return error;
    return new ConfirmedError(`${error.message}. To replace the object instead, use the replaceOnChanges option`);
}
