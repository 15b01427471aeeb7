/** The next move for a node: refuse, configure, upgrade, wait, tidy up. */
import { failed, pending, remembering, settled, warning, type Verdict } from "../../../core/verdict";
import { isUp } from "../../client/machine-status";
import { applyConfig } from "./apply";
import { argumentGap, bootMismatch, changesTarget, ignoredArguments } from "./boot";
import { configMustWait, configObstacle, hasConfig, upgradeObstacle } from "./goal";
import { awaitedOf, awaiting, joiningOf } from "./health";
import { judgeBlank } from "./install";
import { judgeStale } from "./joining";
import { prepareKubernetes, updateManifests } from "./kubernetes";
import type { MachineShape, MachineView, Reading, Want } from "./shape";
import { liftCordon, upgrade, upgradeDue, type Upgrade } from "./upgrade";
import { isAboutToReboot } from "./writes";

/** One reading is several calls, and a change in between can make it contradict itself. */
const SECOND_LOOK = { grace: 200 };
/** A node that has been given a better config takes a moment to try again. */
const INSTALL_RETRY = { grace: 5000 };

export function judge(want: Want, seen: Reading | undefined, view: MachineView): Verdict<MachineShape> {
    if (!seen) return judgeBlank(want, view);
    if (isAboutToReboot(seen, view)) return pending(`it is ${seen.stage}, and has yet to reboot`);
    const needsConfig = !hasConfig(want, seen, view);
    if (seen.installError)
        return needsConfig
            ? applyConfig(want, seen)
            : failed(`the install failed: ${seen.installError}`, INSTALL_RETRY);
    if (!isUp(seen)) return pending(`it is ${seen.stage}`);
    if (!seen.identity) return pending("it has its config, but has not yet installed Talos on its disk");

    const due = upgradeDue(want, seen, view);
    const obstacle = obstacleOf(want, seen, view, needsConfig, due);
    if (obstacle) return failed(obstacle, SECOND_LOOK);
    if (needsConfig && !(due && configMustWait(want, seen, view)))
        return { ...(prepareKubernetes(want, seen, view) ?? applyConfig(want, seen)), ahead: due && [due.harm] };
    if (seen.joining?.stale) return judgeStale(want, seen.joining.stale, view);

    const awaited = want.force ? undefined : awaitedOf(seen, view);
    // A learner fails its health check, so a new member that is unhealthy may still be joining.
    const mayBeLearner = seen.etcd === "unhealthy" && view.neverConfirmed;
    const mustWait = seen.etcd === "starting" || mayBeLearner || !!joiningOf(seen);
    if (due && !(awaited && mustWait)) return upgrade(want, seen, view, due.harm);
    if (awaited) return view.notes.ending ? pending(awaited) : awaiting(awaited, seen.pods);
    return liftCordon(want, seen, view) ?? updateManifests(want, view) ?? asDeclared(want, seen, view);
}

function asDeclared(want: Want, seen: Reading, view: MachineView): Verdict<MachineShape> {
    const { memo, notes } = view;
    // After a reboot, nothing that the node says is from before the change.
    const isWatched = memo.healthy && !notes.ending && !want.force && want.applyMode !== "staged";
    const unasked = argumentGap(want, seen, view);
    const remarks = [
        bootMismatch(want, seen),
        ignoredArguments(want, seen),
        unasked && `it runs ${unasked}. \`pulumi up --refresh\` upgrades it to change that`,
    ];
    return remembering(
        { awaitsReady: undefined, retiredArgs: undefined },
        remarks.reduce<Verdict<MachineShape>>(
            (verdict, remark) => warning(remark, verdict),
            settled({ holdFor: isWatched ? notes.watchFor : 0 }),
        ),
    );
}

/** Why nothing may be written, or what was written has failed. */
function obstacleOf(want: Want, seen: Reading, view: MachineView, needsConfig: boolean, due: Upgrade | undefined) {
    const asksForArguments = view.making || view.memo.retiredArgs !== undefined;
    return (
        (due || needsConfig ? otherNodeObstacle(want, seen, view) : undefined) ??
        (due || (needsConfig && changesTarget(want, seen)) ? bootMismatch(want, seen) : undefined) ??
        (due && imageObstacle(want, seen, view, due.gap, needsConfig)) ??
        (needsConfig ? configObstacle(want, seen) : undefined) ??
        (asksForArguments ? ignoredArguments(want, seen) : undefined)
    );
}

function imageObstacle(want: Want, seen: Reading, view: MachineView, gap: string, needsConfig: boolean) {
    const awaitsConfig = needsConfig && gap === argumentGap(want, seen, view);
    if ((view.notes.upgradedIn ?? seen.bootId) !== seen.bootId && !awaitsConfig) {
        return (
            `after the upgrade it came back on ${gap}. The installer failed, or Talos rolled back: see ` +
            "`talosctl dmesg` and the node's console"
        );
    }
    const obstacle = upgradeObstacle(want, seen);
    return obstacle && `it runs ${gap}. ${obstacle}`;
}

/** A changed address should lead to the same node, or to a blank one. Another member is not ours to overwrite. */
function otherNodeObstacle(want: Want, seen: Reading, { before, memo }: MachineView) {
    const isOther = memo.identity !== undefined && memo.identity !== seen.identity;
    if (!isOther || before?.inputs.node === want.node) return undefined;
    return `this is another node of the cluster than the one that was at ${before?.inputs.node}. Check the address`;
}
