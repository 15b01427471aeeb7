/** OpenSSH's `known_hosts` format. */
import { createHash, createHmac, randomBytes } from "node:crypto";
import { matchesList } from "./patterns";

export interface KnownKey {
    marker?: "@revoked" | "@cert-authority";
    type: string;
    /** In SSH's wire format. */
    key: Buffer;
    /** "/etc/ssh/ssh_known_hosts, line 3". */
    origin: string;
}

export function fingerprint(key: Buffer): string {
    return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}

/** The name that a key in wire format starts with, such as `ssh-ed25519`. */
export function typeOfKey(key: Buffer): string | undefined {
    const end = key.length > 4 ? 4 + key.readUInt32BE(0) : Infinity;
    return end < key.length ? key.toString("latin1", 4, end) : undefined;
}

/** From the words `type base64`; nothing if they are not a key of that type. */
export function parsePublicKey(type = "", base64 = ""): Buffer | undefined {
    const key = Buffer.from(base64, "base64");
    return typeOfKey(key) === type ? key : undefined;
}

/** How a host is written in the file. */
export function knownHostName(host: string, port: number): string {
    return port === 22 ? host.toLowerCase() : `[${host.toLowerCase()}]:${port}`;
}

/** The keys listed for a name. Like OpenSSH, passes over lines that it cannot read. */
export function knownKeys(text: string, file: string, name: string): KnownKey[] {
    return text.split("\n").flatMap((line, index) => {
        const words = line.trim().split(/\s+/, 4);
        const marker = words[0]?.startsWith("@") ? words.shift() : undefined;
        const [hosts = "", type = "", base64] = words;
        if (marker !== undefined && marker !== "@revoked" && marker !== "@cert-authority") return [];
        const key = !hosts.startsWith("#") && namesHost(hosts, name) && parsePublicKey(type, base64);
        return key ? [{ marker, type, key, origin: `${file}, line ${index + 1}` }] : [];
    });
}

export function knownHostsLine(name: string, key: Buffer, { hashed = false } = {}): string {
    return `${hashed ? hashName(name, randomBytes(20)) : name} ${typeOfKey(key)} ${key.toString("base64")}`;
}

function namesHost(hosts: string, name: string): boolean {
    if (!hosts.startsWith("|")) return matchesList(hosts.split(","), name);
    return hosts === hashName(name, Buffer.from(hosts.split("|")[2] ?? "", "base64"));
}

function hashName(name: string, salt: Buffer): string {
    return `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update(name).digest("base64")}`;
}
