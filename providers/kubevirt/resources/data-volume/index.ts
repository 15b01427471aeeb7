import { isDeepStrictEqual } from "node:util";
import type { Attempt, Definition, Effect, Named } from "../../../core/definition";
import { field } from "../../../core/fields";
import { act, failed, pending, settled, type Verdict } from "../../../core/verdict";
import { HOUR, MINUTE, parseDuration } from "../../../util/time";
import { asJson, valuesAt, withValue, type Bag } from "../../../util/values";
import * as z from "../../../util/zod";
import type { Client } from "../../client/client";
import { judgeApplied, liveForm } from "../../objects/apply";
import { common, failAfter, knownAs, metadata, moveEffect, toKind } from "../../objects/inputs";
import {
    asWritten,
    identityOf,
    locateNamespaced,
    managed,
    namingAt,
    readObject,
    sampleOf,
    toApply,
    type ObjectShape,
} from "../../objects/managed";
import { labelIntents, markOn } from "../../objects/marks";
import { firstMismatch, withPlainQuantities } from "../../objects/meaning";
import { CLAIM, DATA_VOLUME, isOwnedBy, qualifiedName, refTo, type Declared } from "../../objects/object";
import { volumeSpec } from "../../workloads/volume-spec";
import { AWAITING_CONSUMER, volumeFault, volumeProgress, type Claim, type Volume } from "../../workloads/volume-status";
import { claimSizeFor, judgeExpansion, requestOf, SIZE_PATHS, sizeIn } from "./expansion";
import { hasChanged, statImage, type ImageRecord } from "./image";
import type * as UploadModule from "./upload";

export const inputs = z.strictObject({
    metadata: metadata.optional(),
    spec: field(volumeSpec, { onChange: "discard" }),
    upload: z
        .strictObject({
            path: field(z.string().min(1), { onChange: "discard" }),
            proxyUrl: z.url({ protocol: /^https?$/ }).optional(),
            caCert: z.string().includes("-----BEGIN ", { error: "must be PEM text" }).optional(),
            insecure: z.boolean().optional(),
        })
        .optional(),
    failAfter,
    ...common,
});

interface DataVolume extends ObjectShape {
    want: Named<typeof inputs>;
    /** `growTo`: what the claim must ask for, when the declared size is past the one that it was made with. */
    seen: ObjectShape["seen"] & { object: Volume; claim?: Claim; growTo?: number };
    outputs: { name: string; namespace?: string; uid: string; phase: string; capacity?: string };
    /** `size`: the one that the claim was last seen to ask for, which a failed expansion does not move. */
    memo: ObjectShape["memo"] & { size: number; image: ImageRecord };
}

type Want = DataVolume["want"];

const UPLOAD = "upload the image";
/** Some versions of CDI delete a DataVolume once it is filled. */
const KEEP_WHEN_DONE = { "cdi.kubevirt.io/storage.deleteAfterCompletion": "false" };
/** An upload has to be its own first consumer. */
const BIND_NOW = { "cdi.kubevirt.io/storage.bind.immediate.requested": "true" };

function specOf({ spec, upload }: Want): Bag {
    return upload ? { ...spec, source: { upload: {} } } : spec;
}

function withoutSize(spec: Bag): Bag {
    return asJson(
        SIZE_PATHS.reduce(
            (rest, path) => (valuesAt(rest, path).length ? withValue(rest, path, undefined) : rest),
            spec,
        ),
    );
}

/** The part that can change. */
const declaredOf = (want: Want, attempt?: Attempt<DataVolume>): Declared =>
    toApply({ ...DATA_VOLUME, metadata: want.metadata }, attempt);

const refOf = (want: Want) => refTo(declaredOf(want));

