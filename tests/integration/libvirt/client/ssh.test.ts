import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import path from "node:path";
import { fromPkcs8 } from "../../../../providers/libvirt/client/transport/ssh/pkcs8";
import { ConfirmedError, PassingError } from "../../../../providers/util/errors";
import { atEnd, oncePerFile, scratchFolder } from "../../../support/cleanup";
import { daemon } from "../../../support/libvirt/daemon";
import { ANSWERED, examine, itAsRoot } from "../../../support/libvirt/remote";
import { newKey, PASSWORD, privateHome, Sshd, startAgent } from "../../../support/libvirt/remote-ssh";
import { freePort, run, until } from "../../../support/processes";

const startSshd = async (config?: string) => Sshd.start(await daemon(), config);
const sharedSshd = oncePerFile(() => startSshd());
const works = async (connection?: object, config?) => assert.match(await examine(connection, config), ANSWERED);

/** Fails for good: nothing will try it again. */
async function refused(connection: object, ...parts: (string | RegExp)[]) {
    const error = await examine(connection).then(assert.fail, (error) => error);
    assert.ok(error instanceof ConfirmedError && !(error instanceof PassingError), error.stack);
    for (const part of parts)
        assert.ok(part instanceof RegExp ? part.test(error.message) : error.message.includes(part), error.message);
}

