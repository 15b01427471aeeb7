import { isDeepStrictEqual } from "node:util";
import type { Attempt, View } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import { failed, settled, warning, type Verdict } from "../../../core/verdict";
import { stableAddress } from "../../../util/stable";
import { MINUTE, parseDuration } from "../../../util/time";
import { valuesAt } from "../../../util/values";
import { judgeApplied, liveForm, type Application } from "../../objects/apply";
import { hiddenChanges } from "../../objects/hidden-changes";
import { toKind } from "../../objects/inputs";
import {
    asWritten,
    byUid,
    judgeDeletion,
    locateNamespaced,
    namespacedIdentityOf,
    namingAt,
    readObject,
    sampleOf,
} from "../../objects/managed";
import { labelIntents, markOn } from "../../objects/marks";
import { INSTANCE, qualifiedName, refTo, type Declared, type Live } from "../../objects/object";
import { rehearse, willApply } from "../../objects/rehearsal";
import { system } from "../../system";
import { foreseeGrowths, judgeExpansion } from "../../workloads/expansion";
import {
    describeGuest,
    halting,
    interfaceNames,
    possibleHalting,
    runStrategyOf,
    type Guest,
} from "../../workloads/guest";
import { findLeftover, recordOrigins, templateMismatch, type Outgrown } from "../../workloads/own-volumes";
import { foreseeGuest } from "./forecast";
import { declaredOf, inputs, ownVolumes, stamped, type VirtualMachine } from "./inputs";
import { observe, observeToChange } from "./observe";
import { RESTARTING } from "./restart";
import { awaitedInterface, judgeGuest } from "./run-strategy";

export { readGuest } from "./observe";

type Want = VirtualMachine["want"];

const VOLUME = "spec.template.spec.volumes.*";

const refOf = (want: Want) => refTo(declaredOf(want));

function applicationOf(want: Want, live: Live | undefined, view: View<VirtualMachine>): Application {
    return {
        declared: stamped(declaredOf(want, view), want),
        previous: view.before && stamped(declaredOf(view.before.inputs), view.before.inputs),
        onConflict: want.onConflict,
        harm: halting(want.spec, live, ["spec.runStrategy", "spec.running"]),
        onApplied: (attempt: Attempt<VirtualMachine>) =>
            recordOrigins(attempt.memo, want.spec, !!live, view.before?.inputs.spec),
    };
}

function judgeOutgrown(
    { failAfter }: Want,
    { growths, obstacle }: Outgrown = { growths: [] },
): Verdict<VirtualMachine> {
    if (obstacle) return failed(obstacle);
    const verdicts = growths.map((growth) =>
        judgeExpansion(growth, parseDuration(failAfter), `the claim "${growth.claim.metadata.name}"`),
    );
    const warnings = verdicts.flatMap((verdict) => verdict.warnings ?? []);
    return verdicts.find(({ kind }) => kind !== "settled") ?? { ...settled(), warnings };
}

/** For mocks. */
export function sampleGuest(declared: Declared): Guest {
    if (!["Always", "RerunOnFailure", "Once"].includes(runStrategyOf(declared.spec)))
        return { object: sampleOf(declared, {}) };
    const names = interfaceNames(declared.spec);
    const interfaces = (names.length > 0 ? names : ["default"]).map((name) => ({
        name,
        ipAddress: stableAddress(`${declared.metadata.name} ${name}`),
    }));
    const conditions = [{ type: "Ready", status: "True" }];
    return {
        object: sampleOf(declared, { ready: true, printableStatus: "Running" }),
        instance: sampleOf({ ...declared, ...INSTANCE }, { conditions, interfaces, nodeName: "node-1" }),
    };
}

