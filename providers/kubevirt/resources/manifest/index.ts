import { isDeepStrictEqual } from "node:util";
import type { Attempt, View } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import type { Verdict } from "../../../core/verdict";
import { ConfirmedError, redact } from "../../../util/errors";
import { MINUTE } from "../../../util/time";
import { isBag, stringsIn, valuesAt, type Bag } from "../../../util/values";
import type { Client } from "../../client/client";
import { judgeApplied, liveForm, type Application } from "../../objects/apply";
import { judgeExpectations, sampleStatus } from "../../objects/expectations";
import { hiddenChanges } from "../../objects/hidden-changes";
import { crdKey, toKind } from "../../objects/inputs";
import {
    asWritten,
    byUid,
    identityOf,
    judgeDeletion,
    namingAt,
    readObject,
    sampleOf,
    toApply,
} from "../../objects/managed";
import { labelIntents } from "../../objects/marks";
import {
    CRD,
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
} from "../../objects/object";
import { rehearse } from "../../objects/rehearsal";
import { system } from "../../system";
import { halting, possibleHalting } from "../../workloads/guest";
import { recordOrigins } from "../../workloads/own-volumes";
import { claimsWithin, harmOfRenaming, harmToClaims, holdsOthers } from "./along";
import { holdsData, inputs, type Manifest } from "./inputs";
import { judgeReadiness, knowsReadinessOf } from "./readiness";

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

function standsOn(args: Bag): "object" | undefined {
    const [apiVersion, kind] = ["apiVersion", "kind"].map((key) => valuesAt(args, `manifest.${key}`)[0]);
    return typeof apiVersion === "string" && typeof kind === "string" && holdsData(args.manifest as Kind)
        ? "object"
        : undefined;
}

function applicationOf({ manifest, onConflict }: Want, live: Live | undefined, view: View<Manifest>): Application {
    const declared = inItsScope(toApply(manifest, view), live);
    const isVm = isKind(declared, VIRTUAL_MACHINE);
    return {
        declared,
        previous: view.before && inItsScope(toApply(view.before.inputs.manifest), live),
        onConflict,
        harm: isVm ? halting(declared.spec, live, ["manifest.spec"]) : undefined,
        onApplied({ memo, before }: Attempt<Manifest>) {
            if (isVm) recordOrigins(memo, declared.spec, !!live);
            // Those that one program first declares together are of one age.
            if (holdsData(declared) && !before) memo.madeAt = view.runStartedAt;
        },
    };
}

function judgeStatus({ manifest, waitFor, failOn }: Want, live: Live): Verdict<Manifest> {
    if (waitFor !== "ready")
        return judgeExpectations(live, waitFor ?? (isKind(manifest, CRD) ? ESTABLISHED : undefined), failOn);
    const verdict = judgeExpectations(live, undefined, failOn);
    return verdict.kind === "settled" ? judgeReadiness(live) : verdict;
}

export const manifest: Definition<Manifest> = {
    token: "kubevirt:Manifest",
    noun: "object",
    system,
    inputs,
    rules: [
        ({ manifest, waitFor }) =>
            waitFor === "ready" && !knowsReadinessOf(manifest)
                ? {
                      property: "waitFor",
                      reason: `"ready" is not known for ${manifest.kind}. Give its conditions or fields`,
                  }
                : undefined,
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
    judge(want, seen, view) {
        const live = seen?.object;
        return judgeApplied(applicationOf(want, live, view), live, view) ?? judgeStatus(want, live as Live);
    },
    async foresee(client, want, seen, outlook) {
        const live = seen?.object;
        const halts = () => possibleHalting(outlook, manifest.token, "manifest.spec", live);
        if (outlook.adoptsBlindly) return { possible: isKind(want.manifest, VIRTUAL_MACHINE) ? halts() : [] };
        const application = applicationOf(want, live, outlook);
        const { warnings } = await rehearse(client, application, live, outlook);
        return {
            warnings: warnings.map((warning) => redact(warning, secretData(application.declared, live))),
            possible: live && isKind(live, VIRTUAL_MACHINE) ? halts() : [],
            changes: hiddenChanges(inputs, want, outlook),
        };
    },
    drift({ manifest }, { object }, view) {
        const declared = inItsScope(toApply(manifest, view), object);
        const now = liveForm(declared, object, view);
        return isDeepStrictEqual(now, declared) ? {} : { manifest: asWritten(now, manifest.metadata) };
    },
    describe: (_want, { object }) => ({ ...identityOf(object), status: isBag(object.status) ? object.status : {} }),

    removal: {
        async observe(client, want, attempt) {
            const seen = await observe(client, want, attempt, { inAnyVersion: true });
            return seen && { ...seen, claims: await claimsWithin(client, seen.object) };
        },
        judge: (want, seen, view) =>
            judgeDeletion(want, seen, view, harmToClaims(seen.claims) ?? harmOfRenaming(want, view)),
        takesAlong: ({ manifest }) => holdsOthers(manifest),
        readsName: ({ manifest }, logicalName, { madeAt }) =>
            madeAt !== undefined && logicalName.includes(`/${manifest.kind}/`),
    },

    sdk: {
        isStoodOn: true,
        outputs: { name: "in id", namespace: "in id", uid: "plain", status: "plain" },
        references: {
            "manifest.metadata.namespace": toKind("Namespace", standsOn),
            "manifest.kind": {
                to: ["kubevirt:Manifest"],
                standsOn,
                as(kind, args) {
                    const [apiVersion] = valuesAt(args, "manifest.apiVersion");
                    return crdKey(typeof apiVersion === "string" && groupOf(apiVersion), kind) ?? "";
                },
            },
        },
        sample: ({ manifest, waitFor }) => ({
            object: sampleOf(
                toApply(manifest),
                sampleStatus(waitFor === "ready" ? {} : waitFor),
                !COMMON_CLUSTER_KINDS.test(manifest.kind),
            ),
        }),
    },
};

async function observe(client: Client, want: Want, attempt: Attempt<Manifest>, options?: { inAnyVersion: boolean }) {
    const declared = toApply(want.manifest, attempt);
    const object = await readObject(client, refTo(declared), attempt, options);
    for (const secret of secretData(declared, object)) attempt.conceal(secret);
    return object && { object };
}

/** A Secret's data in both forms, since a server may quote either. */
function secretData(declared: Declared, live: Live | undefined): string[] {
    const textsAt = (key: string) => (isKind(declared, SECRET) ? stringsIn([declared[key], live?.[key]]) : []);
    return [
        ...textsAt("stringData").flatMap((text) => [text, Buffer.from(text).toString("base64")]),
        ...textsAt("data").flatMap((base64) => [base64, Buffer.from(base64, "base64").toString()]),
    ];
}
