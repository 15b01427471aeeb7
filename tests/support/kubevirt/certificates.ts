import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { KeyObject, webcrypto } from "node:crypto";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

export interface Identity {
    cert: string;
    key: string;
}

/** A new CA, with a certificate for loopback servers and one for the cluster's administrator. */
export async function newCertificates(): Promise<{ ca: string; server: Identity; admin: Identity }> {
    const authority = await newKeys();
    const issue = async (subject: string, keys, extensions): Promise<Identity> => {
        const certificate = await x509.X509CertificateGenerator.create({
            subject,
            issuer: "CN=lab",
            publicKey: keys.publicKey,
            signingKey: authority.privateKey,
            signingAlgorithm: ALGORITHM,
            notBefore: new Date(Date.now() - 3_600_000),
            extensions,
        });
        const key = KeyObject.from(keys.privateKey).export({ type: "sec1", format: "pem" }) as string;
        return { cert: `${certificate.toString()}\n`, key };
    };
    const loopback = new x509.SubjectAlternativeNameExtension([{ type: "ip", value: "127.0.0.1" }]);
    return {
        ca: (await issue("CN=lab", authority, [new x509.BasicConstraintsExtension(true, undefined, true)])).cert,
        server: await issue("CN=server", await newKeys(), [loopback]),
        admin: await issue("CN=admin, O=system:masters", await newKeys(), []),
    };
}
