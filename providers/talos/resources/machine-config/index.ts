import type { Definition } from "../../../core/definition";
import { ruleOf } from "../../../core/rule";
import { ConfirmedError } from "../../../util/errors";
import { stableHex, stableUuid } from "../../../util/stable";
import { MINUTE } from "../../../util/time";
import { configChanges } from "../../config/changes";
import { isSameConfig } from "../../config/inspect";
import { kubernetesConflict } from "../../config/versions";
import { EMPTY_SCHEMATIC } from "../../image/schematic";
import { authorityOf } from "../../pki/login";
import { talos } from "../../system";
import { foresee } from "./foresee";
import { factsOf, goalOf, hasConfig, mayBeStaged } from "./goal";
import { judge } from "./judge";
import { lookUp, observe } from "./observe";
import { judgeRemoval, observeForRemoval } from "./removal";
import { machineConfigInputs, type MachineShape, type MachineView, type Reading, type Want } from "./shape";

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
        rebootRequired: !!want.config && mayBeStaged(want) && !isSameConfig(seen.active, want.config),
    }),
    removal: { observe: observeForRemoval, judge: judgeRemoval, skipped: ({ onDelete }) => onDelete === "leave" },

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
    if (authority?.replace(/\s/g, "") !== authorityOf(want.secrets))
        throw new ConfirmedError(
            "the config was made from other secrets, so these secrets could no longer reach the node",
        );
}

function drift(want: Want, seen: Reading, view: MachineView): Partial<Want> {
    // Once it is in state, the output `version` shows this, and the verdict asks for the repair.
    const isOtherVersion = !view.before && (want.talosVersion ?? seen.version) !== seen.version;
    const version = isOtherVersion ? { talosVersion: seen.version } : {};
    if (hasConfig(want, seen, view)) return version;
    const live = [seen.active, seen.saved ?? seen.active].find((text) => !isSameConfig(text, want.config));
    // Text that cannot be read cannot stand for the input. The verdict still asks for the repair.
    const isReadable = live !== undefined && factsOf({ active: live }, want).authority;
    return isReadable ? { ...version, config: live } : version;
}
