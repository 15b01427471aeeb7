/** The client's side of libvirt's TLS: where its files are, and whether they can work. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { ConfirmedError } from "../../../util/errors";
import { cleanText, readTextFile } from "../../../util/text";
import type { TlsSettings } from "../../connection";

type Part = "caCert" | "clientCert" | "clientKey";

const SYSTEM_FILES: Record<Part, string> = {
    caCert: "/etc/pki/CA/cacert.pem",
    clientCert: "/etc/pki/libvirt/clientcert.pem",
    clientKey: "/etc/pki/libvirt/private/clientkey.pem",
};

export interface Pem {
    text: string;
    /** A file, or the input's name. */
    origin: string;
}

export interface Certificates {
    ca?: Pem;
    client?: { cert: Pem; key: Pem };
}

/** The inputs, else the files in `pkiPath`, else the user's or the system's files. */
export function findCertificates(settings: TlsSettings, pkiPath: string | undefined, needsCa: boolean): Certificates {
    const find = (part: Part): Pem | undefined => {
        const given = settings[part];
        if (given) return { text: cleanText(given), origin: `tls.${part}` };
        const name = path.basename(SYSTEM_FILES[part]);
        const file = pkiPath
            ? path.join(pkiPath, name)
            : [path.join(homedir(), ".pki/libvirt", name), SYSTEM_FILES[part]].find(existsSync);
        return file === undefined ? undefined : { text: readTextFile(file, "the TLS file"), origin: file };
    };
    const [ca, cert, key] = [needsCa ? find("caCert") : undefined, find("clientCert"), find("clientKey")];
    if (needsCa && !ca) {
        throw new ConfirmedError(
            `there is no CA certificate to check the server with. Give tls.caCert or the URI's pkipath, or install ${SYSTEM_FILES.caCert}. ` +
                "A URI with a host and no transport means TLS: for SSH, write qemu+ssh://",
        );
    }
    if (ca) currentCertificate(ca, "the CA certificate");
    if (!cert && !key) return { ca };
    if (!cert || !key)
        throw new ConfirmedError(
            `${(cert ?? key)?.origin} is not enough by itself: give both tls.clientCert and tls.clientKey`,
        );
    checkPair(cert, key);
    return { ca, client: { cert, key } };
}

/** Why a certificate is not valid now; nothing if it is. */
export function validityProblem({ validFrom, validTo }: X509Certificate): string | undefined {
    const [from, to, now] = [new Date(validFrom), new Date(validTo), new Date()];
    if (now > to) return `expired on ${to.toISOString()}. Renew it`;
    return now < from ? `is not valid until ${from.toISOString()}. Check this machine's clock` : undefined;
}

/** The first one that is valid now. A CA bundle may still hold expired ones. */
function currentCertificate({ text, origin }: Pem, what: string): X509Certificate {
    let all: X509Certificate[];
    try {
        const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [text];
        all = blocks.map((block) => new X509Certificate(block));
    } catch {
        throw new ConfirmedError(`${what} (${origin}) is not the text of a PEM certificate`);
    }
    const current = all.find((certificate) => !validityProblem(certificate));
    if (!current) throw new ConfirmedError(`${what} (${origin}) ${all.map(validityProblem)[0]}`);
    return current;
}

function checkPair(cert: Pem, key: Pem): void {
    // Only the first of a chain is the client's own.
    const own = { ...cert, text: cert.text.split(/(?<=-----END CERTIFICATE-----)/)[0] ?? "" };
    const certificate = currentCertificate(own, "the client certificate");
    let isPair: boolean;
    try {
        isPair = certificate.checkPrivateKey(createPrivateKey({ key: key.text, passphrase: "" }));
    } catch {
        throw new ConfirmedError(`the client key (${key.origin}) is not the text of an unencrypted PEM private key`);
    }
    if (!isPair)
        throw new ConfirmedError(`the client key (${key.origin}) does not belong to the certificate (${cert.origin})`);
}
