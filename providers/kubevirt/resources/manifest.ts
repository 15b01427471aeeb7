import { isDeepStrictEqual } from "node:util";
import type { Attempt } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { field, type Comparison, type Stored } from "../../core/fields";
import { ConfirmedError } from "../../util/errors";
import { MINUTE } from "../../util/time";
import { isBag, stringsIn, valuesAt, type Bag } from "../../util/values";
import * as z from "../../util/zod";
import type { Client } from "../client/client";
import { judgeApplied, liveForm } from "../objects/apply";
import { expectations, judgeExpectations, sampleStatus } from "../objects/expectations";
import { common, crdKey, identifying, metadata, moveEffect, toKind } from "../objects/inputs";
import {
    asWritten,
    byUid,
    identityOf,
    judgeDeletion,
    namingAt,
    readObject,
    sampleOf,
    toApply,
    type ObjectShape,
} from "../objects/managed";
import { labelIntents } from "../objects/marks";
import {
    CLAIM,
    CRD,
    DATA_VOLUME,
    groupOf,
    isKind,
    omit,
    parseQualifiedName,
    qualifiedName,
    refTo,
    SECRET,
    VIRTUAL_MACHINE,
    type Declared,
    type Kind,
    type Live,
    type Ref,
} from "../objects/object";
import { system } from "../system";
import { editsTemplate, recordOrigins, type Origins } from "../workloads/own-volumes";

type Compare = Comparison<{ name: string; manifest: Declared }, Stored<ObjectShape["outputs"], { volumes: Origins }>>;

function holdsData(object: Kind): boolean {
    if (isKind(object, CLAIM) || isKind(object, DATA_VOLUME)) return true;
    return isKind(object, VIRTUAL_MACHINE) && valuesAt(object, "spec.dataVolumeTemplates.*").length > 0;
}

const compare = {
    apiVersion: ({ manifest }, after) => {
        const [was, is] = [manifest.apiVersion, after.manifest.apiVersion];
        if (groupOf(was) === groupOf(is)) return was === is ? "none" : "update";
        return holdsData(manifest) ? "discard" : "replace";
    },
    kind: ({ manifest }, after) => moveEffect(manifest.kind, after.manifest.kind, holdsData(manifest)),
    name: ({ name, manifest }, after) => moveEffect(name, after.manifest.metadata?.name, holdsData(manifest)),
    namespace: ({ manifest }, after, { outputs }) =>
        outputs.uid && !outputs.namespace
            ? "none"
            : moveEffect(outputs.namespace, after.manifest.metadata?.namespace, holdsData(manifest)),
    templates: (_before, after, { memo }) =>
        memo.volumes && editsTemplate(memo.volumes, after.manifest.spec) ? "discard" : "none",
} satisfies Record<string, Compare>;

export const inputs = z.strictObject({
    manifest: z.looseObject({
        apiVersion: identifying(
            z.string().regex(/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/, 'must be like "v1" or "apps/v1"'),
            compare.apiVersion,
        ),
        kind: identifying(z.string().regex(/^[A-Za-z][\w-]*$/, 'must be a word like "ConfigMap"'), compare.kind),
        metadata: metadata(compare).optional(),
        spec: field(z.unknown(), { part: "dataVolumeTemplates", compare: compare.templates }).optional(),
    }),
    waitFor: expectations.optional(),
    failOn: expectations.optional(),
    ...common,
});

interface Manifest extends ObjectShape {
    want: Named<typeof inputs>;
    outputs: ObjectShape["outputs"] & { status: Bag };
    memo: ObjectShape["memo"] & { volumes: Origins };
}

type Want = Manifest["want"];

/** For mocks, which cannot ask. */
const COMMON_CLUSTER_KINDS =
    /^(Namespace|Node|PersistentVolume|CustomResourceDefinition|Cluster.+|.+Class|.+WebhookConfiguration)$/;
const ESTABLISHED = { conditions: { Established: "True" } } as const;

const idOf = (ref: Ref) => `${ref.apiVersion}:${ref.kind}:${qualifiedName(ref)}`;
const refOf = (want: Want) => refTo(toApply(want.manifest));

/** The server drops the namespace of a kind that has none. */
function inItsScope(declared: Declared, live: Live | undefined): Declared {
    return live
        ? {
              ...declared,
              metadata: {
                  ...omit(declared.metadata, "namespace"),
                  ...(live.metadata.namespace && { namespace: live.metadata.namespace }),
              },
          }
        : declared;
}

