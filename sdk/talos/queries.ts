/** Functions that ask a node or a factory. They run in the program, in preview too. */
import type { Output } from "@pulumi/pulumi";
import { disks, extensions, health, versions } from "../../providers/talos/functions";
import { ask, askOutput } from "../core/functions";
import type { InputFields, NodeArgs, SecretsBundle } from "./types";

/** The arguments of {@link getDisks}. */
export interface GetDisksArgs {
    /** The node, as "host" or "host:port". */
    node: string;
    /** A control plane that forwards the call. Default: the node is dialled directly. */
    endpoint?: string;
    /** The cluster's secrets, or a talosconfig. Default: none, which is enough for a node in maintenance. */
    secrets?: SecretsBundle;
}

/** A disk of a node. A text that the disk does not report is empty. */
export interface Disk {
    /** Like "/dev/sda". */
    path: string;
    /** In bytes. */
    size: number;
    /** The kind of drive. */
    type: "unknown" | "ssd" | "hdd" | "nvme" | "sd" | "cd";
    /** The model's name. */
    model: string;
    /** The serial number. */
    serial: string;
    /** The kernel's module alias. */
    modalias: string;
    /** The disk's UUID. */
    uuid: string;
    /** The world-wide identifier. */
    wwid: string;
    /** Its place on the bus. */
    busPath: string;
    /** Whether Talos is installed on it. */
    isSystemDisk: boolean;
    /** Whether it cannot be written. */
    readonly: boolean;
}

/** The result of {@link getDisks}. */
export interface GetDisksResult {
    /** In the node's own order. */
    disks: Disk[];
}

/** The disks of a node, configured or in maintenance. */
export function getDisks(args: GetDisksArgs): Promise<GetDisksResult> {
    return ask(disks, args);
}

/** {@link getDisks} for inputs. */
export function getDisksOutput(args: Omit<NodeArgs, "secrets"> & Partial<NodeArgs>): Output<GetDisksResult> {
    return askOutput(disks, args);
}

/** The arguments of {@link getHealth}. */
export interface GetHealthArgs extends GetDisksArgs {
    /** The cluster's secrets, or a talosconfig. */
    secrets: SecretsBundle;
    /** The addresses of the control planes that there should be. Default: those that the node has discovered. */
    controlPlanes?: string[];
    /** The addresses of the workers that there should be. Default: those that the node has discovered. */
    workers?: string[];
    /** Whether Kubernetes's checks follow those of Talos and etcd. They need a CNI. Default true. */
    kubernetes?: boolean;
    /** How long the checks may take to pass, like "10m". Default "30s". */
    timeout?: string;
}

/** The result of {@link getHealth}. */
export interface GetHealthResult {
    /** Whether every check passed. */
    healthy: boolean;
    /** If not, the one that did not, and why. */
    problem?: string;
}

/** Runs the checks of `talosctl health` on a control plane. */
export function getHealth(args: GetHealthArgs): Promise<GetHealthResult> {
    return ask(health, args);
}

/** {@link getHealth} for inputs. */
export function getHealthOutput(
    args: InputFields<Omit<GetHealthArgs, keyof NodeArgs>> & NodeArgs,
): Output<GetHealthResult> {
    return askOutput(health, args);
}

/** The arguments of {@link getVersions}. */
export interface GetVersionsArgs {
    /** Default "https://factory.talos.dev". */
    factoryUrl?: string;
}

/** The result of {@link getVersions}. */
export interface GetVersionsResult {
    /** Oldest first, with pre-releases. */
    versions: string[];
    /** The newest that is not a pre-release. */
    latest: string;
}

/** The Talos versions that a factory builds. */
export function getVersions(args: GetVersionsArgs = {}): Promise<GetVersionsResult> {
    return ask(versions, args);
}

/** {@link getVersions} for inputs. */
export function getVersionsOutput(args: InputFields<GetVersionsArgs> = {}): Output<GetVersionsResult> {
    return askOutput(versions, args);
}

/** The arguments of {@link getExtensions}. */
export interface GetExtensionsArgs extends GetVersionsArgs {
    /** A full version, like "v1.12.6". */
    talosVersion: string;
}

/** An official system extension. */
export interface Extension {
    /** As a schematic names it, like "siderolabs/qemu-guest-agent". */
    name: string;
    /** Its container image. */
    ref: string;
    /** That image's digest. */
    digest: string;
    /** Who maintains it. */
    author: string;
    /** What it is for. */
    description: string;
}

/** The result of {@link getExtensions}. */
export interface GetExtensionsResult {
    /** In the factory's own order. */
    extensions: Extension[];
}

/** The official extensions that a factory has for a Talos version. */
export function getExtensions(args: GetExtensionsArgs): Promise<GetExtensionsResult> {
    return ask(extensions, args);
}

/** {@link getExtensions} for inputs. */
export function getExtensionsOutput(args: InputFields<GetExtensionsArgs>): Output<GetExtensionsResult> {
    return askOutput(extensions, args);
}
