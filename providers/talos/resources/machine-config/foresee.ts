/** What a preview says of a node. */
import type { Forecast, Outlook } from "../../../core/forecast";
import { interrupts, type Harm } from "../../../core/harm";
import { codeOf, messageOf } from "../../../util/errors";
import type { NodeApi } from "../../client/node-api";
import { Status } from "../../client/status";
import { configChanges } from "../../config/changes";
import { compareVersions, minorOf } from "../../config/versions";
import type { TalosClient } from "../../system";
import { configMustWait, factsOf, goalOf, hasConfig, imageGap, mayBeTooNew } from "./goal";
import type { MachineShape, Reading, Want } from "./shape";
import { harmOfApplying, harmOfUpgrading, INSTALLING } from "./steps";

type MachineOutlook = Outlook<MachineShape>;

const REBOOTING = interrupts("apply a new config, with a reboot");
const REIMAGING = interrupts("upgrade it, with a reboot, if it runs another image than its config names");

export async function foresee(
    client: TalosClient,
    want: Want,
    seen: Reading | undefined,
    outlook: MachineOutlook,
): Promise<Forecast> {
    if (!seen) return { possible: outlook.verdict ? [REIMAGING] : [INSTALLING, REBOOTING, REIMAGING] };
    const { verdict, unknown } = outlook;
    // The core says why `up` would stop.
    if (!verdict || verdict.kind === "failed") return { changes: changesOf(want, seen, outlook) };

    const upgrades = !!imageGap(want, seen, outlook);
    const upgrading = upgrades ? [harmOfUpgrading(want, seen, outlook).what] : [];
    const warnings = downgradesOf(want, seen);
    const possible = possibleHarms(want, upgrades, unknown);
    if (unknown.includes("config") || hasConfig(want, seen, outlook))
        return { effects: upgrading, possible, warnings, coversHarm: true };

    const waits = upgrades && configMustWait(want, seen, outlook);
    const trial = waits ? {} : await client.visit(want, (api) => dryRun(api, want));
    const comesAfter = waits || (trial.refusal !== undefined && upgrades && mayBeTooNew(want, seen));
    const applying = effectOfApplying(want, trial.needsReboot);
    const refusal = want.applyMode !== "auto" && trial.needsReboot ? refusalOfMode(want) : trial.refusal;
    if (refusal) warnings.push(`${comesAfter ? `Talos ${seen.version}` : "it"} would refuse the config: ${refusal}`);
    return {
        effects: comesAfter ? [...upgrading, `then ${applying}`] : [applying, ...upgrading],
        possible,
        warnings,
        changes: changesOf(want, seen, outlook),
        coversHarm: true,
    };
}

async function dryRun(api: NodeApi, { config }: Want): Promise<{ needsReboot?: boolean; refusal?: string }> {
    try {
        return { needsReboot: await api.needsReboot(config) };
    } catch (error) {
        if (codeOf(error) !== Status.INVALID_ARGUMENT) throw error;
        return { refusal: messageOf(error) };
    }
}

function refusalOfMode({ applyMode }: Want): string | undefined {
    const rulesItOut = applyMode === "no-reboot" || applyMode === "try";
    return rulesItOut ? `it needs a reboot, which applyMode "${applyMode}" rules out` : undefined;
}

function effectOfApplying({ applyMode, tryTimeout = "1m" }: Want, needsReboot: boolean | undefined): string {
    if (applyMode === "staged") return "stage a new config for its next boot";
    if (applyMode === "try") return `try a new config live, for ${tryTimeout}`;
    if (applyMode === "no-reboot" || (applyMode === "auto" && needsReboot === false)) return "apply a new config live";
    return applyMode === "auto" && !needsReboot ? "apply a new config, which may reboot it" : REBOOTING.what;
}

/** `want` has the value from state for what is not known yet. */
function possibleHarms(want: Want, upgrades: boolean, unknown: string[]): Harm[] {
    const isOpen = (...inputs: string[]) => inputs.some((input) => unknown.includes(input));
    const mayApply = isOpen("applyMode") || (isOpen("config", "node") && harmOfApplying(want));
    return [
        ...(isOpen("node") ? [INSTALLING] : []),
        ...(mayApply ? [REBOOTING] : []),
        ...(isOpen("config", "node", "talosVersion") && want.upgrade && !upgrades ? [REIMAGING] : []),
    ];
}

/** Those that the inputs allow. The verdict refuses the others. */
function downgradesOf(want: Want, seen: Reading): string[] {
    const { version = seen.version, kubernetesVersion: to } = goalOf(want);
    const { kubernetesVersion: from } = factsOf(seen, want);
    const steps = from && to ? minorOf(to) - minorOf(from) : 0;
    return [
        compareVersions(version, seen.version) < 0 && `Talos goes back from ${seen.version} to ${version}`,
        steps < 0 && `Kubernetes goes back from ${from} to ${to}`,
        steps > 1 && `Kubernetes skips a minor version, from ${from} to ${to}`,
    ].filter((warning) => warning !== false);
}

function changesOf(want: Want, seen: Reading, { before, unknown }: MachineOutlook) {
    // The core lists what an adoption changes.
    if (unknown.includes("config") || (want.adopt && !before)) return [];
    const replaced = want.applyMode === "staged" ? (seen.saved ?? seen.active) : seen.active;
    return configChanges(replaced, want.config).map((change) => ({ ...change, hidesFrom: true }));
}
