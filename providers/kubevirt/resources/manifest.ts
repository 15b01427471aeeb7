import { isDeepStrictEqual } from "node:util";
import type { Definition, Named } from "../../core/definition";
import { ConfirmedError } from "../../util/errors";
import { MINUTE } from "../../util/time";
import { isBag, stringsIn, valuesAt, type Bag } from "../../util/values";
import * as z from "../../util/zod";
import { judgeApplied, liveForm } from "../objects/apply";
import { expectations, judgeExpectations, sampleStatus } from "../objects/expectations";
import { common, identifying, knownAs, metadata, moveEffect, toKind } from "../objects/inputs";
import { asWritten, identityOf, managed, namingAt, readObject, sampleOf, toApply, type ObjectShape } from "../objects/managed";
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
    type Live,
    type Ref,
} from "../objects/object";
import { editsTemplate, recordOrigins, type Origins } from "../workloads/own-volumes";

export const inputs = z.strictObject({
    manifest: z.looseObject({
        apiVersion: identifying(
            z.string().regex(/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/, 'must be like "v1" or "apps/v1"'),
        ),
        kind: identifying(z.string().regex(/^[A-Za-z][\w-]*$/, 'must be a word like "ConfigMap"')),
        metadata: metadata.optional(),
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

function holdsData({ manifest }: Want): boolean {
    if (isKind(manifest, CLAIM) || isKind(manifest, DATA_VOLUME)) return true;
    return isKind(manifest, VIRTUAL_MACHINE) && valuesAt(manifest, "spec.dataVolumeTemplates.*").length > 0;
}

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

/** A CRD is known by the kind that it defines, since the objects of that kind do not spell its name. */
function crdKey(group: unknown, kind: unknown): string | undefined {
    return typeof group === "string" && typeof kind === "string" ? `${CRD.kind}/${kind}.${group}` : undefined;
}

export const manifest: Definition<Manifest> = {
    ...managed,
    token: "kubevirt:Manifest",
    noun: "object",
    inputs,
    outputs: { name: "plain", namespace: "plain", uid: "plain", status: "plain" },
    naming: namingAt("manifest.metadata.name"),
    timeouts: { create: 10 * MINUTE, update: 10 * MINUTE },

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

    changes: {
        "manifest.apiVersion": (before, after) => {
            const [was, is] = [before.manifest.apiVersion, after.manifest.apiVersion];
            if (groupOf(was) === groupOf(is)) return was === is ? "none" : "update";
            return holdsData(before) ? "discard" : "replace";
        },
        "manifest.spec.dataVolumeTemplates": (_before, after, { memo }) =>
            memo.volumes && editsTemplate(memo.volumes, after.manifest.spec) ? "discard" : "none",
        "manifest.kind": (before, after) => moveEffect(before.manifest.kind, after.manifest.kind, holdsData(before)),
        "manifest.metadata.name": (before, after) =>
            moveEffect(before.name, after.manifest.metadata?.name, holdsData(before)),
        "manifest.metadata.namespace": (before, after, { outputs }) =>
            outputs.uid && !outputs.namespace
                ? "none"
                : moveEffect(outputs.namespace, after.manifest.metadata?.namespace, holdsData(before)),
    },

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
    knownAs(args) {
        const at = (path: string) => valuesAt(args, `manifest.${path}`)[0];
        return at("kind") === CRD.kind
            ? crdKey(at("spec.group"), at("spec.names.kind"))
            : knownAs(at("kind"), at("metadata"));
    },

    key: (want) => idOf(refOf(want)),
    id: (_want, { object }) => idOf(refTo(object)),
    locate(id) {
        const [, apiVersion, kind, name] = /^([^:]+):([^:]+):(.+)$/.exec(id) ?? [];
        if (!apiVersion || !kind || !name)
            throw new ConfirmedError(`"${id}" is not an id like "apps/v1:Deployment:namespace/name"`);
        const metadata = parseQualifiedName(name);
        return { ...metadata, manifest: { apiVersion, kind, metadata } };
    },
    intents: labelIntents(refOf, (want, name) => idOf({ ...refOf(want), name })),

    async observe(client, want, attempt) {
        const declared = toApply(want.manifest, attempt);
        const object = await readObject(client, refTo(declared), attempt);
        if (isKind(declared, SECRET)) concealData([declared, object], (secret) => attempt.conceal(secret));
        return object && { object };
    },

    judge({ manifest, onConflict, waitFor, failOn }, seen, attempt) {
        const declared = inItsScope(toApply(manifest, attempt), seen?.object);
        const previous = attempt.before && inItsScope(toApply(attempt.before.inputs.manifest), seen?.object);
        const onApplied = () => isKind(declared, VIRTUAL_MACHINE) && recordOrigins(attempt.memo, declared.spec, !!seen);
        const applying = judgeApplied({ declared, previous, onConflict, onApplied }, seen?.object, attempt);
        if (applying) return applying;
        return judgeExpectations(
            seen?.object as Live,
            waitFor ?? (isKind(declared, CRD) ? ESTABLISHED : undefined),
            failOn,
        );
    },

    drift({ manifest }, { object }, attempt) {
        const declared = inItsScope(toApply(manifest, attempt), object);
        const now = liveForm(declared, object, attempt);
        return isDeepStrictEqual(now, declared) ? {} : { manifest: asWritten(now, manifest.metadata) };
    },

    describe: (_want, { object }) => ({ ...identityOf(object), status: isBag(object.status) ? object.status : {} }),

    sample: ({ manifest, waitFor }) => ({
        object: sampleOf(toApply(manifest), sampleStatus(waitFor), !COMMON_CLUSTER_KINDS.test(manifest.kind)),
    }),
};

/** In both forms, since a server may quote either. */
function concealData(secrets: (Declared | undefined)[], conceal: (secret: string) => void): void {
    for (const text of stringsIn(valuesAt(secrets, "*.stringData")))
        [text, Buffer.from(text).toString("base64")].forEach(conceal);
    for (const base64 of stringsIn(valuesAt(secrets, "*.data")))
        [base64, Buffer.from(base64, "base64").toString()].forEach(conceal);
}