export const manifest: Definition<Manifest> = {
    token: "kubevirt:Manifest",
    noun: "object",
    system,
    inputs,
    rules: [
        ({ manifest }) => {
            if (!isKind(manifest, SECRET) || !isBag(manifest.stringData)) return undefined;
            const [key] =
                Object.entries(manifest.stringData).find(([, value]) => typeof (value ?? "") !== "string") ?? [];
            return key
                ? { property: `manifest.stringData.${key}`, reason: "must be text. In YAML, put it in quotes" }
                : undefined;
        },
    ],

    timeouts: { create: 10 * MINUTE, update: 10 * MINUTE },
    identity: {
        ...byUid,
        naming: namingAt("manifest.metadata.name"),
        key: (want) => idOf(refOf(want)),
        id: (_want, { object }) => idOf(refTo(object)),
        locate(id) {
            const [, apiVersion, kind, name] = /^([^:]+):([^:]+):(.+)$/.exec(id) ?? [];
            if (!apiVersion || !kind || !name)
                throw new ConfirmedError(`"${id}" is not an id like "apps/v1:Deployment:namespace/name"`);
            const metadata = parseQualifiedName(name);
            return { ...metadata, manifest: { apiVersion, kind, metadata } };
        },
    },
    recovery: { intents: labelIntents(refOf, (want, name) => idOf({ ...refOf(want), name })) },

    observe,
    judge({ manifest, onConflict, waitFor, failOn }, seen, view) {
        const declared = inItsScope(toApply(manifest, view), seen?.object);
        const previous = view.before && inItsScope(toApply(view.before.inputs.manifest), seen?.object);
        const onApplied = ({ memo }: Attempt<Manifest>) =>
            isKind(declared, VIRTUAL_MACHINE) && recordOrigins(memo, declared.spec, !!seen);
        const applying = judgeApplied({ declared, previous, onConflict, onApplied }, seen?.object, view);
        if (applying) return applying;
        return judgeExpectations(
            seen?.object as Live,
            waitFor ?? (isKind(declared, CRD) ? ESTABLISHED : undefined),
            failOn,
        );
    },
    drift({ manifest }, { object }, view) {
        const declared = inItsScope(toApply(manifest, view), object);
        const now = liveForm(declared, object, view);
        return isDeepStrictEqual(now, declared) ? {} : { manifest: asWritten(now, manifest.metadata) };
    },
    describe: (_want, { object }) => ({ ...identityOf(object), status: isBag(object.status) ? object.status : {} }),

    removal: {
        observe: (client, want, attempt) => observe(client, want, attempt, { inAnyVersion: true }),
        judge: judgeDeletion,
    },

    sdk: {
        outputs: { name: "in id", namespace: "in id", uid: "plain", status: "plain" },
        references: {
            "manifest.metadata.namespace": toKind("Namespace"),
            "manifest.kind": {
                to: ["kubevirt:Manifest"],
                as(kind, args) {
                    const [apiVersion] = valuesAt(args, "manifest.apiVersion");
                    return crdKey(typeof apiVersion === "string" && groupOf(apiVersion), kind) ?? "";
                },
            },
        },
        sample: ({ manifest, waitFor }) => ({
            object: sampleOf(toApply(manifest), sampleStatus(waitFor), !COMMON_CLUSTER_KINDS.test(manifest.kind)),
        }),
    },
};

async function observe(client: Client, want: Want, attempt: Attempt<Manifest>, options?: { inAnyVersion: boolean }) {
    const declared = toApply(want.manifest, attempt);
    const object = await readObject(client, refTo(declared), attempt, options);
    if (isKind(declared, SECRET)) concealData([declared, object], (secret) => attempt.conceal(secret));
    return object && { object };
}

/** In both forms, since a server may quote either. */
function concealData(secrets: (Declared | undefined)[], conceal: (secret: string) => void): void {
    for (const text of stringsIn(valuesAt(secrets, "*.stringData")))
        [text, Buffer.from(text).toString("base64")].forEach(conceal);
    for (const base64 of stringsIn(valuesAt(secrets, "*.data")))
        [base64, Buffer.from(base64, "base64").toString()].forEach(conceal);
}
