import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { z } from "zod";
import { ConfirmedError, messageOf } from "../core/errors";
import { parsedWith } from "../core/fields";
import type { StackConfig } from "../core/system";
import { readTextFile } from "../core/text";
import { parseUri } from "./uri";

/** The `connection` input of every libvirt resource and function. */
export const connection = z
    .strictObject({
        uri: parsedWith(z.string(), (uri) => (parseUri(uri), uri)).optional(),
    })
    .optional();

export interface Settings {
    uri: string;
}

export function settingsOf(inputs: { connection?: z.output<typeof connection> }, config: StackConfig): Settings {
    const uri = inputs.connection?.uri ?? configuredUri(config) ?? "qemu:///system";
    try {
        parseUri(uri);
    } catch (error) {
        throw new ConfirmedError(`the configured URI (libvirt:uri or LIBVIRT_DEFAULT_URI) ${messageOf(error)}`);
    }
    return { uri };
}

/** The URI in stack config, else where `virsh` would look. */
export function configuredUri(config: StackConfig): string | undefined {
    return config.get("libvirt:uri") || process.env.LIBVIRT_DEFAULT_URI || uriInClientFile();
}

function uriInClientFile(): string | undefined {
    const folder = process.getuid?.() === 0 ? "/etc" : (process.env.XDG_CONFIG_HOME ?? path.join(homedir(), ".config"));
    const file = path.join(folder, "libvirt/libvirt.conf");
    return existsSync(file)
        ? /^\s*uri_default\s*=\s*["'](.+?)["']/m.exec(readTextFile(file, "libvirt's settings"))?.[1]
        : undefined;
}
