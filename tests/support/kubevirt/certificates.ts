import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { KeyObject, webcrypto } from "node:crypto";

const KEY_TYPES = {
    ec: { format: "sec1", algorithm: { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" } },
    rsa: {
        format: "pkcs1",
        algorithm: {
            name: "RSASSA-PKCS1-v1_5",
            modulusLength: 2048,
            publicExponent: new Uint8Array([1, 0, 1]),
            hash: "SHA-256",
        },
    },
} as const;

export interface Identity {
    cert: string;
    key: string;
}

export type Certificates = Awaited<ReturnType<typeof newCertificates>>;

/** A new CA, with a certificate for loopback servers, also by these names, and one for the cluster's administrator. */
export async function newCertificates(type: keyof typeof KEY_TYPES = "ec", serverNames: string[] = []) {
    const { format, algorithm } = KEY_TYPES[type];
    const newKeys = () => webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
    const authority = await newKeys();
    const issue = async (subject: string, keys, extensions): Promise<Identity> => {
        const certificate = await x509.X509CertificateGenerator.create({
            subject,
            issuer: "CN=lab",
            publicKey: keys.publicKey,
            signingKey: authority.privateKey,
            signingAlgorithm: algorithm,
            notBefore: new Date(Date.now() - 3_600_000),
            extensions,
        });
        const key = KeyObject.from(keys.privateKey).export({ type: format, format: "pem" }) as string;
        return { cert: `${certificate.toString()}\n`, key };
    };
    const names = new x509.SubjectAlternativeNameExtension([
        { type: "ip", value: "127.0.0.1" },
        ...serverNames.map((value) => ({ type: "dns" as const, value })),
    ]);
    const { cert, key } = await issue("CN=lab", authority, [new x509.BasicConstraintsExtension(true, undefined, true)]);
    return {
        ca: cert,
        caKey: key,
        server: await issue("CN=server", await newKeys(), [names]),
        admin: await issue("CN=admin, O=system:masters", await newKeys(), []),
    };
}
