/** Keys and certificates in the forms that Talos keeps them. */
import { createHash, createPrivateKey, createPublicKey, sign, X509Certificate, type KeyObject } from "node:crypto";
import * as der from "./der";

/** Both are PEM in base64. */
export interface KeyPair {
    crt: string;
    key: string;
}

export const toBase64 = (text: string): string => Buffer.from(text).toString("base64");
export const fromBase64 = (encoded: string): string => Buffer.from(encoded, "base64").toString();

export const readCertificate = (encoded: string): X509Certificate => new X509Certificate(fromBase64(encoded));

/** Talos labels an Ed25519 key in a way of its own, which OpenSSL refuses. */
export const standardKeyPem = (encoded: string): string => fromBase64(encoded).replaceAll("ED25519 PRIVATE", "PRIVATE");

export const readKey = (encoded: string): KeyObject => createPrivateKey(standardKeyPem(encoded));

export function writeKey(key: KeyObject): string {
    const type = key.asymmetricKeyType === "ec" ? "sec1" : key.asymmetricKeyType === "rsa" ? "pkcs1" : "pkcs8";
    const pem = key.export({ type, format: "pem" }).toString();
    return toBase64(pem.replace(/(BEGIN|END) PRIVATE/g, "$1 ED25519 PRIVATE"));
}

const ED25519 = der.sequence(der.objectId("1.3.101.112"));

export function ed25519Key(seed: Uint8Array): KeyObject {
    const key = der.sequence(der.element(0x02, Buffer.from([0])), ED25519, der.octets(der.octets(seed)));
    return createPrivateKey({ key, format: "der", type: "pkcs8" });
}

const ALGORITHMS: Record<string, Buffer> = {
    ed25519: ED25519,
    ec: der.sequence(der.objectId("1.2.840.10045.4.3.2")),
    rsa: der.sequence(der.objectId("1.2.840.113549.1.1.11"), der.NULL),
};

const PURPOSES = { server: der.objectId("1.3.6.1.5.5.7.3.1"), client: der.objectId("1.3.6.1.5.5.7.3.2") };

export interface CertificateRequest {
    key: KeyObject;
    organization?: string;
    commonName?: string;
    notBefore: number;
    notAfter: number;
    purposes: (keyof typeof PURPOSES)[];
    /** Encoded `GeneralName`s. */
    alternativeNames?: Buffer[];
    /** Without one, the certificate is that of an authority and signs itself. */
    issuer?: KeyPair;
}

export function issue(request: CertificateRequest): KeyPair {
    const { key, issuer, notBefore, notAfter } = request;
    const signer = issuer ? readKey(issuer.key) : key;
    const algorithm = ALGORITHMS[signer.asymmetricKeyType ?? ""];
    if (!algorithm) throw new Error(`cannot sign with a key of type ${signer.asymmetricKeyType}`);
    const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
    const digest = createHash("sha256").update(publicKey).update(String(notBefore)).digest();
    const subject = distinguishedName(request);
    const body = der.sequence(
        der.element(0xa0, der.element(0x02, Buffer.from([2]))),
        der.element(0x02, Buffer.from([1]), digest.subarray(0, 15)),
        algorithm,
        issuer ? subjectOf(issuer) : subject,
        der.sequence(der.time(notBefore), der.time(notAfter)),
        subject,
        publicKey,
        der.element(0xa3, der.sequence(...extensions(request, digest.subarray(0, 20)))),
    );
    const signature = sign(algorithm === ED25519 ? null : "sha256", body, signer);
    const certificate = new X509Certificate(der.sequence(body, algorithm, der.bits(signature)));
    return { crt: toBase64(certificate.toString()), key: writeKey(key) };
}

function distinguishedName({ organization, commonName }: CertificateRequest): Buffer {
    const part = (id: string, value?: string) =>
        value ? [der.set(der.sequence(der.objectId(id), der.text(value)))] : [];
    return der.sequence(...part("2.5.4.10", organization), ...part("2.5.4.3", commonName));
}

/** As encoded there, because verifiers compare names byte by byte. */
function subjectOf({ crt }: KeyPair): Buffer {
    const [body] = der.children(readCertificate(crt).raw) as [Buffer];
    // The version, tagged 0xa0, is optional.
    return der.children(body).filter((part) => part[0] !== 0xa0)[4] as Buffer;
}

function extensions({ issuer, purposes, alternativeNames }: CertificateRequest, keyId: Buffer): Buffer[] {
    const extension = (id: string, value: Buffer, ...critical: Buffer[]) =>
        der.sequence(der.objectId(id), ...critical, der.octets(value));
    const signing = der.bits(Buffer.from([0x80]), 7);
    const signingCertificates = der.bits(Buffer.from([0x84]), 2);
    return [
        extension("2.5.29.15", issuer ? signing : signingCertificates, der.TRUE),
        extension("2.5.29.37", der.sequence(...purposes.map((purpose) => PURPOSES[purpose]))),
        ...(issuer ? [] : [extension("2.5.29.19", der.sequence(der.TRUE), der.TRUE)]),
        ...(issuer ? [] : [extension("2.5.29.14", der.octets(keyId))]),
        ...(alternativeNames ? [extension("2.5.29.17", der.sequence(...alternativeNames))] : []),
    ];
}
