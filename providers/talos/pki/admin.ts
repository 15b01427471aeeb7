import { hkdfSync } from "node:crypto";
import { HOUR } from "../../util/time";
import { ed25519Key, issue, readKey, type KeyPair } from "./certificates";

export const DAY = 24 * HOUR;
const TERM = 182 * DAY;

/** What a client of the Talos API needs. All three are PEM in base64. */
export interface Credentials extends KeyPair {
    ca: string;
}

/**
 * An `os:admin` certificate. It follows from the authority and the half-year, so that it needs no state, makes no
 * diff from one run to the next, and always has at least half a year left.
 */
export function adminCredentials(authority: KeyPair, now = Date.now()): Credentials {
    const termStart = now - (now % TERM);
    const secret = readKey(authority.key).export({ type: "pkcs8", format: "der" });
    const seed = hkdfSync("sha256", secret, "pulumi-confirmed os:admin", String(termStart), 32);
    const pair = issue({
        key: ed25519Key(new Uint8Array(seed)),
        organization: "os:admin",
        // A node's clock may be behind.
        notBefore: termStart - DAY,
        notAfter: termStart + 2 * TERM,
        purposes: ["client"],
        issuer: authority,
    });
    return { ca: authority.crt, ...pair };
}
