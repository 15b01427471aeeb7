import { once } from "node:events";
import { isIP } from "node:net";
import { checkServerIdentity, connect, createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { codeOf, ConfirmedError, messageOf, PassingError } from "../../../util/errors";
import { formatDuration, within } from "../../../util/time";
import type { Transport } from "../rpc/connection";
import type { TlsSettings } from "../../connection";
import type { Address } from "./address";
import { findCertificates, validityProblem, type Certificates } from "./certificates";
import { CONNECT_LIMIT, dial, overSocket } from "./tcp";

const PORT = 16514;

export async function openTls(
    { host, port = PORT, pkiPath, noVerify }: Address,
    settings: TlsSettings,
): Promise<Transport> {
    const certificates = findCertificates(settings, pkiPath, !noVerify);
    const name = settings.serverName ?? host;
    const server = `${host} port ${port}`;
    const socket = connect({
        secureContext: contextFor(certificates),
        socket: await dial(host, port, "libvirtd-tls.socket or virtproxyd-tls.socket"),
        servername: isIP(name) ? undefined : name,
        checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
        // Refused below instead, before anything is sent, while the certificate can still be described.
        rejectUnauthorized: false,
    });

    async function greet(): Promise<void> {
        await once(socket, "secureConnect").catch((error: unknown) => {
            throw handshakeFailure(server, error);
        });
        if (!noVerify && !socket.authorized) throw distrust(socket, server, name, certificates);
        if (!(await isWelcome(socket))) throw refusal(server, certificates);
    }

    try {
        const silence = () =>
            new PassingError(`${server} did not finish the TLS handshake in ${formatDuration(CONNECT_LIMIT)}`);
        await within(CONNECT_LIMIT, greet(), silence);
        return overSocket(socket);
    } catch (error) {
        socket.destroy();
        throw error;
    }
}

function contextFor({ ca, client }: Certificates): SecureContext {
    try {
        return createSecureContext({ ca: ca?.text, cert: client?.cert.text, key: client?.key.text });
    } catch (error) {
        throw new ConfirmedError(`the TLS certificates cannot be used: ${messageOf(error)}`);
    }
}

/** The daemon sends one byte, 1, if it accepts the client's certificate. Otherwise it hangs up. */
function isWelcome(socket: TLSSocket): Promise<boolean> {
    return new Promise((resolve) => {
        socket.once("data", (bytes: Buffer) => resolve(bytes[0] === 1));
        socket.on("error", () => resolve(false)).once("close", () => resolve(false));
    });
}

function handshakeFailure(server: string, error: unknown): Error {
    const { reason = messageOf(error) } = error as { reason?: string };
    const failure = `the TLS handshake with ${server} failed: ${reason}`;
    const remedy = "Check that this is libvirt's TLS port, and that a client certificate from its CA is given";
    return /^ERR_SSL/.test(String(codeOf(error)))
        ? new ConfirmedError(`${failure}. ${remedy}`)
        : new PassingError(`${failure}. ${remedy}`);
}

function distrust(socket: TLSSocket, server: string, name: string, { ca }: Certificates): Error {
    const certificate = socket.getPeerX509Certificate();
    const code = String(socket.authorizationError);
    const oneLine = (text = "") => text.replaceAll("\n", ", ");
    const reason =
        code === "ERR_TLS_CERT_ALTNAME_INVALID"
            ? `is for ${oneLine(certificate?.subjectAltName ?? certificate?.subject)}, not for ${name}. Use that name in the URI, or set tls.serverName`
            : ((certificate && validityProblem(certificate)) ??
              `does not verify against ${ca?.origin} (${code}). Its issuer is ${oneLine(certificate?.issuer)}: give that CA's certificate`);
    return new ConfirmedError(`the certificate of ${server} ${reason}`);
}

function refusal(server: string, { client }: Certificates): Error {
    return new ConfirmedError(
        client
            ? `${server} refused the client certificate (${client.cert.origin}). It must be from the server's CA, not revoked, and allowed by tls_allowed_dn_list in libvirtd.conf`
            : `${server} wants a client certificate. Give tls.clientCert and tls.clientKey, or the URI's pkipath`,
    );
}
