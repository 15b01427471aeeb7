import type { Input, Output } from "@pulumi/pulumi";
import { schematic } from "../../providers/talos/resources/schematic";
import { declarationOf } from "../core/declared";
import { whenAt } from "../core/inputs";
import { ConfirmedResource } from "../core/resource";
import type { AdoptionArgs } from "./adoption";
import type { InputFields } from "./types";

/** What goes into an image beside Talos itself. Each field is empty by default. */
export interface Customization {
    /** Kernel arguments, in order. */
    extraKernelArgs?: string[];
    /** System extensions, by names like "siderolabs/qemu-guest-agent". */
    systemExtensions?: {
        /** Names like "siderolabs/qemu-guest-agent", in order. */
        officialExtensions?: string[];
    };
    /** First values of the META partition. */
    meta?: {
        /** From 0 to 255. */
        key: number;
        /** The text stored under the key. */
        value: string;
    }[];
    /** Config documents that are built into the image. Whoever has the schematic's id can read them. */
    embeddedMachineConfiguration?: string;
    /** The boot loader, like "sd-boot" or "grub". */
    bootloader?: string;
    /** For Secure Boot images. */
    secureboot?: {
        /** When the image enrols its keys, in the factory's terms. */
        enrollKeys?: string;
        /** Whether the well-known UEFI certificates are enrolled too. */
        includeWellKnownCertificates?: boolean;
    };
    /** For disk images. */
    diskImage?: {
        /** In bytes. */
        sectorSize?: number;
    };
}

/** Support for a single-board computer. */
export interface Overlay {
    /** Like "siderolabs/sbc-raspberrypi". */
    image: string;
    /** Like "rpi_generic". */
    name: string;
    /** The overlay's own options. Default: none. */
    options?: Record<string, unknown>;
}

/** An Image Factory schematic. A change makes it another schematic, with another id. */
export interface SchematicSpec {
    /** Extensions, kernel arguments and other additions to the image. Default: none. */
    customization?: Customization;
    /** Support for a single-board computer. Default: none. */
    overlay?: Overlay;
}

/** The inputs of {@link Schematic}. */
export interface SchematicArgs extends InputFields<SchematicSpec>, AdoptionArgs {
    /** The factory to register it with. Default "https://factory.talos.dev". A change replaces the resource. */
    factoryUrl?: Input<string | undefined>;
}

/** A schematic that an Image Factory knows, and so builds images for. A delete leaves it there. */
export class Schematic extends ConfirmedResource<SchematicArgs> {
    /** @internal */
    static override readonly definition = schematic;

    /** The id that the factory gave it. */
    declare readonly schematicId: Output<string>;
    /** The factory that has it. */
    declare readonly factoryUrl: Output<string>;

    /** @internal */
    protected override reference(): unknown {
        const path = ["customization", "extraKernelArgs"];
        const customization = whenAt(declarationOf(this)?.args, path, (extraKernelArgs) => ({ extraKernelArgs }));
        return { id: this.id, factoryUrl: this.factoryUrl, customization };
    }
}
