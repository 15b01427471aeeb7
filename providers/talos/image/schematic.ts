/** Image Factory schematics and their ids. */
import { createHash } from "node:crypto";
import { ConfirmedError } from "../../util/errors";
import { isBag, memoized, type Bag } from "../../util/values";
import { yamlLibrary } from "../../util/yaml";
import * as z from "../../util/zod";

// The order of the keys is the factory's own, and the id depends on it.
export const overlay = z.strictObject({
    image: z.string().min(1),
    name: z.string().min(1),
    options: z.record(z.string(), z.unknown()).optional(),
});

export const customization = z.strictObject({
    embeddedMachineConfiguration: z.string().optional(),
    extraKernelArgs: z.array(z.string()).optional(),
    meta: z.array(z.strictObject({ key: z.int().min(0).max(255), value: z.string() })).optional(),
    systemExtensions: z.strictObject({ officialExtensions: z.array(z.string()).optional() }).optional(),
    bootloader: z.string().optional(),
    secureboot: z
        .strictObject({ enrollKeys: z.string().optional(), includeWellKnownCertificates: z.boolean().optional() })
        .optional(),
    diskImage: z.strictObject({ sectorSize: z.int().min(0).optional() }).optional(),
});

export const schematicSpec = z.strictObject({ overlay: overlay.optional(), customization: customization.optional() });

export type SchematicSpec = z.output<typeof schematicSpec>;

export const EMPTY_SCHEMATIC = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba";

const isEmpty = (value: unknown) => !value || (typeof value === "object" && Object.keys(value).length === 0);

function withoutEmpty(bag: Bag): Bag {
    const entries = Object.entries(bag).map(([key, value]) => [key, isBag(value) ? withoutEmpty(value) : value]);
    return Object.fromEntries(entries.filter(([, value]) => !isEmpty(value))) as Bag;
}

function sorted(value: unknown): unknown {
    if (!isBag(value)) return Array.isArray(value) ? value.map(sorted) : value;
    const keys = Object.keys(value).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    return Object.fromEntries(keys.map((key) => [key, sorted(value[key])]));
}

/** The text that the factory hashes. */
export function schematicText({ overlay, customization = {} }: SchematicSpec): string {
    const options = isEmpty(overlay?.options) ? undefined : sorted(overlay?.options);
    const schematic = { overlay: overlay && { ...overlay, options }, customization: withoutEmpty(customization) };
    const text = yamlLibrary().stringify(schematic, { indent: 4, lineWidth: 0, compat: "yaml-1.1" });
    // Before a text that begins with a space, the library announces an indent of 2 whatever it uses.
    return text.replace(/^( {4}embeddedMachineConfiguration: \|)2/m, (_, start: string) => `${start}4`);
}

export const idOfSchematic = memoized((spec: SchematicSpec): string =>
    createHash("sha256").update(schematicText(spec)).digest("hex"),
);

export const PUBLIC_FACTORY = "https://factory.talos.dev";

export const factoryUrl = z
    .url({ protocol: /^https?$/, error: `must be a URL like ${PUBLIC_FACTORY}` })
    .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), "must hold no password, query or fragment")
    .overwrite((url) => url.replace(/\/+$/, ""));

const id = z.string().regex(/^[0-9a-f]{64}$/, "is not a schematic id, which is 64 lower-case hex digits");

const registered = z.strictObject({ id, factoryUrl, customization: customization.optional() });

/** An id, the schematic itself, or what stands for a `Schematic` resource. */
export const schematicChoice = z.union([id, registered, schematicSpec], {
    error: ({ errors }) => errors.at(-1)?.map(({ path, message }) => `${path.join(".")} ${message}`.trim())[0],
});

export interface ImageSource {
    schematic?: z.output<typeof schematicChoice>;
    factoryUrl?: string;
}

/** An id alone does not tell them. */
export const kernelArgsOfSchematic = (schematic: ImageSource["schematic"]): string[] =>
    (typeof schematic === "object" && schematic.customization?.extraKernelArgs) || [];

/** Which schematic is meant, and which factory has it. */
export function locateSchematic({ schematic = EMPTY_SCHEMATIC, factoryUrl }: ImageSource) {
    if (typeof schematic === "string" || !("id" in schematic)) {
        const id = typeof schematic === "string" ? schematic : idOfSchematic(schematic);
        return { id, factoryUrl: factoryUrl ?? PUBLIC_FACTORY };
    }
    if (factoryUrl === undefined || factoryUrl === schematic.factoryUrl) return schematic;
    throw new ConfirmedError(
        `the schematic is registered with ${schematic.factoryUrl}, but factoryUrl is ${factoryUrl}`,
    );
}
