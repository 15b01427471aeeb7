/** A charm in a file, as `charmcraft pack` makes it. */
import { readFileSync } from "node:fs";
import type * as Fflate from "fflate";
import { ConfirmedError, messageOf } from "../../util/errors";
import { decodeText, expandHome, LARGEST_TEXT } from "../../util/text";
import { mapValues } from "../../util/values";
import * as z from "../../util/zod";
import type { Content } from "../client/upload";
import { fileContent } from "./content";
import { configSchema, metadataSchema, parseFile, type Metadata, type Options } from "./metadata";

const manifestSchema = z.object({
    bases: z
        .array(
            z.object({ name: z.string(), channel: z.coerce.string(), architectures: z.array(z.string()).default([]) }),
        )
        .default([]),
});

export interface Archive extends Metadata {
    options: Options;
    bases: z.output<typeof manifestSchema>["bases"];
}

export interface LocalCharm extends Archive {
    content: Content;
    /** SHA-256, in hex. */
    digest: string;
}

const DESCRIPTIONS = ["metadata.yaml", "manifest.yaml", "config.yaml"];

export function parseArchive(bytes: Uint8Array, path: string): Archive {
    const { unzipSync } = require("fflate") as typeof Fflate;
    try {
        const files = unzipSync(bytes, {
            filter: ({ name, originalSize }) => DESCRIPTIONS.includes(name) && originalSize <= LARGEST_TEXT,
        });
        const texts: Record<string, string | undefined> = mapValues(files, decodeText);
        if (texts["metadata.yaml"] === undefined) throw new Error("it has no metadata.yaml");
        const parse = <Parsed>(name: string, schema: z.ZodType<Parsed>) => parseFile(name, schema, texts[name]);
        return {
            ...parse("metadata.yaml", metadataSchema),
            ...parse("manifest.yaml", manifestSchema),
            ...parse("config.yaml", configSchema),
        };
    } catch (error) {
        throw new ConfirmedError(`${path} is not a charm as \`charmcraft pack\` makes it: ${messageOf(error)}`);
    }
}

const archives = new WeakMap<Content, Archive>();

export async function readLocalCharm(path: string): Promise<LocalCharm> {
    const content = await fileContent(path);
    const archive = archives.get(content) ?? parseArchive(readFileSync(expandHome(path)), path);
    archives.set(content, archive);
    return { ...archive, content, digest: content.sha256.toString("hex") };
}