export const virtualMachine: Definition<VirtualMachine> = {
    token: "kubevirt:VirtualMachine",
    noun: "virtual machine",
    system,
    inputs,
    rules: [
        ({ spec }) =>
            (spec.runStrategy === undefined) === (spec.running === undefined)
                ? { property: "spec.runStrategy", reason: "is required, or else the older running, but not both" }
                : undefined,
        (want) => {
            const [name, names] = [awaitedInterface(want), () => interfaceNames(want.spec)];
            if (name === undefined || (names().length > 0 ? names() : ["default"]).includes(name)) return undefined;
            return { property: "waitForAddress", reason: `the VM has no interface "${name}"` };
        },
    ],

    timeouts: { create: 30 * MINUTE, update: 30 * MINUTE, delete: 10 * MINUTE },
    identity: {
        ...byUid,
        naming: namingAt("metadata.name"),
        // Two guests cannot share their disks or MAC addresses.
        exclusive: true,
        key: (want) => qualifiedName(refOf(want)),
        id: (_want, { object }) => qualifiedName(object.metadata),
        locate: locateNamespaced,
    },
    recovery: { intents: labelIntents(refOf, (want, name) => qualifiedName({ ...refOf(want), name })) },

    observe: observeToChange,
    observeFor: { get: observe, refresh: observe },
    judge(want, seen, view) {
        const { memo } = view;
        const live = seen?.object;
        const isNewToUs = live && !memo.outline && (view.resumed || markOn(live) !== view.address);
        const mismatch = isNewToUs && templateMismatch(want.spec, live);
        if (mismatch)
            return failed(`it exists with another ${mismatch}, and KubeVirt ignores edits there. Declare it as it is`);
        const verdict =
            judgeApplied(applicationOf(want, live, view), live, view) ?? judgeOutgrown(want, seen?.outgrown);
        if (verdict.kind !== "settled") return verdict;
        return warning(verdict.warnings?.join(". "), judgeGuest(want, seen as Guest, view));
    },
    async foresee(client, want, seen, outlook) {
        const live = seen?.object;
        const halts = possibleHalting(outlook, virtualMachine.token, "spec", live);
        if (outlook.adoptsBlindly) {
            const mayRestart = outlook.unknown.includes("restart") || want.restart === "auto";
            return { possible: halts.length === 0 && mayRestart ? [RESTARTING] : halts };
        }
        const { stored, warnings } = await rehearse(client, applicationOf(want, live, outlook), live, outlook);
        const growth = await foreseeGrowths(client, seen?.outgrown?.growths);
        const guest = seen && foreseeGuest(want, seen, willApply(live, outlook) ? stored : live, outlook);
        return {
            ...guest,
            effects: [...growth.effects, ...(guest?.effects ?? [])],
            possible: [...(guest?.possible ?? []), ...halts],
            warnings: [...warnings, ...growth.warnings],
            changes: hiddenChanges(inputs, want, outlook),
        };
    },
    drift(want, { object }, view) {
        const declared = declaredOf(want, view);
        const now = liveForm(declared, object, view);
        return {
            ...(!isDeepStrictEqual(now.metadata, declared.metadata) && {
                metadata: asWritten(now, want.metadata).metadata,
            }),
            ...(!isDeepStrictEqual(now.spec, declared.spec) && { spec: now.spec }),
        };
    },
    describe: (want, seen, { before }) => ({
        ...namespacedIdentityOf(seen.object),
        ...describeGuest(seen, awaitedInterface(want), before?.inputs.spec),
    }),

    removal: {
        async observe(client, want, attempt) {
            const ref = refTo(declaredOf(want, attempt));
            const object = await readObject(client, ref, attempt, { inAnyVersion: true });
            if (object) return { object };
            const leftover = await findLeftover(
                client,
                ref,
                attempt.before?.outputs.uid,
                ownVolumes(want, attempt),
                attempt,
            );
            return leftover && { object: leftover, leftover: true };
        },
        judge: judgeDeletion,
    },

    sdk: {
        outputs: {
            name: "in id",
            namespace: "in id",
            uid: "plain",
            ready: "plain",
            printableStatus: "plain",
            address: "plain",
            addresses: "plain",
            node: "plain",
            restartRequired: "plain",
        },
        references: {
            [`${VOLUME}.dataVolume.name`]: toKind("DataVolume"),
            [`${VOLUME}.persistentVolumeClaim.claimName`]: toKind("DataVolume"),
            "spec.dataVolumeTemplates.*.spec.source.pvc.name": toKind("DataVolume", () => "name"),
            [`${VOLUME}.*.secretRef.name`]: toKind("Secret"),
            [`${VOLUME}.*.networkDataSecretRef.name`]: toKind("Secret"),
            [`${VOLUME}.secret.secretName`]: toKind("Secret"),
            [`${VOLUME}.configMap.name`]: toKind("ConfigMap"),
            "spec.template.spec.accessCredentials.*.*.source.secret.secretName": toKind("Secret"),
            "spec.template.spec.networks.*.multus.networkName": toKind("NetworkAttachmentDefinition"),
            "metadata.namespace": toKind("Namespace", ({ spec }) =>
                valuesAt(spec, "dataVolumeTemplates.*").length > 0 ? "object" : undefined,
            ),
        },
        sample: (want) => sampleGuest(declaredOf(want)),
    },
};
