import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer as createPlainServer, type AddressInfo, type Server } from "node:net";
import path from "node:path";
import { createServer } from "node:tls";
import { atEnd } from "../../../support/cleanup";
import { ANSWERED, examine } from "../../../support/libvirt/remote";
import { privateHome } from "../../../support/libvirt/remote-ssh";
import { issue, startListeningDaemon } from "../../../support/libvirt/remote-tls";
import { isRoot } from "../../../support/tools/packages";

async function uriOf(server: Server): Promise<string> {
    await once(server.listen(0, "127.0.0.1"), "listening");
    atEnd(() => server.close());
    return `qemu+tls://127.0.0.1:${(server.address() as AddressInfo).port}/system`;
}

(isRoot ? describe : describe.skip)("qemu+tls and qemu+tcp (need root)", () => {
    let host: Awaited<ReturnType<typeof startListeningDaemon>>;
    before(async () => (host = await startListeningDaemon()));

    const withTls = (tls: object, uri = host.connection.uri) =>
        examine({ uri, tls: { ...host.connection.tls, ...tls } });
    const asClient = ({ cert, key }) => withTls({ clientCert: cert, clientKey: key });

    it("connects with certificates as text, in pkipath, in the stack's config or in ~/.pki", async () => {
        const { uri, tls } = host.connection;
        assert.match(await withTls({ caCert: `\uFEFF${tls.caCert.replaceAll("\n", "\r\n")}` }), ANSWERED);
        assert.match(await examine({ uri: `${uri}?pkipath=${host.pkiPath}` }), ANSWERED);
        assert.match(await examine(undefined, { "libvirt:uri": uri, "libvirt:tls": JSON.stringify(tls) }), ANSWERED);
        cpSync(host.pkiPath, path.join(privateHome(), ".pki/libvirt"), { recursive: true });
        assert.match(await examine({ uri: uri.replace("+tls", "") }), ANSWERED);
    });

    it("connects over plain TCP", async () => {
        assert.match(await examine({ uri: host.tcpUri }), ANSWERED);
    });

    it("refuses a server of another CA or name, unless told not to verify", async () => {
        const caCert = (await issue("other-ca")).cert;
        await assert.rejects(withTls({ caCert }), /does not verify against tls\.caCert.*issuer is CN=lab-ca/);
        await assert.rejects(
            withTls({ serverName: "other.example" }),
            /is for DNS:host\.example.*not for other\.example/,
        );
        assert.match(await withTls({ serverName: "host.example", caCert: caCert + host.ca.cert }), ANSWERED);
        assert.match(await withTls({ caCert }, `${host.connection.uri}?no_verify=1`), ANSWERED);
    });

    it("says which certificate has expired, and when", async () => {
        const expired = await issue("operator", host.ca, -2);
        await assert.rejects(asClient(expired), /the client certificate \(tls\.clientCert\) expired on 20\d\d-/);
        await assert.rejects(
            withTls({ caCert: (await issue("old-ca", undefined, -2)).cert }),
            /the CA certificate .* expired on/,
        );
        // libvirtd would not start with it.
        const uri = await uriOf(createServer({ cert: expired.cert, key: expired.key }));
        await assert.rejects(withTls({}, uri), /the certificate of 127\.0\.0\.1 port \d+ expired on 20\d\d-/);
    });

    it("says when the server refuses the client", async () => {
        await assert.rejects(
            asClient(await issue("stranger", host.ca)),
            /refused the client certificate.*tls_allowed_dn_list/,
        );
        await assert.rejects(
            asClient(await issue("operator", await issue("other-ca"))),
            /refused the client certificate/,
        );
    });

    it("names what is wrong with the files", async () => {
        await assert.rejects(withTls({ clientKey: host.ca.key }), /does not belong to the certificate/);
        await assert.rejects(withTls({ clientKey: host.ca.cert }), /not the text of an unencrypted PEM private key/);
        await assert.rejects(withTls({ caCert: "/etc/ca.pem" }), /tls\.caCert: must be PEM text/);
        await assert.rejects(
            examine({ uri: `${host.connection.uri}?pkipath=${host.pkiPath}/no` }),
            /cannot read .*no\/cacert\.pem/,
        );
    });

    it("says when the port does not speak TLS", async () => {
        const uri = await uriOf(createPlainServer((socket) => socket.resume().end("SSH-2.0-OpenSSH\r\n")));
        await assert.rejects(withTls({}, uri), /TLS handshake .* failed.*libvirt's TLS port/);
    });
});
