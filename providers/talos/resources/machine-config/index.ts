import type { Definition } from "../../../core/definition";
import { ruleOf } from "../../../core/rule";
import { failed, pending, settled, type Verdict } from "../../../core/verdict";
import { ConfirmedError } from "../../../util/errors";
import { stableHex, stableUuid } from "../../../util/stable";
import { MINUTE, SECOND } from "../../../util/time";
import { configChanges } from "../../config/changes";
import { isSameConfig } from "../../config/inspect";
import { kubernetesConflict } from "../../config/versions";
import { EMPTY_SCHEMATIC } from "../../image/schematic";
import { talos } from "../../system";
import { foresee } from "./foresee";
import { configMustWait, configObstacle, factsOf, goalOf, hasConfig, imageGap, upgradeObstacle } from "./goal";
import { awaitedOf, isUp } from "./health";
import { lookUp, observe, observeWithMembers } from "./observe";
import { judgeRemoval } from "./removal";
import { machineConfigInputs, type MachineShape, type MachineView, type Reading, type Want } from "./shape";
import { applyConfig, firstApply, harmOfUpgrading, upgrade } from "./steps";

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

    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE, delete: 15 * MINUTE },
    identity: {
        key: ({ node }) => node,
        locate: (node) => ({ node }),
        uid: ({ identity }) => identity,
        // A node that is read at all has proved that it is of the cluster whose secrets were given.
        ownership: () => "ours",
    },

    observe,
    observeFor: { get: lookUp },
    judge,
    drift,
    contrast: { config: configChanges },
    foresee,
    describe: (want, seen) => ({
        version: seen.version,
        schematic: seen.schematic ?? EMPTY_SCHEMATIC,
        kubernetesVersion: factsOf(seen, want).kubernetesVersion ?? "",
        rebootRequired: !!want.config && want.applyMode === "staged" && !isSameConfig(seen.active, want.config),
    }),
    removal: { observe: observeWithMembers, judge: judgeRemoval, skipped: ({ onDelete }) => onDelete === "leave" },

    sdk: {
        outputs: { version: "plain", schematic: "plain", kubernetesVersion: "plain", rebootRequired: "plain" },
        sample(want) {
            const { version = "v1.12.6", schematic, isControlPlane } = want.config ? goalOf(want) : {};
            const [identity, bootId] = [stableHex(want.node), stableUuid(want.node)];
            const [active, etcd] = [want.config ?? "", isControlPlane ? ("healthy" as const) : undefined];
            return { stage: "running", unmet: [], identity, bootId, version, schematic, active, saved: active, etcd };
        },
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

function drift(want: Want, seen: Reading, view: MachineView): Partial<Want> {
    // Once it is in state, the output `version` shows this, and the verdict asks for the repair.
    const isOtherVersion = !view.before && (want.talosVersion ?? seen.version) !== seen.version;
    const version = isOtherVersion ? { talosVersion: seen.version } : {};
    if (hasConfig(want, seen, view)) return version;
    const live = [seen.active, seen.saved ?? seen.active].find((text) => !isSameConfig(text, want.config));
    // Text that cannot be read cannot stand for the input. The verdict still asks for the repair.
    const isReadable = live !== undefined && factsOf({ ...seen, active: live }, want).authority;
    return isReadable ? { ...version, config: live } : version;
}

function judge(want: Want, seen: Reading | undefined, view: MachineView): Verdict<MachineShape> {
    if (!seen) return firstApply(want);
    if (view.notes.endingBoot === seen.bootId) return pending(`it is ${seen.stage}, and has yet to reboot`);
    if (!isUp(seen)) return pending(`it is ${seen.stage}`);
    if (!seen.identity) return pending("it has its config, but has not yet installed Talos on its disk");

    const gap = imageGap(want, seen, view);
    const needsConfig = !hasConfig(want, seen, view);
    const obstacle =
        otherNodeObstacle(want, seen, view, !!gap || needsConfig) ??
        (gap && imageObstacle(want, seen, view, gap)) ??
        (needsConfig ? configObstacle(want, seen) : undefined);
    if (obstacle) return failed(obstacle, SECOND_LOOK);

    const upgrading = gap ? harmOfUpgrading(want, seen, view) : undefined;
    if (needsConfig && !(gap && configMustWait(want, seen, view)))
        return { ...applyConfig(want, seen), ahead: upgrading && [upgrading] };
    const awaited = want.force ? undefined : awaitedOf(seen, view);
    if (upgrading) return seen.etcd === "starting" && awaited ? pending(awaited) : upgrade(want, seen, upgrading);
    if (awaited) return pending(awaited);
    return settled({ holdFor: view.notes.restartsKubelet && view.memo.healthy ? KUBELET_RESTART : 0 });
}

function imageObstacle(want: Want, seen: Reading, { notes }: MachineView, gap: string): string | undefined {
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
function otherNodeObstacle(want: Want, seen: Reading, view: MachineView, wouldWrite: boolean) {
    const { before, memo } = view;
    const isOther = memo.identity !== undefined && memo.identity !== seen.identity;
    if (!wouldWrite || !isOther || before?.inputs.node === want.node) return undefined;
    return `this is another node of the cluster than the one that was at ${before?.inputs.node}. Check the address`;
}
