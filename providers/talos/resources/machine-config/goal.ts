/** What a node must run, and how a reading falls short of it. */
import { ConfirmedError } from "../../../util/errors";
import { Keyed } from "../../../util/shared-read";
import { stableHex } from "../../../util/stable";
import { MOST_KEPT } from "../../config/documents";
import { inspectConfig, isSameConfig, type ConfigFacts } from "../../config/inspect";
import { compareVersions, kubernetesConflict, minorOf, upgradeConflict } from "../../config/versions";
import { EMPTY_SCHEMATIC } from "../../image/schematic";
import { retag, schematicOfImage, versionOfImage } from "../../image/urls";
import { readCertificate } from "../../pki/certificates";
import { authorityOf } from "../../pki/login";
import type { MachineView, Reading, Want } from "./shape";

export interface Goal extends ConfigFacts {
    /** Each is left open where the config does not say. */
    version: string | undefined;
    schematic: string | undefined;
}

/** The engine checks, compares and applies one config in separate calls, and each reading asks again. */
const knownConfigs = new Keyed(inspectConfig, MOST_KEPT);

export function goalOf({ config, talosVersion }: Want): Goal {
    const facts = knownConfigs.for(config);
    const tagged = facts.installer && versionOfImage(facts.installer);
    const version = talosVersion ?? tagged;
    const installer =
        facts.installer && tagged && version && version !== tagged ? retag(facts.installer, version) : facts.installer;
    return { ...facts, installer, version, schematic: installer && schematicOfImage(installer) };
}

/** The config in use, as far as it can be read. A node may hold what only a newer Talos understands. */
export function factsOf({ active }: Pick<Reading, "active">, want: Want): Partial<ConfigFacts> {
    try {
        return active === want.config ? goalOf(want) : knownConfigs.for(active);
    } catch (error) {
        if (error instanceof ConfirmedError) return {};
        throw error;
    }
}

/** One lock for all control planes of a cluster. */
export const controlPlaneLock = ({ secrets }: Want): string =>
    `control planes of ${readCertificate(authorityOf(secrets)).fingerprint256}`;

export const digestOf = ({ config }: Want): string => stableHex(config, 16);

/** Whether the config is in use, and saved, as soon as the node has taken it or rebooted for it. */
export const takesEffect = ({ applyMode }: Want): boolean => ["auto", "no-reboot", "reboot"].includes(applyMode);

export const mayBeStaged = ({ applyMode }: Want): boolean =>
    applyMode === "staged" || applyMode === "staged-if-needing-reboot";

export function hasConfig(want: Want, seen: Reading, { memo }: MachineView): boolean {
    const { config, applyMode } = want;
    const unshown = memo.unshown?.bootId === seen.bootId ? memo.unshown : undefined;
    const isActive = isSameConfig(seen.active, config);
    if (applyMode === "try") return isActive;
    if (seen.saved !== undefined) return isSameConfig(seen.saved, config) && (isActive || mayBeStaged(want));
    if (!unshown) return isActive;
    return mayBeStaged(want) && unshown.mode === "staged" && unshown.digest === digestOf(want);
}

/** In words, how the running image differs from the declared one. */
export function imageGap(want: Want, seen: Reading, { memo }: Pick<MachineView, "memo">): string | undefined {
    const { version, schematic, installer } = goalOf(want);
    const running = seen.schematic ?? EMPTY_SCHEMATIC;
    if (version && seen.version !== version) return `Talos ${seen.version}, but ${version} is declared`;
    if (schematic && running !== schematic) return `schematic ${running}, but ${schematic} is declared`;
    const isOtherBuild = installer && !schematic && (memo.customInstaller ?? installer) !== installer;
    return isOtherBuild ? `another build than the declared ${installer}` : undefined;
}

const OPT_IN = "Set allowDowngrade: true if you intend that";

/** Why the node may not be given the declared image. */
export function upgradeObstacle(want: Want, seen: Reading): string | undefined {
    const { version = seen.version, installer } = goalOf(want);
    if (!want.upgrade) return "Upgrades are off: boot the declared image, or drop upgrade: false";
    if (!installer) return "The config names no installer to upgrade with";
    if (compareVersions(version, seen.version) < 0 && !want.allowDowngrade) return `That is a downgrade. ${OPT_IN}`;
    return upgradeConflict(seen.version, version);
}

/** Why the node may not be given the declared config. */
export function configObstacle(want: Want, seen: Reading): string | undefined {
    const goal = goalOf(want);
    const { isControlPlane = goal.isControlPlane, kubernetesVersion: from } = factsOf(seen, want);
    if (isControlPlane !== goal.isControlPlane) {
        const [is, wanted] = isControlPlane ? ["control plane", "worker"] : ["worker", "control plane"];
        return `it is a ${is}, but the config is for a ${wanted}. Check the address, or reset the node first`;
    }
    const to = goal.kubernetesVersion;
    if (!from || !to) return undefined;
    const change = `it runs Kubernetes ${from}, but ${to} is declared`;
    if (minorOf(to) < minorOf(from) && !want.allowDowngrade) return `${change}. That is a downgrade. ${OPT_IN}`;
    if (isControlPlane && seen.etcd !== "none" && minorOf(to) > minorOf(from) + 1 && !want.force)
        return `${change}. Kubernetes goes up one minor version at a time: declare v1.${minorOf(from) + 1} first`;
    return undefined;
}

/** The config goes first where it can, since the upgrade may need its mirrors and kernel arguments. */
export function configMustWait(want: Want, seen: Reading, { notes }: MachineView): boolean {
    const { kubernetesVersion } = goalOf(want);
    return (
        !!notes.refusedByOldVersion || (!!kubernetesVersion && !!kubernetesConflict(seen.version, kubernetesVersion))
    );
}

/** Whether a config that the running Talos refuses may yet suit the declared one. */
export const mayBeTooNew = (want: Want, { version }: Reading): boolean =>
    minorOf(goalOf(want).version ?? version) > minorOf(version);
