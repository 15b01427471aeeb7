/** Whether the server is the host that was meant. */
import { appendFileSync, mkdirSync } from "node:fs";
import path from "node:path";
import type { ServerHostKeyAlgorithm } from "ssh2";
import { ConfirmedError, messageOf, PassingError } from "../../../../util/errors";
import { readSshFile } from "./files";
import { fingerprint, knownHostName, knownHostsLine, knownKeys, typeOfKey, type KnownKey } from "./known-hosts";
import type { Hop } from "./route";

const ALGORITHMS: ServerHostKeyAlgorithm[] = [
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "rsa-sha2-512",
    "rsa-sha2-256",
];

export interface HostKeyCheck {
    /** In order of preference. A server has several keys, and must be asked for the kind that we know. */
    algorithms: ServerHostKeyAlgorithm[];
    /** Throws unless the key is to be trusted. */
    verify(key: Buffer): void;
}

export const NO_CHECK: HostKeyCheck = { algorithms: ALGORITHMS, verify: () => undefined };

function preferring(types: (string | undefined)[]): ServerHostKeyAlgorithm[] {
    const isKnown = (algorithm: string) => types.includes(algorithm.startsWith("rsa-") ? "ssh-rsa" : algorithm);
    return [...ALGORITHMS.filter(isKnown), ...ALGORITHMS.filter((algorithm) => !isKnown(algorithm))];
}

const shown = (key: Buffer) => `${typeOfKey(key)} ${fingerprint(key)}`;

/** `pin` is a fingerprint, or a public key as `type base64`. */
export function pinnedKey(hop: Hop, pin: string): HostKeyCheck {
    const [type, base64] = pin.split(" ");
    const expected = base64 ? fingerprint(Buffer.from(base64, "base64")) : pin;
    return {
        algorithms: preferring([type]),
        verify(key) {
            if (fingerprint(key) === expected) return;
            throw new ConfirmedError(
                `the host key of ${knownHostName(hop.host, hop.port)} is ${shown(key)}, but ssh.hostKey is ${expected}. ` +
                    "Either that is another of the host's keys, or the host was reinstalled, or this is another machine. " +
                    "Check the fingerprint on the host before you change ssh.hostKey",
            );
        },
    };
}

/** For keys that the machine itself has just given, by another way. It may have made new ones since. */
export function toldKeys(keys: Buffer[]): HostKeyCheck {
    return {
        algorithms: preferring(keys.map(typeOfKey)),
        verify(key) {
            if (keys.some((told) => told.equals(key))) return;
            throw new PassingError(`its host key is ${shown(key)}, which is none of those that the guest agent read`);
        },
    };
}

export function knownHostsCheck(hop: Hop): HostKeyCheck {
    const name = hop.hostKeyAlias ?? knownHostName(hop.host, hop.port);
    const files = [...hop.userKnownHosts, ...hop.globalKnownHosts].map((file) => ({ file, text: readSshFile(file) }));
    const listedFor = (host: string) => files.flatMap(({ file, text = "" }) => knownKeys(text, file, host));
    const plain = (keys: KnownKey[]) => keys.filter(({ marker }) => !marker);
    const listed = listedFor(name);
    const own = plain(listed);
    // OpenSSH also accepts, on another port, a key that is listed for the host alone.
    const portless = hop.hostKeyAlias || hop.port === 22 ? [] : listedFor(hop.host.toLowerCase());
    const trusted = own.length > 0 ? own : plain(portless);
    let accepted: Buffer | undefined;

    function verify(key: Buffer): void {
        const revoked = [...listed, ...portless].find((known) => known.marker === "@revoked" && known.key.equals(key));
        if (revoked) throw new ConfirmedError(`the host key of ${name}, ${shown(key)}, is revoked (${revoked.origin})`);
        if (accepted?.equals(key) || trusted.some((known) => known.key.equals(key))) return;
        const expected = own.find(({ type }) => type === typeOfKey(key)) ?? own[0];
        if (expected) {
            throw new ConfirmedError(
                `the host key of ${name} has changed: it is now ${shown(key)}, but ${expected.origin} has ` +
                    `${shown(expected.key)}. This may be another machine, or an attack. If the host was reinstalled, ` +
                    "check the new fingerprint on the host, then replace that line",
            );
        }
        if (accepted || !hop.acceptsNewKey) throw unknownKey(hop, name, key, listed);
        remember(hop, name, key);
        accepted = key;
    }

    return { algorithms: preferring(trusted.map(({ type }) => type)), verify };
}

function unknownKey(hop: Hop, name: string, key: Buffer, listed: KnownKey[]): Error {
    const hasAuthority = listed.some(({ marker }) => marker === "@cert-authority");
    return new ConfirmedError(
        `the host key of ${name} is not known: it is ${shown(key)}. ` +
            (hasAuthority ? "Host certificates (@cert-authority) are not supported. " : "") +
            "Compare that with what `ssh-keygen -lf` prints on the host for its /etc/ssh/ssh_host_*_key.pub. " +
            `If they agree, set ssh.hostKey to the fingerprint (not for a jump host), or add this line to ` +
            `${hop.userKnownHosts[0] ?? "known_hosts"}:\n${knownHostsLine(name, key)}`,
    );
}

function remember({ userKnownHosts: [file], hashesKnownHosts }: Hop, name: string, key: Buffer): void {
    if (!file) return;
    try {
        mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
        const gap = /[^\n]$/.test(readSshFile(file) ?? "") ? "\n" : "";
        appendFileSync(file, `${gap}${knownHostsLine(name, key, { hashed: hashesKnownHosts })}\n`);
    } catch (error) {
        // Going on would accept a new key each time, which is no check at all.
        throw new ConfirmedError(`cannot record the new host key of ${name}, ${shown(key)}: ${messageOf(error)}`);
    }
}
