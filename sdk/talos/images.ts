/** Schematic ids and the addresses of images. Nothing here uses the network. */
import type { Input, Output } from "@pulumi/pulumi";
import { idOfSchematic, schematicSpec } from "../../providers/talos/image/schematic";
import * as urls from "../../providers/talos/image/urls";
import { parseArguments } from "../../providers/util/parse";
import { call, lift } from "../core/functions";
import type { Schematic, SchematicSpec } from "./schematic";
import type { InputFields, Inputs } from "./types";

/** Which build of Talos is meant. */
export interface ImageArgs {
    /** A full version, like "v1.12.6". */
    talosVersion: string;
    /** A schematic's id, or the schematic itself. A factory serves it only once it is registered. Default: none. */
    schematic?: string | SchematicSpec;
    /** The Image Factory. Default: that of a `Schematic` resource, else "https://factory.talos.dev". */
    factoryUrl?: string;
    /** Talos's platform, like "metal" or "nocloud". Default "metal". */
    platform?: string;
    /** Whether to use the Secure Boot images. Default false. */
    secureBoot?: boolean;
}

/** Where inputs are taken, a schematic may also be the resource. */
export interface SchematicInput {
    /** A schematic's id, the schematic itself, or the resource that registers it. Default: none. */
    schematic?: Input<Schematic | string | undefined> | Inputs<SchematicSpec>;
}

/** The arguments of {@link imageUrls}. */
export interface ImageUrlsArgs extends ImageArgs {
    /** Default "amd64". */
    arch?: "amd64" | "arm64";
    /** The ending of the disk image, like "qcow2" or "raw.xz". Default "qcow2". */
    diskFormat?: string;
}

/** Where the images of one build are. */
export interface ImageUrls {
    /** The container image that installs and upgrades it. */
    installer: string;
    /** The bootable ISO. */
    iso: string;
    /** The disk image, which can be the `source` of a `libvirt.Volume`. */
    disk: string;
    /** The kernel, for a direct boot. */
    kernel: string;
    /** The initramfs that goes with the kernel. */
    initramfs: string;
    /** The iPXE script. */
    pxe: string;
}

/** The id that an Image Factory gives a schematic. */
export function schematicId(schematic: SchematicSpec): string {
    return call(() => idOfSchematic(parseArguments("talos.schematicId", schematicSpec, schematic)));
}

/** {@link schematicId} for inputs. */
export function schematicIdOutput(schematic: Inputs<SchematicSpec>): Output<string> {
    return lift(schematic, schematicId);
}

/** The installer, ISO, disk and PXE addresses of a Talos version and schematic. */
export function imageUrls(args: ImageUrlsArgs): ImageUrls {
    return call(() => urls.imageUrls(args));
}

/** {@link imageUrls} for inputs. */
export function imageUrlsOutput(
    args: InputFields<Omit<ImageUrlsArgs, "schematic">> & SchematicInput,
): Output<ImageUrls> {
    return lift(args, imageUrls);
}
