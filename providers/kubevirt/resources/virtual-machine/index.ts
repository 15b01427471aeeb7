import { isDeepStrictEqual } from "node:util";
import type { Attempt, Definition, Stored } from "../../../core/definition";
import { failed } from "../../../core/verdict";
import { stableAddress } from "../../../util/stable";
import { MINUTE } from "../../../util/time";
import { valuesAt } from "../../../util/values";
import type { Client } from "../../client/client";
import { ignoring } from "../../client/refusal";
import { judgeApplied, liveForm } from "../../objects/apply";
import { moveEffect, toKind } from "../../objects/inputs";
import {
    asWritten,
    identityOf,
    locateNamespaced,
    managed,
    namingAt,
    readObject,
    sampleOf,
    toApply,
} from "../../objects/managed";
import { labelIntents, markOn } from "../../objects/marks";
import { withPlainQuantities } from "../../objects/meaning";
import { DATA_VOLUME, INSTANCE, qualifiedName, refTo, VIRTUAL_MACHINE, type Declared } from "../../objects/object";
import { describeGuest, interfaceNames, runStrategyOf, type Guest, type Machine } from "../../workloads/guest";
import { editsTemplate, findLeftover, originsIn, recordOrigins, templateMismatch } from "../../workloads/own-volumes";
import { inputs, type VirtualMachine } from "./inputs";
import { awaitedInterface, judgeGuest } from "./run-strategy";

type Want = VirtualMachine["want"];

const AWAITING_VOLUMES = ["Provisioning", "WaitingForVolumeBinding", "DataVolumeError"];
const VOLUME = "spec.template.spec.volumes.*";

const declaredOf = ({ metadata, spec }: Want, attempt?: Attempt<VirtualMachine>): Declared =>
    toApply({ ...VIRTUAL_MACHINE, metadata, spec }, attempt);
const refOf = (want: Want) => refTo(declaredOf(want));

/** A volume stays with the VM even after its template is taken out. */
const ownVolumes = (want: Want, { memo }: Pick<Stored<VirtualMachine>, "memo">) =>
    Object.keys({ ...originsIn(want.spec), ...memo.volumes });

export async function readGuest(client: Client, object: Machine): Promise<Guest> {
    const ref = refTo(object);
    const isWaiting = AWAITING_VOLUMES.includes(object.status?.printableStatus ?? "");
    const names = isWaiting ? (valuesAt(object, `${VOLUME}.dataVolume.name`) as string[]) : [];
    const [instance, ...volumes] = await Promise.all([
        client.get({ ...ref, ...INSTANCE }),
        ...names.map((name) => client.get({ ...ref, ...DATA_VOLUME, name }).catch(ignoring(403))),
    ]);
    return { object, instance, volumes: volumes.filter((volume) => volume !== undefined) };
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
    ...managed,
    token: "kubevirt:VirtualMachine",
    noun: "virtual machine",
    inputs,
    outputs: {
        name: "plain",
        namespace: "plain",
        uid: "plain",
        ready: "plain",
        printableStatus: "plain",
        address: "plain",
        addresses: "plain",
        node: "plain",
        restartRequired: "plain",
    },
    naming: namingAt("metadata.name"),
    // Two guests cannot share their disks or MAC addresses.
    exclusive: true,
    timeouts: { create: 30 * MINUTE, update: 30 * MINUTE, delete: 10 * MINUTE },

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

    changes: {
        "metadata.name": (before, after, stored) =>
            moveEffect(before.name, after.metadata?.name, ownVolumes(before, stored).length > 0),
        "metadata.namespace": (before, after, stored) =>
            moveEffect(stored.outputs.namespace, after.metadata?.namespace, ownVolumes(before, stored).length > 0),
        spec: (before, after) =>
            isDeepStrictEqual(withPlainQuantities(before.spec), withPlainQuantities(after.spec)) ? "none" : "update",
        "spec.dataVolumeTemplates": (before, after, { memo }) =>
            editsTemplate(memo.volumes ?? originsIn(before.spec), after.spec) ? "discard" : "none",
    },

    references: {
        [`${VOLUME}.dataVolume.name`]: toKind("DataVolume"),
        [`${VOLUME}.persistentVolumeClaim.claimName`]: toKind("DataVolume"),
        "spec.dataVolumeTemplates.*.spec.source.pvc.name": toKind("DataVolume"),
        [`${VOLUME}.*.secretRef.name`]: toKind("Secret"),
        [`${VOLUME}.*.networkDataSecretRef.name`]: toKind("Secret"),
        [`${VOLUME}.secret.secretName`]: toKind("Secret"),
        [`${VOLUME}.configMap.name`]: toKind("ConfigMap"),
        "spec.template.spec.accessCredentials.*.*.source.secret.secretName": toKind("Secret"),
        "spec.template.spec.networks.*.multus.networkName": toKind("NetworkAttachmentDefinition"),
        "metadata.namespace": toKind("Namespace"),
    },

    key: (want) => qualifiedName(refOf(want)),
    id: (_want, { object }) => qualifiedName(object.metadata),
    locate: locateNamespaced,
    intents: labelIntents(refOf, (want, name) => qualifiedName({ ...refOf(want), name })),

    async observe(client, want, attempt) {
        const ref = refTo(declaredOf(want, attempt));
        const object = await readObject(client, ref, attempt);
        if (attempt.operation !== "delete") return object && readGuest(client, object);
        if (object) return { object };
        const leftover = await findLeftover(client, ref, attempt.before?.outputs.uid, ownVolumes(want, attempt));
        return leftover && { object: leftover, leftover: true };
    },

    judge(want, seen, attempt) {
        const { memo, before } = attempt;
        const live = seen?.object;
        const isNewToUs = live && !memo.outline && (attempt.resumed || markOn(live) !== attempt.address);
        const mismatch = isNewToUs && templateMismatch(want.spec, live);
        if (mismatch)
            return failed(`it exists with another ${mismatch}, and KubeVirt ignores edits there. Declare it as it is`);
        const application = {
            declared: declaredOf(want, attempt),
            previous: before && declaredOf(before.inputs),
            onConflict: want.onConflict,
            onApplied: () => recordOrigins(memo, want.spec, live !== undefined),
        };
        return judgeApplied(application, live, attempt) ?? judgeGuest(want, seen as Guest, attempt);
    },

    drift(want, { object }, attempt) {
        const declared = declaredOf(want, attempt);
        const now = liveForm(declared, object, attempt);
        return {
            ...(!isDeepStrictEqual(now.metadata, declared.metadata) && {
                metadata: asWritten(now, want.metadata).metadata,
            }),
            ...(!isDeepStrictEqual(now.spec, declared.spec) && { spec: now.spec }),
        };
    },

    describe: (want, seen) => ({ ...identityOf(seen.object), ...describeGuest(seen, awaitedInterface(want)) }),
    sample: (want) => sampleGuest(declaredOf(want)),
};
