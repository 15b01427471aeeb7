/** A configured node gets another config. */
import { interrupts, type Harm } from "../../../core/harm";
import { act, type Act } from "../../../core/verdict";
import { codeOf, PassingError } from "../../../util/errors";
import { parseDuration } from "../../../util/time";
import type { ApplyMode, NodeApi } from "../../client/node-api";
import { Status } from "../../client/status";
import { requireSpareForReboot } from "../../cluster/etcd";
import { minorOf } from "../../config/versions";
import type { TalosClient } from "../../system";
import { digestOf, mayBeTooNew } from "./goal";
import { joiningOf } from "./health";
import type { MachineAttempt, MachineShape, Reading, Want } from "./shape";
import { ADDRESSES, expectReadyAgain, expectReboot, guardsQuorum, lockFor, passOn } from "./writes";

/** From this minor on, Talos never reboots for a config. */
const NO_REBOOT_MODE = 14;

export function harmOfApplying({ applyMode }: Want): Harm | undefined {
    if (applyMode !== "auto" && applyMode !== "reboot") return undefined;
    return interrupts("apply a config that may reboot it", { askedBy: ["config", "applyMode", ...ADDRESSES] });
}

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

async function apply(api: NodeApi, want: Want, seen: Reading, attempt: MachineAttempt): Promise<void> {
    const { config, tryTimeout } = want;
    const { memo, notes } = attempt;
    const mode = await modeOf(api, want);
    const joining = want.force ? undefined : joiningOf(seen);
    if ((joining || guardsQuorum(want, seen)) && (await wouldReboot(api, config, mode))) {
        if (joining) throw new PassingError(`${joining}, which a reboot now would interrupt`);
        await requireSpareForReboot(api);
    }
    const rebootsByHand = mode === "reboot" && minorOf(seen.version) >= NO_REBOOT_MODE;
    const tryFor = tryTimeout === undefined ? undefined : parseDuration(tryTimeout);
    expectReadyAgain(seen, attempt);
    const reply = await api.apply(config, rebootsByHand ? "staged" : mode, { tryFor });
    passOn(reply, attempt);
    if (rebootsByHand) await api.reboot();
    if (rebootsByHand || reply.reboots) expectReboot(seen, attempt);

    const isUnshown = mode === "staged" || mode === "try";
    memo.unshown = isUnshown ? { mode, digest: digestOf(want), bootId: seen.bootId } : undefined;
    notes.appliedAt = attempt.elapsed;
    // An upgrade that had to come first did not have this config's kernel arguments.
    delete notes.upgradedIn;
}

async function modeOf(api: NodeApi, { config, applyMode }: Want): Promise<ApplyMode> {
    if (applyMode !== "staged-if-needing-reboot") return applyMode;
    return (await api.needsReboot(config)) ? "staged" : "no-reboot";
}

async function wouldReboot(api: NodeApi, config: string, mode: ApplyMode): Promise<boolean> {
    return mode === "auto" ? api.needsReboot(config) : mode === "reboot";
}