describe("qemu+ssh", () => {
    let sshd: Sshd;
    let inSshFolder: (name: string) => string;
    before(async () => (sshd = await sharedSshd()));
    beforeEach(() => {
        const home = privateHome();
        inSshFolder = (name) => path.join(home, ".ssh", name);
    });

    describe("other forms of keys", () => {
        const withKey = (ssh: object) => ({ uri: sshd.uri(), ssh: { ...sshd.connection().ssh, ...ssh } });

        for (const [type, options] of [
            ["ed25519"],
            ["ec", { namedCurve: "P-384" }],
            ["rsa", { modulusLength: 2048 }],
        ] as const) {
            it(`logs in with a PKCS#8 ${type} key, plain or encrypted`, async () => {
                const { privateKey: key } = generateKeyPairSync(type as "rsa", options as never);
                const pem = (more = {}) => String(key.export({ type: "pkcs8", format: "pem", ...more }));
                const file = inSshFolder("converted");
                writeFileSync(file, `${fromPkcs8(pem())}\n`, { mode: 0o600 });
                sshd.authorize({ ...sshd.key, publicKey: await run("ssh-keygen", ["-y", "-f", file]) });
                await works(withKey({ privateKey: pem() }));
                const privateKey = pem({ cipher: "aes-256-cbc", passphrase: "open up" });
                await works(withKey({ privateKey, passphrase: "open up" }));
                await refused(withKey({ privateKey }), "is encrypted: give ssh.passphrase");
            });
        }

        it("names the way round a user certificate", async () => {
            const [key, authority] = [await newKey(), await newKey()];
            await run("ssh-keygen", ["-s", authority.file, "-I", "me", "-n", sshd.user, `${key.file}.pub`]);
            const { ssh } = withKey({ privateKey: undefined });
            await refused({ uri: sshd.uri({ keyfile: key.file }), ssh }, "-cert.pub was not offered", "ssh -N -L");
        });
    });

    describe("host keys", () => {
        const connection = (parameters = {}, ssh = {}) => ({
            uri: sshd.uri({ keyfile: sshd.key.file, ...parameters }),
            ssh,
        });
        const know = (text: string) => writeFileSync(inSshFolder("known_hosts"), text);

        it("refuses an unknown key with its fingerprint, and takes the line that it suggests", async () => {
            const logins = sshd.count(/Accepted publickey/);
            await refused(connection(), "is not known", sshd.hostKeys.ed25519.fingerprint);
            assert.equal(sshd.count(/Accepted publickey/), logins);
            know(await examine(connection()).catch((error) => error.message.split("\n").at(-1)));
            await works(connection());
        });

        it("finds a hashed entry, also when it is for the server's second key", async () => {
            know(sshd.knownHostsLine(sshd.hostKeys.ecdsa));
            await run("ssh-keygen", ["-H", "-f", inSshFolder("known_hosts")]);
            assert.match(readFileSync(inSshFolder("known_hosts"), "utf8"), /^\|1\|/);
            await works(connection());
        });

        it("refuses a changed key, even where new ones are accepted", async () => {
            const old = await newKey();
            know(`# hosts\n${sshd.knownHostsLine(old)}`);
            for (const parameters of [{}, { no_verify: "1" }, { known_hosts_verify: "auto" }]) {
                await refused(
                    connection(parameters),
                    "has changed",
                    "known_hosts, line 2",
                    old.fingerprint,
                    sshd.hostKeys.ed25519.fingerprint,
                );
            }
            await works(connection({ known_hosts_verify: "ignore" }));
        });

        it("refuses a revoked key", async () => {
            know(`${sshd.knownHostsLine()}@revoked * ${sshd.hostKeys.ed25519.publicKey}`);
            await refused(connection(), /is revoked \(.*line 2\)/);
        });

        it("records a new key when told to, in a form that OpenSSH finds", async () => {
            know("# no line feed follows");
            appendFileSync(inSshFolder("config"), "HashKnownHosts yes\n");
            await works(connection({ no_verify: "1" }));
            const found = await run("ssh-keygen", ["-F", `[127.0.0.1]:${sshd.port}`, "-f", inSshFolder("known_hosts")]);
            assert.ok(found.includes("|1|") && found.includes(sshd.hostKeys.ed25519.publicKey), found);
            await works(connection());
        });

        it("takes another known_hosts file, or a pinned key in its place", async () => {
            const file = path.join(scratchFolder(), "our hosts");
            writeFileSync(file, sshd.knownHostsLine());
            await works(connection({ known_hosts: file }));
            await works(connection({}, { knownHostsFile: file }));
            await works(connection({}, { hostKey: `${sshd.hostKeys.ecdsa.publicKey} root@host\n` }));
            know(sshd.knownHostsLine());
            await refused(
                connection({ known_hosts_verify: "ignore" }, { hostKey: sshd.key.fingerprint }),
                `but ssh.hostKey is ${sshd.key.fingerprint}`,
            );
        });
    });

    describe("logins", () => {
        const connection = (ssh = {}, parameters = {}, server = sshd) => ({
            uri: server.uri(parameters),
            ssh: { hostKey: server.hostKeys.ed25519.fingerprint, ...ssh },
        });

        it("uses keys of each kind and format, however they were saved", async () => {
            for (const kind of [["ecdsa"], ["rsa"], ["rsa", "-m", "PEM"]]) {
                const { text } = sshd.authorize(await newKey(...kind));
                await works(connection({ privateKey: `\uFEFF\n${text.replaceAll("\n", "\r\n")}` }));
            }
        });

        it("opens an encrypted key, or says what it lacks", async () => {
            const { text: privateKey, file } = sshd.authorize(await newKey("ed25519", "-a", "1", "-N", "open sesame"));
            await works(connection({ privateKey, passphrase: "open sesame" }));
            await refused(connection({ privateKey }), "ssh.privateKey is encrypted: give ssh.passphrase");
            await refused(connection({ passphrase: "wrong" }, { keyfile: file }), "does not open with ssh.passphrase");
            await refused(connection({}, { keyfile: `${file}.pub` }), "is a public key");
            await refused(connection({}, { keyfile: `${file}.lost` }), "cannot read the keyfile");
        });

        it("falls back from a dead agent to the usual key files", async () => {
            process.env.SSH_AUTH_SOCK = inSshFolder("dead");
            await refused(connection(), /the agent at .*dead, which failed/);
            cpSync(sshd.key.file, inSshFolder("id_ed25519"));
            await works(connection());
        });

        it("uses an agent, and of its many keys the one that the config names", async () => {
            const rsa = sshd.authorize(await newKey("rsa"));
            process.env.SSH_AUTH_SOCK = await startAgent(await newKey(), rsa);
            await works(connection());
            await refused(connection({ agent: false }), "no such credential");
            await refused(connection({}, { sshauth: "privkey" }), "no such credential");

            const strangers = await Promise.all(Array.from({ length: 7 }, () => newKey()));
            const agent = await startAgent(...strangers, sshd.key);
            await refused(connection({ agent }), "too many tries");
            appendFileSync(inSshFolder("config"), `IdentityFile ${sshd.key.file}.pub\n`);
            await works(connection({ agent }));
        });

        it("says what was tried when the login is refused", async () => {
            const privateKey = (await newKey()).text;
            await refused(
                connection({ privateKey }),
                `refused the SSH login of ${sshd.user}`,
                "It accepts publickey",
                "Tried: ssh.privateKey",
            );
        });

        itAsRoot("uses a password, also when prompted after a key", async () => {
            await works(connection({ password: PASSWORD }));
            await refused(connection({ password: "not the one" }), "Tried: ssh.password (password)");
            const both = await startSshd(
                "UsePAM yes\nKbdInteractiveAuthentication yes\nAuthenticationMethods publickey,keyboard-interactive",
            );
            await works(connection({ password: PASSWORD, privateKey: both.key.text }, {}, both));
        });

        it("takes the stack's credentials for the stack's host only", async () => {
            const { uri, ssh } = sshd.connection();
            const config = { "libvirt:uri": uri, "libvirt:ssh": JSON.stringify(ssh) };
            await works(undefined, config);
            await works({ uri: undefined, ssh: { passphrase: "unused" } }, config);
            await assert.rejects(examine({ uri: sshd.uri({ mode: "legacy" }) }, config), /is not known/);
        });
    });

    describe("the way there", () => {
        const hostBlock = (alias: string, server: Sshd, more = "") =>
            `Host ${alias}\n  HostName 127.0.0.1\n  Port ${server.port}\n  User ${server.user}\n  IdentityFile ${server.key.file}\n  ${more}\n`;
        const byAlias = (alias: string) => sshd.uri().replace(/\/\/[^/]*/, `//${alias}`);

        it("follows ~/.ssh/config through two jump hosts, and checks the key of each", async () => {
            const [outer, inner] = [await startSshd(), await startSshd()];
            writeFileSync(
                inSshFolder("config"),
                hostBlock("lab", sshd, "ProxyJump inner") +
                    hostBlock("inner", inner, "ProxyJump outer") +
                    hostBlock("outer", outer, "ProxyJump none") +
                    "Host *\nStrictHostKeyChecking yes",
            );
            writeFileSync(inSshFolder("known_hosts"), sshd.knownHostsLine() + outer.knownHostsLine());
            await refused({ uri: byAlias("lab") }, "is not known", inner.hostKeys.ed25519.fingerprint);
            appendFileSync(inSshFolder("known_hosts"), inner.knownHostsLine());
            await works({ uri: byAlias("lab") });
            await until(
                "both logs",
                () => outer.count(/Accepted publickey/) === 2 && inner.count(/Accepted publickey/) === 1,
            );
        });

        it("gives a jump host no password, and names one that does not forward", async () => {
            const jump = await startSshd("AllowTcpForwarding no");
            writeFileSync(inSshFolder("known_hosts"), jump.knownHostsLine());
            const { uri, ssh } = sshd.connection();
            const through = { ...ssh, proxyJump: `${jump.user}@127.0.0.1:${jump.port}`, password: PASSWORD };
            await refused({ uri, ssh: through }, `port ${jump.port} refused the SSH login`, "Tried: ssh.privateKey. ");
            jump.authorize(sshd.key);
            await assert.rejects(examine({ uri, ssh: through }), /the jump host .* allows TCP forwarding/);
        });

        it("runs a ProxyCommand, and reports one that fails", async () => {
            writeFileSync(inSshFolder("known_hosts"), sshd.knownHostsLine());
            writeFileSync(
                inSshFolder("config"),
                hostBlock("lab", sshd, "ProxyCommand nc %h %p") +
                    hostBlock("bad", sshd, "ProxyCommand ls /no/such/folder"),
            );
            await works({ uri: byAlias("lab") });
            await assert.rejects(examine({ uri: byAlias("bad") }), /ProxyCommand ended with 2: .*no\/such\/folder/);
        });

        it("forwards the socket where it may, and else runs a command", async () => {
            const withoutCommands = await startSshd("MaxSessions 0");
            await works(withoutCommands.connection());
            await refused(withoutCommands.connection({ proxy: "native" }), "nor run a command");

            const strict = await startSshd("AllowStreamLocalForwarding no");
            const odd = path.join(scratchFolder(), `it's a $(socket); "ü"`);
            await run("ln", ["-s", strict.daemon.socket, odd]);
            const ways = [{}, { proxy: "native" }, { proxy: "netcat" }, { netcat: "nc" }, { socket: odd }];
            for (const parameters of ways) await works(strict.connection(parameters));
            await until("the log", () => strict.count(/Starting session: command/) === ways.length);
            await refused(strict.connection({ netcat: "no-such-nc" }), "has no program", "no-such-nc");
        });

        it("has sshd run a command beside the forwarded socket, which turns off its delays", async () => {
            const fresh = await startSshd();
            await works(fresh.connection());
            await until("the log", () => fresh.count(/Starting session: command/) === 1);
        });

        itAsRoot("works with an account that may only run the helper", async () => {
            const forced = await startSshd("DisableForwarding yes\nForceCommand virt-ssh-helper qemu:///system");
            await works(forced.connection());
        });

        itAsRoot("says so when the user may not use libvirt", async () => {
            for (const parameters of [{}, { proxy: "netcat" }]) {
                await refused(
                    sshd.connection(parameters, { user: "visitor" }),
                    "visitor@127.0.0.1 may not use",
                    "libvirt group",
                );
            }
        });

        it("gives up on a server that says nothing, or nonsense", async () => {
            appendFileSync(inSshFolder("config"), "ConnectTimeout 1\n");
            const answers: [string, RegExp][] = [
                ["", /did not finish the SSH login in 1s/],
                ["SSH-2.0-x\r\n" + "\xff".repeat(64), /the SSH connection to .* failed/],
            ];
            for (const [answer, message] of answers) {
                const server = createServer((socket) => socket.on("error", () => undefined).write(answer));
                await once(server.listen(0, "127.0.0.1"), "listening");
                atEnd(() => server.close());
                const { port } = server.address() as AddressInfo;
                await assert.rejects(examine({ uri: sshd.uri({}, { port }) }), message);
            }
        });

        it("takes a stopped daemon or sshd for something that may pass", async () => {
            const passing = (message: RegExp) => (error) =>
                error instanceof PassingError && message.test(error.message);
            await assert.rejects(
                examine(sshd.connection({ socket: `${sshd.folder}/absent` })),
                passing(/no socket at .*absent.*Start libvirtd/),
            );
            await assert.rejects(
                examine(sshd.connection({}, { port: await freePort() })),
                passing(/ECONNREFUSED.*Start sshd/),
            );
        });
    });
});
