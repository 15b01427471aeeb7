import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { KeyObject, webcrypto } from "node:crypto";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** A CA, and a certificate from it that holds no address, as a controller's need not, unless one is given. */
export async function makeCertificates(address?: string): Promise<{ ca: string; cert: string; key: string }> {
    const generate = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]) as Promise<CryptoKeyPair>;
    const [caKeys, keys] = [await generate(), await generate()];
    const common = { signingAlgorithm: ALGORITHM, notBefore: new Date(Date.now() - 3600_000) };
    const ca = await x509.X509CertificateGenerator.createSelfSigned({
        ...common,
        name: "CN=juju-ca",
        keys: caKeys,
        extensions: [new x509.BasicConstraintsExtension(true, undefined, true)],
    });
    const cert = await x509.X509CertificateGenerator.create({
        ...common,
        subject: "CN=Juju server certificate",
        issuer: ca.subject,
        publicKey: keys.publicKey,
        signingKey: caKeys.privateKey,
        extensions: [
            new x509.SubjectAlternativeNameExtension([
                address ? { type: "ip", value: address } : { type: "dns", value: "juju-apiserver" },
            ]),
        ],
    });
    const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }) as string;
    return { ca: ca.toString("pem"), cert: cert.toString("pem"), key };
}
