/** ssh2 reads no PKCS#8, which is what `openssl genpkey` and Pulumi's `tls.PrivateKey` write. Node does. */
import { createPrivateKey, type KeyObject } from "node:crypto";

export const isPkcs8 = (text: string): boolean => /^-----BEGIN (ENCRYPTED )?PRIVATE KEY-----/.test(text);

/** The same key in a form that ssh2 reads. Nothing if it does not open, or is of a kind that SSH does not use. */
export function fromPkcs8(text: string, passphrase = ""): string | undefined {
    try {
        const key = createPrivateKey({ key: text, passphrase });
        if (key.asymmetricKeyType === "ed25519") return inOpenSshForm(key);
        return key.export({ type: key.asymmetricKeyType === "ec" ? "sec1" : "pkcs1", format: "pem" }).toString();
    } catch {
        return undefined;
    }
}

function uint32(value: number): Buffer {
    const bytes = Buffer.alloc(4);
    bytes.writeUInt32BE(value);
    return bytes;
}

const strings = (...parts: (string | Buffer)[]) =>
    Buffer.concat(parts.flatMap((part) => [uint32(part.length), Buffer.from(part)]));

/** As OpenSSH's `PROTOCOL.key` describes it. Ed25519 has no older form. */
function inOpenSshForm(key: KeyObject): string {
    const { d = "", x = "" } = key.export({ format: "jwk" });
    const [seed, point] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
    const secret = Buffer.concat([
        uint32(0),
        uint32(0),
        strings("ssh-ed25519", point, Buffer.concat([seed, point]), ""),
    ]);
    const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, -secret.length & 7));
    const file = Buffer.concat([
        Buffer.from("openssh-key-v1\0"),
        strings("none", "none", ""),
        uint32(1),
        strings(strings("ssh-ed25519", point), Buffer.concat([secret, padding])),
    ]);
    const label = "OPENSSH PRIVATE KEY";
    return `-----BEGIN ${label}-----\n${file.toString("base64")}\n-----END ${label}-----`;
}
