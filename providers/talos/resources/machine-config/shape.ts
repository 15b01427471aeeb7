/** The inputs of a `MachineConfig`, and what is read of its node. */
import type { Attempt, Shape, View } from "../../../core/attempt";
import { adopt, field, type Comparison } from "../../../core/fields";
import { parsedWith } from "../../../util/schema";
import { parseDuration } from "../../../util/time";
import * as z from "../../../util/zod";
import { address } from "../../client/address";
import type { MachineStatus } from "../../client/machine-status";
import type { Registration } from "../../cluster/drain";
import type { EtcdState, Membership } from "../../cluster/etcd";
import type { Pod } from "../../cluster/pods";
import type { StaleMember } from "../../cluster/roll-call";
import { isSameConfig, onlyAddsSchematicArgs } from "../../config/inspect";
import { talosVersion } from "../../config/versions";
import { targetFields } from "../../connection";
import type { TalosClient } from "../../system";

const compareConfigs: Comparison<{ config: string }> = (before, after) =>
    isSameConfig(before.config, after.config) || onlyAddsSchematicArgs(before.config, after.config) ? "none" : "update";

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
    applyMode: z.enum(["auto", "no-reboot", "reboot", "staged", "staged-if-needing-reboot", "try"]).default("auto"),
    tryTimeout: parsedWith(z.string(), (text) => (parseDuration(text), text)).optional(),
    upgrade: z.boolean().default(true),
    allowDowngrade: z.boolean().default(false),
    force: z.boolean().default(false),
    onDelete: z.enum(["leave", "reset"]).default("leave"),
    reset: z.strictObject({ graceful: z.boolean().optional(), halt: z.boolean().optional() }).optional(),
    // No diff, so that adding a control plane is no change to the other nodes.
    controlPlanes: field(z.array(address), { onChange: "none" }).default([]),
    etcdSnapshots: z.string().min(1).optional(),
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
    platform?: string;
    firmware?: { secureBoot: boolean; bootedWithUki: boolean };
    /** The kernel arguments that the running schematic asks for. */
    schematicArgs?: string[];
    /** The words of `/proc/cmdline`, where any kernel argument matters. */
    commandLine?: string[];
    installError?: string;
    /** Of a node that may be upgraded by the calls that do not drain it. */
    registration?: Registration;
    /** Of a node that has a `maintenanceAddress`. */
    hardwareId?: string;
    /** Of a control plane. */
    etcd: EtcdState | undefined;
    /** Of a control plane whose etcd is healthy. */
    membership?: Membership;
    pods?: Pod[];
    /** Of a control plane to be removed whose etcd is down: a leave that was cut short keeps the member's data. */
    hasLeft?: boolean;
    /** Of a control plane that has no etcd, in a cluster that has one. */
    joining?: { stale?: StaleMember };
    /** Of a control plane whose kubelet is about to be upgraded: each control plane in turn, itself first. */
    apiServers?: ApiServer[];
}

export interface ApiServer {
    node: string;
    talosVersion: string;
    /** As the node's active config has it. */
    version: string | undefined;
    pods: Pod[];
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
        /** The control plane's pods that have been ready, and so must be again after each change. */
        readyPods: string[];
        /** The node was Ready when a change began that has not been confirmed. */
        awaitsReady: true;
        /** An edit changed the kernel arguments, and has not been confirmed. These were taken out by it. */
        retiredArgs: string[];
        /** The manifests that an edit made out of date. */
        staleManifests: string[];
        /** The name under which we cordoned it. */
        cordoned: string;
    };
    notes: {
        inMaintenanceAt: string;
        /** Milliseconds for which the change of config must be watched. Set by the first reading. */
        watchFor: number;
        /** As in `memo`, and kept for as long as the node is watched. */
        awaitsReady: true;
        /** When the node took the config, as `elapsed` counts. So are the other times here. */
        appliedAt: number;
        hasPulledImages: true;
        hasSnapshot: true;
        /** The member of etcd that has been silent at each reading since then. */
        silent: { id: string; since: number };
        /** When a node that is to halt last answered. */
        lastHeardAt: number;
        isResetting: true;
        /** The boot that one of our writes is about to end. */
        ending: { bootId: string; askedAt: number };
        /** The boot in which an installer wrote the new image, by the calls that do not reboot. */
        installedIn: string;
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
