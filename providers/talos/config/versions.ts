/** Talos and Kubernetes versions, and which go together. */
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import * as z from "../../util/zod";

interface Release {
    /** The default Kubernetes version, by the Talos patch release from which it holds. */
    kubernetes: Record<number, string>;
    /** The oldest Kubernetes minor that runs on it. The newest is that of its default. */
    oldestKubernetes: number;
    /** The oldest Talos minor that it can be installed over. */
    upgradesFrom: number;
}

const release = (oldestKubernetes: number, upgradesFrom: number, kubernetes: Release["kubernetes"]): Release => ({
    kubernetes,
    oldestKubernetes,
    upgradesFrom,
});

/** By Talos minor. */
const RELEASES: Record<number, Release> = {
    3: release(24, 0, { 0: "1.26.0", 3: "1.26.1", 6: "1.26.2", 7: "1.26.3" }),
    4: release(25, 0, { 0: "1.27.1", 5: "1.27.2", 6: "1.27.3", 7: "1.27.4" }),
    5: release(26, 2, { 0: "1.28.0", 2: "1.28.1", 3: "1.28.2", 5: "1.28.3" }),
    6: release(24, 3, { 0: "1.29.0", 3: "1.29.1", 5: "1.29.2", 7: "1.29.3", 8: "1.29.7" }),
    7: release(25, 4, { 0: "1.30.0", 2: "1.30.1", 6: "1.30.3", 7: "1.30.5" }),
    8: release(26, 5, { 0: "1.31.1", 2: "1.31.2", 4: "1.31.4" }),
    9: release(27, 8, { 0: "1.32.0", 3: "1.32.1", 4: "1.32.2", 5: "1.32.3", 6: "1.32.4" }),
    10: release(28, 8, { 0: "1.33.0", 3: "1.33.1", 5: "1.33.2", 6: "1.33.3", 7: "1.33.4", 8: "1.33.6" }),
    11: release(29, 9, { 0: "1.34.0", 2: "1.34.1" }),
    12: release(30, 10, { 0: "1.35.0", 5: "1.35.2", 7: "1.35.4" }),
    13: release(31, 11, { 0: "1.36.0", 3: "1.36.1", 5: "1.36.2", 9: "1.36.3" }),
    14: release(32, 12, { 0: "1.37.0" }),
};

const OLDEST = 3;
const NEWEST = 14;

const VERSION = /^v?1\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})(?:-(alpha|beta|rc)\.(\d{1,3}))?$/;

export const isVersion = (text: string): boolean => VERSION.test(text);

/** The 6 of "v1.6.6" or "v1.6". */
export const minorOf = (version: string): number => parseInt(version.split(".")[1] ?? "", 10);

/** Negative when `a` is the older. A pre-release comes before its release. */
export function compareVersions(a: string, b: string): number {
    const rank = (version: string) => {
        const [, minor, patch, stage, number = 0] = VERSION.exec(version) ?? [];
        const stageRank = ["alpha", "beta", "rc", undefined].indexOf(stage);
        return [minor, patch, stageRank, number].reduce<number>((sum, part) => sum * 1000 + Number(part), 0);
    };
    return rank(a) - rank(b);
}

function fullVersion(example: string) {
    return (given: string): string => {
        const text = given.trim().toLowerCase();
        if (isVersion(text)) return text.replace(/^v?/, "v");
        throw new ConfirmedError(`"${given.slice(0, 40)}" is not a full version. Write it like "${example}"`);
    };
}

export const talosVersion = parsedWith(z.string(), (given) => {
    const version = fullVersion("v1.12.6")(given);
    if (minorOf(version) < OLDEST) throw new ConfirmedError(`Talos ${version} is too old. The oldest is v1.${OLDEST}`);
    return version;
});

export const kubernetesVersion = parsedWith(z.string(), fullVersion("v1.35.2"));

/** The shape of a config, named after the Talos minor that introduced it. */
export const contract = parsedWith(z.string(), (given) => {
    const minor = /^v?1\.\d+(\.|$)/i.test(given.trim()) ? minorOf(given) : NaN;
    if (minor >= OLDEST && minor <= NEWEST) return `v1.${minor}`;
    throw new ConfirmedError(`"${given.slice(0, 40)}" is not a known contract. Use "v1.${OLDEST}" to "v1.${NEWEST}"`);
});

function defaultKubernetes(talos: string): string | undefined {
    const patch = parseInt(talos.split(".")[2] ?? "", 10);
    const defaults = Object.entries(RELEASES[minorOf(talos)]?.kubernetes ?? {});
    return defaults.findLast(([from]) => Number(from) <= patch)?.[1].replace(/^/, "v");
}

/** Why this Kubernetes cannot run on this Talos. Nothing if it can, or if that is not known. */
export function kubernetesConflict(talos: string, kubernetes: string): string | undefined {
    const oldest = RELEASES[minorOf(talos)]?.oldestKubernetes;
    const newest = minorOf(defaultKubernetes(talos) ?? "");
    if (oldest === undefined || (minorOf(kubernetes) >= oldest && minorOf(kubernetes) <= newest)) return undefined;
    return `Talos ${talos} runs Kubernetes 1.${oldest} to 1.${newest}, not ${kubernetes}`;
}

/** Why Talos cannot go from one version to the other in one step. */
export function upgradeConflict(from: string, to: string): string | undefined {
    const reaches = (minor: number) => minorOf(from) >= (RELEASES[minor]?.upgradesFrom ?? 0);
    if (minorOf(from) > minorOf(to) + 1) return `Talos goes back only one minor version at a time`;
    if (reaches(minorOf(to))) return undefined;
    const furthest = Object.keys(RELEASES).map(Number).findLast(reaches);
    return `Talos cannot make that jump. Go to v1.${furthest} first`;
}

export interface Versions {
    talosVersion: string;
    contract: string;
    kubernetesVersion: string;
}

/** Fills in what a Talos release brings by default, and refuses what does not go together. */
export function resolveVersions(given: Partial<Versions> & Pick<Versions, "talosVersion">): Versions {
    const { talosVersion } = given;
    const kubernetesVersion = given.kubernetesVersion ?? defaultKubernetes(talosVersion);
    const contract = given.contract ?? `v1.${minorOf(talosVersion)}`;
    if (!kubernetesVersion || minorOf(contract) > NEWEST) {
        throw new ConfirmedError(
            `Talos ${talosVersion} is newer than this package knows (v1.${NEWEST}). Give both contract and ` +
                `kubernetesVersion, or upgrade the package`,
        );
    }
    if (minorOf(contract) > minorOf(talosVersion))
        throw new ConfirmedError(`Talos ${talosVersion} cannot read a config of the newer contract ${contract}`);
    const conflict = kubernetesConflict(talosVersion, kubernetesVersion);
    if (conflict) throw new ConfirmedError(`${conflict}. Set kubernetesVersion within that range`);
    return { talosVersion, contract, kubernetesVersion };
}
