import type { Definition } from "../../../core/definition";
import { ConfirmedError } from "../../../util/errors";
import { stableHex, stableUuid } from "../../../util/stable";
import { MINUTE, SECOND } from "../../../util/time";
import { failed, pending, settled, type Verdict } from "../../../core/verdict";
import { isSameConfig } from "../../config/inspect";
import { EMPTY_SCHEMATIC } from "../../image/schematic";
import { configMustWait, configObstacle, factsOf, goalOf, hasConfig, imageGap, upgradeObstacle } from "./goal";
import { awaitedOf, isUp } from "./health";
import { observe } from "./observe";
import { judgeRemoval } from "./removal";
import { machineConfigInputs, type MachineAttempt, type MachineShape, type Reading, type Want } from "./shape";
import { applyConfig, firstApply, upgrade } from "./steps";
import { ruleOf } from "../../../core/rule";
import { talos, type TalosClient } from "../../system";
import { kubernetesConflict } from "../../config/versions";

/** One reading is several calls, and a change in between can make it contradict itself. */
const SECOND_LOOK = { grace: 200 };
/** The kubelet stays healthy for a moment after it is told to restart. */
const KUBELET_RESTART = 2 * SECOND;

export const machineConfig: Definition<MachineShape> = {
    token: "talos:MachineConfig",
    noun: "node",
    system: talos,
    inputs: machineConfigInputs,
    rules: [ruleOf("config", checkVersions), ruleOf("secrets", checkAuthority)],
    changes: { config: (before, after) => (isSameConfig(before.config, after.config) ? "none" : "update") },
    outputs: { version: "plain", schematic: "plain", kubernetesVersion: "plain", rebootRequired: "plain" },
    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE, delete: 15 * MINUTE },

    key: ({ node }) => node,
    locate: (node) => ({ node }),
    uid: ({ identity }) => identity,
    // Only a node that holds our secrets can be read at all.
    ownership: () => "ours",
    leftOnDelete: ({ onDelete }) => onDelete === "leave",

    observe,
    judge,
    judgeRemoval,

    drift(want, seen, attempt) {
        if (hasConfig(want, seen, attempt)) return {};
        const live = [seen.active, seen.saved ?? seen.active].find((text) => !isSameConfig(text, want.config));
        // Text that cannot be read cannot stand for the input. The verdict still asks for the repair.
        return live !== undefined && factsOf({ ...seen, active: live }, want).authority ? { config: live } : {};
    },

    describe: (want, seen, { operation }) => ({
        version: seen.version,
        schematic: seen.schematic ?? EMPTY_SCHEMATIC,
        kubernetesVersion: factsOf(seen, want).kubernetesVersion ?? "",
        rebootRequired: operation !== "get" && want.applyMode === "staged" && !isSameConfig(seen.active, want.config),
    }),

    sample(want) {
        const { version = "v1.12.6", schematic, isControlPlane } = want.config ? goalOf(want) : {};
        const [identity, bootId] = [stableHex(want.node), stableUuid(want.node)];
        const [active, etcd] = [want.config ?? "", isControlPlane ? ("healthy" as const) : undefined];
        return { stage: "running", unmet: [], identity, bootId, version, schematic, active, saved: active, etcd };
    },
};

function checkVersions(want: Want): void {
    const { version, kubernetesVersion } = goalOf(want);
    const conflict = version && kubernetesVersion && kubernetesConflict(version, kubernetesVersion);
    if (conflict) throw new ConfirmedError(conflict);
}

function checkAuthority(want: Want): void {
    let authority: string | undefined;
    try {
        ({ authority } = goalOf(want));
    } catch (error) {
        // The other rule says what is wrong with the config.
        if (error instanceof ConfirmedError) return;
        throw error;
    }
    if (authority?.replace(/\s/g, "") !== want.secrets.certs.os.crt)
        throw new ConfirmedError("the config was made from other secrets, so the node would lock these out");
}

function judge(want: Want, seen: Reading | undefined, attempt: MachineAttempt): Verdict<TalosClient> {
    if (!seen) return firstApply(want, attempt);
    if (attempt.notes.endingBoot === seen.bootId) return pending(`it is ${seen.stage}, and has yet to reboot`);
    if (!isUp(seen)) return pending(`it is ${seen.stage}`);
    if (!seen.identity) return pending("it has its config, but has not yet installed Talos on its disk");

    const gap = imageGap(want, seen, attempt);
    const needsConfig = !hasConfig(want, seen, attempt);
    const obstacle =
        otherNodeObstacle(want, seen, attempt, !!gap || needsConfig) ??
        (gap && imageObstacle(want, seen, attempt, gap)) ??
        (needsConfig ? configObstacle(want, seen) : undefined);
    if (obstacle) return failed(obstacle, SECOND_LOOK);

    if (needsConfig && !(gap && configMustWait(want, seen, attempt))) return applyConfig(want, seen, attempt);
    const awaited = want.force ? undefined : awaitedOf(seen, attempt);
    if (gap) return seen.etcd === "starting" && awaited ? pending(awaited) : upgrade(want, seen, attempt);
    if (awaited) return pending(awaited);
    return settled({ holdFor: attempt.notes.restartsKubelet && attempt.memo.healthy ? KUBELET_RESTART : 0 });
}

function imageObstacle(want: Want, seen: Reading, { notes }: MachineAttempt, gap: string): string | undefined {
    if ((notes.upgradedIn ?? seen.bootId) !== seen.bootId) {
        return (
            `after the upgrade it came back on ${gap}. The installer failed, or Talos rolled back: see ` +
            "`talosctl dmesg` and the node's console"
        );
    }
    const obstacle = upgradeObstacle(want, seen);
    return obstacle && `it runs ${gap}. ${obstacle}`;
}

/** A changed address should lead to the same node, or to a blank one. Another member is not ours to overwrite. */
function otherNodeObstacle(want: Want, seen: Reading, attempt: MachineAttempt, wouldWrite: boolean) {
    const { before, memo } = attempt;
    const isOther = memo.identity !== undefined && memo.identity !== seen.identity;
    if (!wouldWrite || !isOther || before?.inputs.node === want.node) return undefined;
    return `this is another node of the cluster than the one that was at ${before?.inputs.node}. Check the address`;
}
