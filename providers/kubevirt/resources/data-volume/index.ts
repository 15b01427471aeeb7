import { isDeepStrictEqual } from "node:util";
import type { View } from "../../../core/attempt";
import type { Definition, Named } from "../../../core/definition";
import { field, type Comparison, type Stored } from "../../../core/fields";
import { discards } from "../../../core/harm";
import { act, failed, pending, settled, type Verdict } from "../../../core/verdict";
import { HOUR, MINUTE, parseDuration } from "../../../util/time";
import { valuesAt, type Bag } from "../../../util/values";
import * as z from "../../../util/zod";
import { judgeApplied, liveForm, type Application } from "../../objects/apply";
import { asItIs } from "../../objects/drift";
import { common, failAfter, metadata, moves, toKind } from "../../objects/inputs";
import {
    asWritten,
    byUid,
    judgeDeletion,
    locateNamespaced,
    namespacedIdentityOf,
    namingAt,
    readObject,
    sampleOf,
    toApply,
    type ObjectShape,
    type ObjectView,
} from "../../objects/managed";
import { labelIntents, markOn } from "../../objects/marks";
import { firstMismatch, withPlainQuantities } from "../../objects/meaning";
import { CLAIM, DATA_VOLUME, isOwnedBy, member, qualifiedName, refTo, type Declared } from "../../objects/object";
import { rehearse } from "../../objects/rehearsal";
import { system } from "../../system";
import { foreseeGrowths, growthTo, isRequested, judgeExpansion, type Growth } from "../../workloads/expansion";
import { BIND_NOW, fillingProgress, judgeSource, readFilling, type Filling } from "../../workloads/filling";
import { quantityIn, sizeIn, volumeSpec, withSize } from "../../workloads/volume-spec";
import { AWAITING_CONSUMER, volumeFault, type Claim, type Volume } from "../../workloads/volume-status";
import { hasChanged, statImage, type ImageRecord } from "./image";
import type * as UploadModule from "./upload";

type Filled = { spec: Bag; upload?: { path: string } };

const compareSpecs: Comparison<Filled, Stored<object, { size: number }>> = (before, after, { memo }) => {
    const [was, is] = [before, after].map((want) => withPlainQuantities(withoutSize(specOf(want))));
    if (!isDeepStrictEqual(was, is)) return "discard";
    if (sizeIn(after.spec) === sizeIn(before.spec)) return "none";
    return sizeIn(after.spec) < (memo.size ?? sizeIn(before.spec)) ? "discard" : "update";
};

const compareImages: Comparison<Filled, Stored<{ phase: string }, { image: ImageRecord }>> = async (
    before,
    after,
    { memo, outputs },
) => {
    const path = after.upload?.path;
    const moved = path !== before.upload?.path;
    if (path && (memo.image ? await hasChanged(path, memo.image) : moved && outputs.phase === "Succeeded"))
        return "discard";
    return moved ? "update" : "none";
};

