/** What a preview says of a node. */
import type { Forecast, Outlook } from "../../../core/forecast";
import { interrupts, type Harm } from "../../../core/harm";
import { codeOf, messageOf } from "../../../util/errors";
import type { NodeApi } from "../../client/node-api";
import { Status } from "../../client/status";
import { unclaimedMembers } from "../../cluster/roll-call";
import { configChanges } from "../../config/changes";
import { compareVersions, minorOf } from "../../config/versions";
import type { TalosClient } from "../../system";
import { harmOfApplying } from "./apply";
import { configMustWait, factsOf, goalOf, hasConfig, mayBeTooNew } from "./goal";
import { installObstacle, INSTALLING } from "./install";
import { harmOfEvicting } from "./joining";
import { harmOfLeading, harmOfSyncing } from "./kubernetes";
import type { MachineShape, Reading, Want } from "./shape";
import { upgradeDue } from "./upgrade";

type MachineOutlook = Outlook<MachineShape>;

const REBOOTING = interrupts("apply a new config, with a reboot");
const REIMAGING = interrupts("upgrade it, with a reboot, if it runs another image than its config names");
const EVICTING_PREDECESSOR = interrupts("remove the member that it was from etcd, if it is a control plane");
/** The engine does not tell `--replace` from a create that finds its node running. */
const REINSTALLING = { ...INSTALLING, what: `${INSTALLING.what}, if --replace resets it first` };

export async function foresee(
    client: TalosClient,
    want: Want,
    seen: Reading | undefined,
    outlook: MachineOutlook,
): Promise<Forecast> {
    if (!seen) return outlook.verdict ? foreseeInstall(client, want, outlook) : foreseeUnseen(want, outlook);
    const { verdict, unknown } = outlook;
    const ifReplaced = outlook.before || want.adopt === "exact" ? [] : [REINSTALLING];
    // The core says why `up` would stop.
    if (!verdict || verdict.kind === "failed") return { possible: ifReplaced, changes: changesOf(want, seen, outlook) };

    const upgrading = inWords(upgradeDue(want, seen, outlook)?.harm);
    const upgrades = upgrading.length > 0;
    const syncing = inWords(harmOfSyncing(outlook));
    const warnings = downgradesOf(want, seen);
    const possible = [...ifReplaced, ...possibleHarms(want, upgrades, unknown)];
    if (seen.joining?.stale) possible.push(harmOfEvicting(seen.joining.stale.member));
    if (unknown.includes("config") || hasConfig(want, seen, outlook))
        return { effects: [...upgrading, ...syncing], possible, warnings, coversHarm: true };

    const waits = upgrades && configMustWait(want, seen, outlook);
    const trial = waits ? {} : await client.visit(want, (api) => dryRun(api, want));
    const comesAfter = waits || (trial.refusal !== undefined && upgrades && mayBeTooNew(want, seen));
    const leading = inWords(harmOfLeading(want, seen));
    const applying = effectOfApplying(want, trial.needsReboot);
    const refusal = want.applyMode !== "auto" && trial.needsReboot ? refusalOfMode(want) : trial.refusal;
    if (refusal) warnings.push(`${comesAfter ? `Talos ${seen.version}` : "it"} would refuse the config: ${refusal}`);
    return {
        effects: [
            ...(comesAfter ? [...upgrading, ...leading, `then ${applying}`] : [...leading, applying, ...upgrading]),
            ...syncing,
        ],
        possible,
        warnings,
        changes: changesOf(want, seen, outlook),
        coversHarm: true,
    };
}

const inWords = (harm: Harm | undefined) => (harm ? [harm.what] : []);

/** A node in maintenance cannot be verified, so it gets no config to try before the user has agreed. */
async function foreseeInstall(client: TalosClient, want: Want, { notes }: MachineOutlook): Promise<Forecast> {
    const [obstacle, unclaimed] = await Promise.all([
        client.visitInMaintenance(notes.inMaintenanceAt ?? want.node, want, (api) => installObstacle(api, want)),
        goalOf(want).isControlPlane ? unclaimedMembers(client, want) : [],
    ]);
    return {
        possible: [...unclaimed.map(harmOfEvicting), ...(want.upgrade ? [REIMAGING] : [])],
        warnings: obstacle ? [obstacle] : [],
    };
}

/** For a node that was not looked at, since it replaces another or its config is not known yet. */
function foreseeUnseen({ adopt }: Want, { isReplacement }: MachineOutlook): Forecast {
    if (adopt === "exact" && !isReplacement) return {};
    return { possible: [INSTALLING, REBOOTING, REIMAGING, ...(isReplacement ? [EVICTING_PREDECESSOR] : [])] };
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
    if (applyMode === "staged" || (applyMode === "staged-if-needing-reboot" && needsReboot !== false))
        return "stage a new config for its next boot";
    if (applyMode === "try") return `try a new config live, for ${tryTimeout}`;
    if (applyMode === "no-reboot" || (applyMode !== "reboot" && needsReboot === false))
        return "apply a new config live";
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
