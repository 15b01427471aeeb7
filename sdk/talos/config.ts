/** Machine configs and talosctl's config. Nothing here uses the network. */
import * as pulumi from "@pulumi/pulumi";
import * as generate from "../../providers/talos/config/generate";
import * as patch from "../../providers/talos/config/patch";
import * as talosconfig from "../../providers/talos/config/talosconfig";
import { call, lift } from "../core/functions";
import { whenResolved } from "../core/inputs";
import { derivedFrom } from "../core/marks";
import { anticipatedSchematic, recordedVersion } from "./anticipation";
import type { ImageArgs, SchematicInput } from "./images";
import { checkKnownPatches, rehearse } from "./rehearsal";
import { Secrets } from "./secrets";
import type { InputFields, NodeArgs, Patch, SecretsBundle } from "./types";

/** Chooses a disk by what it is. All that is given must match. Texts may hold `*`. */
export interface DiskSelector {
    /** Like ">= 100GB" or "< 1TiB". */
    size?: string;
    /** The kind of drive. */
    type?: "ssd" | "hdd" | "nvme" | "sd";
    /** The model's name. */
    model?: string;
    /** The serial number. */
    serial?: string;
    /** The kernel's module alias. */
    modalias?: string;
    /** The disk's UUID. */
    uuid?: string;
    /** The world-wide identifier. */
    wwid?: string;
    /** Its place on the bus. */
    busPath?: string;
}

/** The arguments of {@link generateConfig}. */
export interface GenerateConfigArgs extends ImageArgs {
    /** The cluster's name. */
    clusterName: string;
    /** The URL of the Kubernetes API, like "https://10.0.0.9:6443". */
    clusterEndpoint: string;
    /** The node's role. */
    machineType: "controlplane" | "worker";
    /** The cluster's secrets. */
    secrets: SecretsBundle;
    /** A full version. Default: the one that `Secrets` recorded, else the one that `talosVersion` was released with. */
    kubernetesVersion?: string;
    /**
     * The shape of the config, "v1.3" to "v1.14". Default: the one that `Secrets` recorded, else that of
     * `talosVersion`.
     */
    contract?: string;
    /**
     * A custom build of `talosVersion`, in place of a schematic. Default: the installer of the version and schematic.
     */
    installerImage?: string;
    /** The disk to install on, as a path or a selector. Default "/dev/sda". */
    installDisk?: string | DiskSelector;
    /** The node's name. Default: Talos takes one from DHCP, or generates one. */
    hostname?: string;
    /** Applied in order. Default: none. */
    patches?: Patch[];
}

/** The arguments of {@link generateConfigOutput}. */
export interface GenerateConfigOutputArgs
    extends InputFields<Omit<GenerateConfigArgs, "secrets" | "schematic" | "patches">>, SchematicInput {
    /** The cluster's secrets. The resource also supplies the default contract and Kubernetes version. */
    secrets: pulumi.Input<Secrets | SecretsBundle>;
    /** Applied in order. Default: none. */
    patches?: pulumi.Input<pulumi.Input<Patch>[] | undefined>;
}

/** A node's machine config, as YAML. It holds the cluster's keys. */
export function generateConfig(args: GenerateConfigArgs): string {
    return call(() => generate.generateConfig(args));
}

/** {@link generateConfig} for inputs. The result is secret. */
export function generateConfigOutput(args: GenerateConfigOutputArgs): pulumi.Output<string> {
    const fromSecrets = (key: "contract" | "kubernetesVersion") =>
        whenResolved(args[key], (given) => given ?? whenResolved(args.secrets, (one) => recordedVersion(one, key)));
    const complete = {
        ...args,
        secrets: whenResolved(args.secrets, (one) => (Secrets.isInstance(one) ? one.bundle : one)),
        schematic: whenResolved(args.schematic, anticipatedSchematic),
        contract: fromSecrets("contract"),
        kubernetesVersion: fromSecrets("kubernetesVersion"),
    };
    const config = lift(complete, generateConfig);
    const checked = pulumi.all([config, rehearse(complete, config)]).apply(([text]) => text);
    // A preview shows no part of the bundle, whether or not it is marked.
    return derivedFrom({ ...args, secrets: undefined }, pulumi.secret(checked));
}

/** A config with patches applied in order, as by `talosctl machineconfig patch`. */
export function patchConfig(config: string, patches: Patch[]): string {
    return call(() => patch.patchConfig(config, patches));
}

/** {@link patchConfig} for inputs. The result is secret. */
export function patchConfigOutput(
    config: pulumi.Input<string>,
    patches: pulumi.Input<pulumi.Input<Patch>[]>,
): pulumi.Output<string> {
    const patched = lift([config, patches], (args: [string, Patch[]]) => patchConfig(...args));
    const checked = pulumi.all([patched, checkKnownPatches(patches, patched)]).apply(([text]) => text);
    return derivedFrom([config, patches], pulumi.secret(checked));
}

/** The arguments of {@link generateTalosconfig}. */
export interface GenerateTalosconfigArgs {
    /** The name of the context. */
    clusterName: string;
    /** The cluster's secrets. */
    secrets: SecretsBundle;
    /** The control planes that talosctl dials. Default: none. */
    endpoints?: string[];
    /** The nodes that its commands are about. Default: none. */
    nodes?: string[];
}

/**
 * A config for talosctl with the `os:admin` role, as YAML. It stays the same for half a year and is then issued again,
 * so its certificate always has between six and twelve months left.
 */
export function generateTalosconfig(args: GenerateTalosconfigArgs): string {
    return call(() => talosconfig.generateTalosconfig(args));
}

/** {@link generateTalosconfig} for inputs. The result is secret. */
export function generateTalosconfigOutput(
    args: InputFields<Omit<GenerateTalosconfigArgs, "secrets">> & Pick<NodeArgs, "secrets">,
): pulumi.Output<string> {
    return pulumi.secret(lift(args, generateTalosconfig));
}