export const inputs = z.strictObject({
    metadata: metadata(moves(() => true)).optional(),
    spec: field(volumeSpec, { onChange: "discard", compare: compareSpecs }),
    upload: z
        .strictObject({
            path: field(z.string().min(1), { onChange: "discard", compare: compareImages }),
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
    seen: ObjectShape["seen"] & { object: Volume; claim?: Claim; growth?: Growth; filling?: Filling };
    outputs: { name: string; namespace: string; uid: string; phase: string; capacity?: string };
    /** `size`: the one that the claim was last seen to ask for, which a failed expansion does not move. */
    memo: ObjectShape["memo"] & { size: number; image: ImageRecord };
}

type Want = DataVolume["want"];

const UPLOAD = "upload the image";
/** Some versions of CDI delete a DataVolume once it is filled. */
const KEEP_WHEN_DONE = { "cdi.kubevirt.io/storage.deleteAfterCompletion": "false" };

function specOf({ spec, upload }: Filled): Bag {
    return upload ? { ...spec, source: { upload: {} } } : spec;
}

const withoutSize = (spec: Bag) => withSize(spec, undefined);

/** The part that can change. */
const declaredOf = (want: Want, view?: Pick<ObjectView, "before">): Declared =>
    toApply({ ...DATA_VOLUME, metadata: want.metadata }, view);

const refOf = (want: Want) => refTo(declaredOf(want));

const mismatchOf = (want: Want, live: Volume) => firstMismatch(withoutSize(specOf(want)), live.spec, "spec");

const mustGrow = ({ growth }: DataVolume["seen"]) => !!growth && !isRequested(growth);

function applicationOf(want: Want, live: Volume | undefined, view: View<DataVolume>): Application {
    // An upload has to be its own first consumer.
    const annotations = { ...KEEP_WHEN_DONE, ...(want.upload && { [BIND_NOW]: "true" }) };
    // They make no difference to a volume that was filled without them.
    const isNeeded = (key: string) => live?.status?.phase !== "Succeeded" || member(live.metadata.annotations, key);
    return {
        declared: declaredOf(want, view),
        previous: view.before && declaredOf(view.before.inputs),
        onConflict: want.onConflict,
        carried: { spec: live?.spec ?? specOf(want) },
        beforeCreate: () => want.upload && statImage(want.upload.path),
        annotations: Object.fromEntries(Object.entries(annotations).filter(([key]) => isNeeded(key))),
    };
}

export const dataVolume: Definition<DataVolume> = {
    token: "kubevirt:DataVolume",
    noun: "data volume",
    system,
    inputs,
    rules: [
        ({ spec }) =>
            !spec.storage === !spec.pvc ? { property: "spec", reason: "needs either storage or pvc" } : undefined,
        ({ spec, upload }) =>
            upload && (spec.sourceRef || Object.keys(spec.source ?? {}).some((kind) => kind !== "upload"))
                ? { property: "upload", reason: "cannot be used with another source in spec" }
                : undefined,
    ],

    timeouts: { create: HOUR, update: HOUR, delete: 10 * MINUTE },
    identity: {
        ...byUid,
        naming: namingAt("metadata.name"),
        key: (want) => qualifiedName(refOf(want)),
        id: (_want, { object }) => qualifiedName(object.metadata),
        locate: locateNamespaced,
    },
    recovery: {
        intents: labelIntents(refOf, (want, name) => qualifiedName({ ...refOf(want), name })),
        disposableUntilConfirmed: true,
    },

    async observe(client, want, attempt) {
        const ref = refTo(declaredOf(want, attempt));
        const object: Volume | undefined = await readObject(client, ref, attempt);

        if (!object) return undefined;
        const claim: Claim | undefined = await client.get({ ...ref, ...CLAIM }, attempt);
        const size = sizeIn(want.spec);
        const growth = await growthTo(client, size, object, claim);
        if (size <= sizeIn(object.spec) || (growth && isRequested(growth))) attempt.memo.size = size;
        return { object, claim, growth, filling: await readFilling(client, object, attempt) };
    },
    judge(want, seen, view) {
        const live = seen?.object;
        const isNewToUs = live && !view.memo.outline && (view.resumed || markOn(live) !== view.address);
        const mismatch = isNewToUs && mismatchOf(want, live);
        // One that never held data, and never will as it is, is made anew.
        const wasBegun = live && view.resumed && markOn(live) === view.address;

        if (wasBegun && (mismatch || (live.status?.phase === "Failed" && !view.notes.written))) {
            return act("delete the unusable volume", (client) => client.delete(live), {
                harm: discards("delete a volume that was never confirmed", { isLeftover: true }),
            });
        }
        if (mismatch) return failed(`it exists with another ${mismatch}, which cannot be changed. Declare it as it is`);

        return (
            judgeApplied(applicationOf(want, live, view), live, view) ??
            judgeContent(want, seen as DataVolume["seen"], view)
        );
    },
    async foresee(client, want, seen, outlook) {
        const live = seen?.object;
        const { warnings } = await rehearse(client, applicationOf(want, live, outlook), live, outlook);
        const growth = await foreseeGrowths(client, seen?.growth && [seen.growth]);
        return { effects: growth.effects, warnings: [...warnings, ...growth.warnings] };
    },
    drift(want, seen, view) {
        const { object } = seen;
        const declared = declaredOf(want, view);
        const now = liveForm(declared, object, view);
        // The spec cannot drift, but that of a volume to be adopted can differ.
        const differs = !view.before && (mustGrow(seen) || mismatchOf(want, object));
        return {
            ...(!isDeepStrictEqual(now, declared) && { metadata: asWritten(now, want.metadata).metadata }),
            ...(differs && { spec: asItIs({ ...declared, spec: want.spec }, object).spec }),
        };
    },
    describe: (_want, { object, claim }) => ({
        ...namespacedIdentityOf(object),
        phase: object.status?.phase ?? "",
        capacity: claim?.status?.capacity?.storage,
    }),

    removal: {
        async observe(client, want, attempt) {
            const ref = refTo(declaredOf(want, attempt));
            const object = await readObject(client, ref, attempt, { inAnyVersion: true });
            if (object) return { object };
            const claim = await client.get({ ...ref, ...CLAIM }, attempt);
            return claim && isOwnedBy(claim, attempt.before?.outputs.uid)
                ? { object: claim, leftover: true }
                : undefined;
        },
        judge: judgeDeletion,
    },

    sdk: {
        isStoodOn: true,
        outputs: { name: "in id", namespace: "in id", uid: "plain", phase: "plain", capacity: "plain" },
        references: {
            "metadata.namespace": toKind("Namespace", () => "object"),
            "spec.source.pvc.name": toKind("DataVolume", () => "name"),
            "spec.source.*.secretRef": toKind("Secret"),
            "spec.source.*.certConfigMap": toKind("ConfigMap"),
        },
        sample(want) {
            const storage = quantityIn(want.spec) ?? "10Gi";
            const phase = valuesAt(want, "spec.source.upload").length > 0 && !want.upload ? "UploadReady" : "Succeeded";
            const declared = declaredOf(want);
            return {
                object: sampleOf(declared, { phase }),
                claim: sampleOf({ ...declared, ...CLAIM }, { capacity: { storage: String(storage) } }),
            };
        },
    },
};

function judgeContent(
    want: Want,
    { object, claim, growth, filling = { volume: object } }: DataVolume["seen"],
    view: View<DataVolume>,
): Verdict<DataVolume> {
    const { upload } = want;
    const phase = object.status?.phase ?? "";
    const grace = parseDuration(want.failAfter);
    const fault = volumeFault(object);
    if (phase === "Failed") return failed(`CDI has given up: ${fault}. Fix the source, or correct the spec`);
    const forSource = judgeSource(filling, grace);
    // A clone that waits for its own consumer holds nothing up.
    if (forSource && (forSource.kind === "act" || !AWAITING_CONSUMER.includes(phase))) return forSource;
    if (fault) return failed(`it cannot be filled: ${fault}`, { grace });
    if (phase === "UploadReady" && upload && !view.done.has(UPLOAD)) {
        const { uploadImage } = require("./upload") as typeof UploadModule;
        return act(UPLOAD, (client, attempt) =>
            uploadImage(client, object, upload, attempt, (image) => (attempt.memo.image = image)),
        );
    }
    const isAtRest =
        phase === "Succeeded" || (!upload && [...AWAITING_CONSUMER, "UploadReady", "Paused"].includes(phase));
    if (!isAtRest) return pending(fillingProgress(filling));
    if (!claim) return pending("its claim is missing");
    return growth ? judgeExpansion(growth, grace) : settled();
}
