import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { secret } from "../core/fields";
import type { StackConfig } from "../core/system";
import { ConfirmedError, messageOf } from "../util/errors";
import { parseArguments } from "../util/parse";
import { parsedWith } from "../util/schema";
import { readTextFile } from "../util/text";
import * as z from "../util/zod";
import { parseAddress } from "./client/transport/address";

const text = z.string().min(1, "must not be empty");
const pem = z
    .string()
    .includes("-----BEGIN ", { message: "must be PEM text. Read the file, or use the URI's pkipath" });

/** Takes what people paste: a line of `ssh-keygen -l`, of `ssh-keyscan` or of a `.pub` file. */
function parseHostKey(pasted: string): string {
    const found = pasted.match(
        /SHA256:[\w+/]{43}(?![\w+/])|(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)[ \t]+AAAA[\w+/=]+/g,
    );
    if (found?.length === 1) return found[0].replace(/\s+/, " ");
    throw new ConfirmedError('must be one fingerprint ("SHA256:…") or one public key ("ssh-ed25519 AAAA…")');
}

/** ssh2 names a certificate where it should name the signature's algorithm, so no server takes its login. */
export const NO_CERTIFICATES =
    "SSH certificates are not supported. Authorize the plain key, or let OpenSSH log in: run " +
    "`ssh -N -L SOCKET:/run/libvirt/libvirt-sock HOST`, and use the URI qemu+unix:///system?socket=SOCKET";

export const sshSettings = z.strictObject({
    privateKey: secret(
        z
            .string()
            .refine((key) => !/^\s*\S+-cert-v01@openssh\.com /.test(key), { error: NO_CERTIFICATES, abort: true })
            .regex(/PRIVATE KEY|PuTTY/, "must be the text of a private key. For a file, use the URI's keyfile"),
    ).optional(),
    passphrase: secret(z.string()).optional(),
    password: secret(z.string()).optional(),
    agent: z.union([text, z.literal(false)], { error: "must be the path of a socket, or false" }).optional(),
    hostKey: parsedWith(z.string(), parseHostKey).optional(),
    knownHostsFile: text.optional(),
    configFile: text.optional(),
    proxyJump: text.optional(),
});

const tls = z.strictObject({
    caCert: pem.optional(),
    clientCert: pem.optional(),
    clientKey: secret(pem).optional(),
    serverName: text.optional(),
});

/** The `connection` input of every libvirt resource and function. */
export const connection = z
    .strictObject({
        uri: parsedWith(z.string(), (uri) => (parseAddress(uri), uri)).optional(),
        ssh: sshSettings.optional(),
        tls: tls.optional(),
    })
    .optional();

export type SshSettings = z.output<typeof sshSettings>;
export type TlsSettings = z.output<typeof tls>;

export interface Settings {
    uri: string;
    ssh?: SshSettings;
    tls?: TlsSettings;
}

export function settingsOf(inputs: { connection?: z.output<typeof connection> }, config: StackConfig): Settings {
    const given = inputs.connection ?? {};
    const uri = given.uri ?? configuredUri(config) ?? "qemu:///system";
    // The stack's credentials are for the stack's host.
    const configured = <T>(key: string, schema: z.ZodType<T>) =>
        given.uri === undefined || given.uri === config.get("libvirt:uri")
            ? configuredObject(config, key, schema)
            : undefined;
    switch (transportOf(uri)) {
        case "ssh":
            return { uri, ssh: { ...configured("libvirt:ssh", sshSettings), ...given.ssh } };
        case "tls":
            return { uri, tls: { ...configured("libvirt:tls", tls), ...given.tls } };
        default:
            return { uri };
    }
}

export function secretsOf({ ssh, tls }: Settings): (string | undefined)[] {
    return [ssh?.privateKey, ssh?.passphrase, ssh?.password, tls?.clientKey];
}

function transportOf(uri: string): string {
    try {
        return parseAddress(uri).transport;
    } catch (error) {
        throw new ConfirmedError(`the configured URI (libvirt:uri or LIBVIRT_DEFAULT_URI) ${messageOf(error)}`);
    }
}

function configuredObject<T>(config: StackConfig, key: string, schema: z.ZodType<T>): T {
    let value: unknown;
    try {
        value = JSON.parse(config.get(key) || "{}");
    } catch {
        throw new ConfirmedError(
            `${key} must be an object. Set its parts with \`pulumi config set --path ${key}.NAME\``,
        );
    }
    return parseArguments(key, schema, value);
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
