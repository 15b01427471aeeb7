/** Where the images of a Talos version and schematic are, and what an installer's name says. */
import { parseArguments } from "../../util/parse";
import * as z from "../../util/zod";
import { isVersion, minorOf, talosVersion } from "../config/versions";
import { EMPTY_SCHEMATIC, factoryUrl, locateSchematic, PUBLIC_FACTORY, schematicChoice } from "./schematic";

const STOCK_INSTALLER = "ghcr.io/siderolabs/installer";
/** From this minor on, the stock installer comes only from the factory. */
const FACTORY_ONLY = 14;

export const imageFields = {
    talosVersion,
    schematic: schematicChoice.optional(),
    factoryUrl: factoryUrl.optional(),
    platform: z
        .string()
        .regex(/^[a-z][a-zA-Z0-9-]*$/, 'must be a platform like "metal" or "nocloud"')
        .optional(),
    secureBoot: z.boolean().optional(),
};

export const imageInputs = z.strictObject({
    ...imageFields,
    arch: z.enum(["amd64", "arm64"]).default("amd64"),
    diskFormat: z
        .string()
        .regex(/^[a-z0-9]+(\.[a-z0-9]+)*$/, 'must be a file ending like "qcow2" or "raw.xz"')
        .default("qcow2"),
});

type Image = z.output<z.ZodObject<typeof imageFields>>;

export function installerFor(image: Image): string {
    const { talosVersion, platform = "metal", secureBoot } = image;
    const isStock = !image.schematic && !image.factoryUrl && platform === "metal" && !secureBoot;
    if (isStock && minorOf(talosVersion) < FACTORY_ONLY) return `${STOCK_INSTALLER}:${talosVersion}`;
    const { id, factoryUrl } = locateSchematic(image);
    return `${new URL(factoryUrl).host}/${platform}-installer${secureBoot ? "-secureboot" : ""}/${id}:${talosVersion}`;
}

export function imageUrls(args: unknown) {
    const image = parseArguments("talos.imageUrls", imageInputs, args);
    const { talosVersion, platform = "metal", arch } = image;
    const { id, factoryUrl } = locateSchematic(image);
    const name = `${platform}-${arch}${image.secureBoot ? "-secureboot" : ""}`;
    const folder = `${factoryUrl}/image/${id}/${talosVersion}`;
    return {
        installer: installerFor(image),
        iso: `${folder}/${name}.iso`,
        disk: `${folder}/${name}.${image.diskFormat}`,
        kernel: `${folder}/kernel-${arch}`,
        initramfs: `${folder}/initramfs-${arch}.xz`,
        pxe: `${factoryUrl === PUBLIC_FACTORY ? "https://pxe.factory.talos.dev" : factoryUrl}/pxe/${id}/${talosVersion}/${name}`,
    };
}

function splitImage(image: string): { repository: string; tag: string } {
    const [, repository = "", tag = ""] = /^(.*?)(?::([^:/@]+))?(?:@.*)?$/s.exec(image) ?? [];
    return { repository, tag };
}

/** The version in an image's tag, if the tag is one. */
export function versionOfImage(image: string): string | undefined {
    const { tag } = splitImage(image);
    return isVersion(tag) ? tag.replace(/^v?/, "v") : undefined;
}

/** Nothing for a custom build, whose name does not say what is in it. */
export function schematicOfImage(image: string): string | undefined {
    const { repository } = splitImage(image);
    if (repository === STOCK_INSTALLER) return EMPTY_SCHEMATIC;
    return /installer(?:-secureboot)?\/([0-9a-f]{64})$/.exec(repository)?.[1];
}

/** What an installer was built for. Nothing for a custom build. */
export function targetOfImage(image: string): { platform: string; secureBoot: boolean } | undefined {
    if (!schematicOfImage(image)) return undefined;
    const [, platform = "metal", secureBoot] = /(?:([^/]+)-)?installer(-secureboot)?\/[0-9a-f]{64}/.exec(image) ?? [];
    return { platform, secureBoot: secureBoot !== undefined };
}

/** The same image in another version. */
export function retag(image: string, talosVersion: string): string {
    const { repository } = splitImage(image);
    return repository === STOCK_INSTALLER ? installerFor({ talosVersion }) : `${repository}:${talosVersion}`;
}