export const dataVolume: Definition<DataVolume> = {
    ...managed,
    token: "kubevirt:DataVolume",
    noun: "data volume",
    inputs,
    outputs: { name: "plain", namespace: "plain", uid: "plain", phase: "plain", capacity: "plain" },
    naming: namingAt("metadata.name"),
    disposableUntilConfirmed: true,
    timeouts: { create: HOUR, update: HOUR, delete: 10 * MINUTE },

    rules: [
        ({ spec }) =>
            !spec.storage === !spec.pvc ? { property: "spec", reason: "needs either storage or pvc" } : undefined,
        ({ spec, upload }) =>
            upload && (spec.sourceRef || Object.keys(spec.source ?? {}).some((kind) => kind !== "upload"))
                ? { property: "upload", reason: "cannot be used with another source in spec" }
                : undefined,
    ],

    changes: {
        "metadata.name": (before, after) => moveEffect(before.name, after.metadata?.name, true),
        "metadata.namespace": (_before, after, { outputs }) =>
            moveEffect(outputs.namespace, after.metadata?.namespace, true),
        spec(before, after, { memo }): Effect {
            const [was, is] = [before, after].map((want) => withPlainQuantities(withoutSize(specOf(want))));
            if (!isDeepStrictEqual(was, is)) return "discard";
            if (sizeIn(after.spec) === sizeIn(before.spec)) return "none";
            return sizeIn(after.spec) < (memo.size ?? sizeIn(before.spec)) ? "discard" : "update";
        },
        async "upload.path"(before, after, { memo, outputs }) {
            const path = after.upload?.path;
            const moved = path !== before.upload?.path;
            if (path && (memo.image ? await hasChanged(path, memo.image) : moved && outputs.phase === "Succeeded"))
                return "discard";
            return moved ? "update" : "none";
        },
    },

    references: {
        "metadata.namespace": toKind("Namespace"),
        "spec.source.pvc.name": toKind("DataVolume"),
        "spec.source.*.secretRef": toKind("Secret"),
        "spec.source.*.certConfigMap": toKind("ConfigMap"),
    },
    knownAs: (args) => knownAs(DATA_VOLUME.kind, args.metadata),

    key: (want) => qualifiedName(refOf(want)),
    id: (_want, { object }) => qualifiedName(object.metadata),
    locate: locateNamespaced,
    intents: labelIntents(refOf, (want, name) => qualifiedName({ ...refOf(want), name })),

    async observe(client, want, attempt) {
        const ref = refTo(declaredOf(want, attempt));
        const object: Volume | undefined = await readObject(client, ref, attempt);
        if (attempt.operation === "delete") {
            const leftover = object ? undefined : await client.get({ ...ref, ...CLAIM });
            if (leftover && isOwnedBy(leftover, attempt.before?.outputs.uid))
                return { object: leftover, leftover: true };
            return object && { object };
        }
        if (!object) return undefined;
        const claim: Claim | undefined = await client.get({ ...ref, ...CLAIM });
        const size = sizeIn(want.spec);
        const growTo =
            claim && size > sizeIn(object.spec) ? await claimSizeFor(client, size, object, claim) : undefined;
        if (size <= sizeIn(object.spec) || (claim && growTo && requestOf(claim) >= growTo)) attempt.memo.size = size;
        return { object, claim, growTo };
    },

    judge(want, seen, attempt) {
        const live = seen?.object;
        const isNewToUs = live && !attempt.memo.outline && (attempt.resumed || markOn(live) !== attempt.address);
        const mismatch = isNewToUs && firstMismatch(withoutSize(specOf(want)), live.spec, "spec");
        // One that never held data, and never will as it is, is made anew.
        const wasBegun = live && attempt.resumed && markOn(live) === attempt.address;
        if (wasBegun && (mismatch || (live.status?.phase === "Failed" && !attempt.notes.written))) {
            return act("delete the unusable volume", (client) => client.delete(live));
        }
        if (mismatch) return failed(`it exists with another ${mismatch}, which cannot be changed. Declare it as it is`);
        // A file that is missing is better found before there is a volume to clear away.
        if (!live && want.upload) statImage(want.upload.path);

        const application = {
            declared: declaredOf(want, attempt),
            previous: attempt.before && declaredOf(attempt.before.inputs),
            onConflict: want.onConflict,
            carried: { spec: live?.spec ?? specOf(want) },
            annotations: { ...KEEP_WHEN_DONE, ...(want.upload && BIND_NOW) },
        };
        return judgeApplied(application, live, attempt) ?? judgeContent(want, seen as DataVolume["seen"], attempt);
    },

    drift(want, { object }, attempt) {
        const declared = declaredOf(want, attempt);
        const now = liveForm(declared, object, attempt);
        return isDeepStrictEqual(now, declared) ? {} : { metadata: asWritten(now, want.metadata).metadata };
    },

    describe: (_want, { object, claim }) => ({
        ...identityOf(object),
        phase: object.status?.phase ?? "",
        capacity: claim?.status?.capacity?.storage,
    }),

    sample(want) {
        const [storage = "10Gi"] = SIZE_PATHS.flatMap((path) => valuesAt(want.spec, path)) as (string | number)[];
        const phase = valuesAt(want, "spec.source.upload").length > 0 && !want.upload ? "UploadReady" : "Succeeded";
        const declared = declaredOf(want);
        return {
            object: sampleOf(declared, { phase }),
            claim: sampleOf({ ...declared, ...CLAIM }, { capacity: { storage: String(storage) } }),
        };
    },
};

function judgeContent(
    want: Want,
    { object, claim, growTo }: DataVolume["seen"],
    attempt: Attempt<DataVolume>,
): Verdict<Client> {
    const { upload } = want;
    const phase = object.status?.phase ?? "";
    const grace = parseDuration(want.failAfter);
    const fault = volumeFault(object);
    if (phase === "Failed") return failed(`CDI has given up: ${fault}. Fix the source, or correct the spec`);
    if (fault) return failed(`it cannot be filled: ${fault}`, { grace });
    if (phase === "UploadReady" && upload && !attempt.done.has(UPLOAD)) {
        const { uploadImage } = require("./upload") as typeof UploadModule;
        return act(UPLOAD, (client) =>
            uploadImage(client, object, upload, attempt, (image) => (attempt.memo.image = image)),
        );
    }
    const isAtRest =
        phase === "Succeeded" || (!upload && [...AWAITING_CONSUMER, "UploadReady", "Paused"].includes(phase));
    if (!isAtRest) return pending(volumeProgress(object));
    if (!claim) return pending("its claim is missing");
    return growTo ? judgeExpansion(claim, growTo, grace, (text) => attempt.warn(text)) : settled();
}
