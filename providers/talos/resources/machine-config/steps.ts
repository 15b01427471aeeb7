/** The writes that bring a node to its config and image. */
import { discards, interrupts, type Harm } from "../../../core/harm";
import { act, type Act } from "../../../core/verdict";
import { codeOf } from "../../../util/errors";
import { MINUTE, parseDuration, SECOND } from "../../../util/time";
import type { NodeApi } from "../../client/node-api";
import { Status } from "../../client/status";
import { requireSpareForReboot } from "../../cluster/etcd";
import { minorOf } from "../../config/versions";
import type { TalosClient } from "../../system";
import { controlPlaneLock, digestOf, factsOf, goalOf, mayBeTooNew } from "./goal";
import type { MachineAttempt, MachineShape, MachineView, Reading, Want } from "./shape";

const ADDRESSES = ["node", "maintenanceAddress"];

export const FIRST_APPLY = "give it its first config";

export const INSTALLING = discards("install Talos over what its disk holds", {
    askedBy: ["config", "secrets", ...ADDRESSES],
});

/** From this minor on, Talos never reboots for a config. */
const NO_REBOOT_MODE = 14;

export function firstApply(want: Want): Act<MachineShape> {
    const run = (client: TalosClient, attempt: MachineAttempt) =>
        client.visitInMaintenance(attempt.notes.inMaintenanceAt ?? want.node, want, async (api) => {
            const { memo } = attempt;
            // What is remembered was true of an earlier installation.
            for (const key of Object.keys(memo)) delete memo[key as keyof typeof memo];
            warn(await api.apply(want.config, "auto"), attempt);
        });
    return act(FIRST_APPLY, run, {
        harm: INSTALLING,
        slow: true,
        repeatAfter: 30 * SECOND,
        maxRuns: 2,
    });
}

export const lockFor = (want: Want, seen: Reading) => (seen.etcd ? controlPlaneLock(want) : undefined);

/** A member that is down already costs the quorum nothing more. */
const guardsQuorum = (want: Want, seen: Reading) => seen.etcd === "healthy" && !want.force;

export function applyConfig(want: Want, seen: Reading): Act<MachineShape> {
    const run = (client: TalosClient, attempt: MachineAttempt) =>
        client
            .visit(want, (api) => apply(api, want, seen, attempt))
            .catch((error: unknown) => {
                if (codeOf(error) !== Status.INVALID_ARGUMENT || !mayBeTooNew(want, seen)) throw error;
                attempt.notes.refusedByOldVersion = true;
            });
    return act(`apply the config to Talos ${seen.version}`, run, {
        harm: harmOfApplying(want),
        lock: lockFor(want, seen),
    });
}

export function harmOfApplying({ applyMode }: Want): Harm | undefined {
    if (applyMode !== "auto" && applyMode !== "reboot") return undefined;
    return interrupts("apply a config that may reboot it", { askedBy: ["config", "applyMode", ...ADDRESSES] });
}

async function apply(api: NodeApi, want: Want, seen: Reading, attempt: MachineAttempt): Promise<void> {
    const { config, applyMode, tryTimeout } = want;
    const { memo, notes } = attempt;
    if (guardsQuorum(want, seen) && (await wouldReboot(api, want))) await requireSpareForReboot(api);
    const rebootsByHand = applyMode === "reboot" && minorOf(seen.version) >= NO_REBOOT_MODE;
    const tryFor = tryTimeout === undefined ? undefined : parseDuration(tryTimeout);
    const reply = await api.apply(config, rebootsByHand ? "staged" : applyMode, { tryFor });
    warn(reply, attempt);
    if (rebootsByHand) await api.reboot();
    if (rebootsByHand || reply.reboots) notes.endingBoot = seen.bootId;

    const isLasting = applyMode !== "staged" && applyMode !== "try";
    memo.unshown = isLasting ? undefined : { mode: applyMode, digest: digestOf(want), bootId: seen.bootId };
    const { apiServerVersion } = goalOf(want);
    const changesKubernetes = apiServerVersion !== factsOf(seen, want).apiServerVersion;
    if (isLasting && seen.etcd === "healthy" && changesKubernetes) memo.awaitedKubernetes = apiServerVersion;
    if (isLasting && goalOf(want).kubernetesVersion !== factsOf(seen, want).kubernetesVersion)
        notes.restartsKubelet = true;
}

async function wouldReboot(api: NodeApi, { config, applyMode }: Want): Promise<boolean> {
    return applyMode === "auto" ? api.needsReboot(config) : applyMode === "reboot";
}

export function harmOfUpgrading(want: Want, seen: Reading, { before }: MachineView): Harm {
    const { version = seen.version, schematic, installer } = goalOf(want);
    // Where state has the declared image already, the node left it behind Pulumi's back, and a config's diff says nothing.
    const wasThere =
        before?.outputs.version === version &&
        (schematic ? before.outputs.schematic === schematic : goalOf(before.inputs).installer === installer);
    const how = version === seen.version ? `to another image of ${version}` : `from ${seen.version} to ${version}`;
    return interrupts(`upgrade it ${how}, with a reboot`, {
        askedBy: ["talosVersion", "upgrade", "allowDowngrade", ...ADDRESSES, ...(wasThere ? [] : ["config"])],
    });
}

export function upgrade(want: Want, seen: Reading, harm: Harm): Act<MachineShape> {
    const { installer = "", schematic } = goalOf(want);
    const run = (client: TalosClient, { memo, notes }: MachineAttempt) =>
        client.visit(want, async (api) => {
            if (guardsQuorum(want, seen)) await requireSpareForReboot(api);
            // Noted first, so that a rollback is known for one even if the reply is lost.
            notes.upgradedIn = seen.bootId;
            // Talos's own check of etcd can never pass on a control plane that has none yet.
            await api.upgrade(installer, want.force || seen.etcd === "none");
            notes.endingBoot = seen.bootId;
            if (!schematic) memo.customInstaller = installer;
        });
    return act(`upgrade it to ${installer}`, run, { harm, lock: lockFor(want, seen), repeatAfter: MINUTE });
}

function warn({ warnings }: { warnings: string[] }, attempt: MachineAttempt): void {
    for (const warning of warnings) attempt.warn(warning);
}
