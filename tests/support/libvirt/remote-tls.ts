/** Certificates, and a private libvirtd that listens for TLS and plain TCP. Root only. */
import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { KeyObject, webcrypto } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../cleanup";
import { start, until } from "../processes";
import { Daemon } from "./daemon";
import { Relay } from "./remote-relay";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY = 86_400_000;

export interface Issued {
    name: string;
    cert: string;
    key: string;
    keys: webcrypto.CryptoKeyPair;
}

/** Without `ca`, makes one. A negative `days` gives a certificate that has expired. */
export async function issue(name: string, ca?: Issued, days = 30): Promise<Issued> {
    const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
    const { keyCertSign, digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
    const certificate = await x509.X509CertificateGenerator.create({
        subject: `CN=${name}`,
        issuer: `CN=${(ca ?? { name }).name}`,
        notBefore: new Date(Date.now() - 90 * DAY),
        notAfter: new Date(Date.now() + days * DAY),
        signingAlgorithm: ALGORITHM,
        publicKey: keys.publicKey,
        signingKey: (ca?.keys ?? keys).privateKey,
        extensions: [
            new x509.BasicConstraintsExtension(!ca, undefined, true),
            new x509.KeyUsagesExtension(ca ? digitalSignature | keyEncipherment : keyCertSign, true),
            new x509.SubjectAlternativeNameExtension([
                { type: "dns", value: name },
                { type: "ip", value: "127.0.0.1" },
            ]),
        ],
    });
    const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }) as string;
    return { name, cert: `${certificate.toString("pem")}\n`, key, keys };
}

/** Runs among the daemon's networks, and offers its ports on unix sockets, which can be reached from outside. */
const BRIDGE = `const net = require("node:net");
for (const port of [16514, 16509]) {
    net.createServer((outer) => {
        const inner = net.connect({ port, host: "127.0.0.1", noDelay: true });
        outer.on("error", () => inner.destroy()).pipe(inner).on("error", () => outer.destroy()).pipe(outer);
    }).listen(process.argv[1] + "/" + port);
}`;

export async function startListeningDaemon() {
    const pkiPath = scratchFolder("pki");
    const ca = await issue("lab-ca");
    const [server, client] = [await issue("host.example", ca), await issue("operator", ca)];
    const files = {
        cacert: ca.cert,
        servercert: server.cert,
        serverkey: server.key,
        clientcert: client.cert,
        clientkey: client.key,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(path.join(pkiPath, `${name}.pem`), text);
    const daemon = await Daemon.start({
        flags: "--listen",
        config: `listen_addr = "127.0.0.1"
            listen_tcp = 1
            auth_tcp = "none"
            ca_file = "${pkiPath}/cacert.pem"
            cert_file = "${pkiPath}/servercert.pem"
            key_file = "${pkiPath}/serverkey.pem"
            tls_allowed_dn_list = ["CN=operator"]`,
    });

    const sockets = scratchFolder("bridge");
    start(...daemon.inside("setpriv", "--pdeathsig", "KILL", process.execPath, "-e", BRIDGE, sockets));
    await until("the bridge to listen", () => existsSync(`${sockets}/16509`));
    const [tls, tcp] = [
        await Relay.start({ path: `${sockets}/16514` }),
        await Relay.start({ path: `${sockets}/16509` }),
    ];
    const connection = {
        uri: `qemu+tls://127.0.0.1:${tls.port}/system`,
        tls: { caCert: ca.cert, clientCert: client.cert, clientKey: client.key },
    };
    return { daemon, ca, pkiPath, tls, connection, tcpUri: `qemu+tcp://127.0.0.1:${tcp.port}/system` };
}
