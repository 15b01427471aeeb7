/** The inputs of a `MachineConfig`, and what is read of its node. */
import type { Attempt, Shape, View } from "../../../core/attempt";
import { adopt, field, type Comparison } from "../../../core/fields";
import { parsedWith } from "../../../util/schema";
import { parseDuration } from "../../../util/time";
import * as z from "../../../util/zod";
import { address } from "../../client/address";
import type { MachineStatus } from "../../client/node-api";
import type { EtcdState, Membership } from "../../cluster/etcd";
import { isSameConfig } from "../../config/inspect";
import { talosVersion } from "../../config/versions";
import { targetFields } from "../../connection";
import type { TalosClient } from "../../system";

const compareConfigs: Comparison<{ config: string }> = (before, after) =>
    isSameConfig(before.config, after.config) ? "none" : "update";

export const machineConfigInputs = z.strictObject({
    ...targetFields,
    config: field(z.string(), { secret: true, compare: compareConfigs }),
    maintenanceAddress: address.optional(),
    certFingerprint: z
        .string()
        .trim()
        .regex(/^[A-Za-z0-9+/]{43}=$/, "must be the 44 characters of base64 that the node's console shows")
        .optional(),
    talosVersion: talosVersion.optional(),
    applyMode: z.enum(["auto", "no-reboot", "reboot", "staged", "try"]).default("auto"),
    tryTimeout: parsedWith(z.string(), (text) => (parseDuration(text), text)).optional(),
    upgrade: z.boolean().default(true),
    allowDowngrade: z.boolean().default(false),
    force: z.boolean().default(false),
    onDelete: z.enum(["leave", "reset"]).default("leave"),
    adopt,
});

export type Want = z.output<typeof machineConfigInputs>;

/** A configured node. One in maintenance counts as absent. */
export interface Reading extends MachineStatus {
    /** Nothing until the node has booted from its disk. */
    identity: string | undefined;
    bootId: string;
    version: string;
    schematic: string | undefined;
    active: string;
    saved: string | undefined;
    /** Of a node that has a `maintenanceAddress`. */
    hardwareId?: string;
    /** Of a control plane. */
    etcd: EtcdState | undefined;
    /** Of a control plane that is being removed. */
    membership?: Membership;
    /** Of a control plane whose Kubernetes is being changed. */
    readyImages?: string[];
}

export interface MachineShape extends Shape {
    want: Want;
    seen: Reading;
    outputs: { version: string; schematic: string; kubernetesVersion: string; rebootRequired: boolean };
    client: TalosClient;
    memo: {
        /** That of the node which was last seen at the declared address. */
        identity: string;
        /** What the machine is known by at its `maintenanceAddress`. */
        hardwareId: string;
        /** The node has been healthy, so it must be again after each change. */
        healthy: true;
        /** The installer that was last asked for, where its name does not say what is in it. */
        customInstaller: string;
        /** A config that was staged or tried in this boot, which a node before Talos 1.10 does not show. */
        unshown: { mode: "staged" | "try"; digest: string; bootId: string };
        /** The control plane was told to run this Kubernetes, and has not yet been seen to. */
        awaitedKubernetes: string;
    };
    notes: {
        inMaintenanceAt: string;
        restartsKubelet: true;
        isResetting: true;
        /** The boot that one of our writes is about to end. */
        endingBoot: string;
        /** The boot in which an upgrade was asked for. */
        upgradedIn: string;
        /** The running Talos refused the config, perhaps because it is meant for the next. */
        refusedByOldVersion: true;
        /** The member that left etcd, and a host that must no longer list it. */
        left: { id: string; witness: string };
    };
}

export type MachineAttempt = Attempt<MachineShape>;
export type MachineView = View<MachineShape>;
