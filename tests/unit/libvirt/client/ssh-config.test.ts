import assert from "node:assert/strict";
import fc from "fast-check";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { secretFields } from "../../../../providers/core/fields";
import { parseAddress } from "../../../../providers/libvirt/client/transport/address";
import { routeTo } from "../../../../providers/libvirt/client/transport/ssh/route";
import { connection, settingsOf } from "../../../../providers/libvirt/connection";
import { ConfirmedError } from "../../../../providers/util/errors";
import { installSsh, privateHome } from "../../../support/libvirt/remote-ssh";
import { run } from "../../../support/processes";

const CONFIG = `# Comment
Include FOLDER/conf.d/*.conf
Host lab lab? !lab9
    HostName %h.example   # where it is
    user = "o'brien"
    IdentityFile "/keys/a b"
Host lab1
    Port 1
    User ignored
Match host *.example user "o'brien"
    PORT=2201
    IdentityFile /keys/second
Match !originalhost lab*,db
    HostKeyAlias Other
Match final host 192.0.2.*
    Port 2203
Host *
    Port 2202
    IdentityFile /keys/last
    UserKnownHostsFile /known/one '/known/t wo'
`;

describe("ssh config", () => {
    let home: string;
    let configFile: string;
    beforeEach(() => (configFile = path.join((home = privateHome()), ".ssh/config")));

    function route(text: string | Buffer, host = "lab", settings = {}) {
        writeFileSync(configFile, text);
        return routeTo(parseAddress(`qemu+ssh://${host}/system`), { configFile, ...settings });
    }
    const stops = (...args: Parameters<typeof route>) =>
        route(...args).map(({ user, host, port }) => `${user}@${host}:${port}`);

    it("resolves each host as ssh does", async () => {
        await installSsh();
        mkdirSync(path.join(home, "conf.d"));
        writeFileSync(path.join(home, "conf.d/b.conf"), "Host db\nHostName ignored\nUser dba\n");
        writeFileSync(path.join(home, "conf.d/a.conf"), "Host db\nHostName 192.0.2.7\n");
        for (const text of [CONFIG, CONFIG.replace("    Port 2202\n", "")]) {
            for (const host of ["lab", "lab1", "lab9", "lab22", "db", "other", "root@lab2"]) {
                const [hop] = route(text.replace("FOLDER", home), host);
                const printed = await run("ssh", ["-G", "-F", configFile, host]);
                const values = (name: string) =>
                    [...printed.matchAll(new RegExp(`^${name} (.*)`, "gm"))].map(([, value]) => value);
                assert.deepEqual(
                    [
                        hop.host,
                        String(hop.port),
                        hop.user,
                        hop.hostKeyAlias,
                        hop.userKnownHosts.join(" "),
                        hop.identityFiles,
                    ],
                    [
                        ...["hostname", "port", "user", "hostkeyalias", "userknownhostsfile"].map(
                            (name) => values(name)[0],
                        ),
                        values("identityfile"),
                    ],
                    host,
                );
            }
        }
    });

    it("reads a file however it was saved", () => {
        const saved = `\uFEFF${CONFIG.replaceAll("\n", " \r\n\r\n").replaceAll("    ", "\t")}`;
        assert.deepEqual(route(saved), route(CONFIG));
        assert.deepEqual(route(Buffer.from(saved, "utf16le")), route(CONFIG));
    });

    it("expands tokens, and lets the URI win", () => {
        const [hop] = route(
            "User a\nPort 1\nIdentityFile ~/%r@%h:%p%%\nIdentityAgent ${HOME}/agent",
            "b%40corp@[2001:db8::1]:2",
        );
        assert.deepEqual([hop.identityFiles, hop.agent], [[`${home}/b@corp@2001:db8::1:2%`], `${home}/agent`]);
    });

    it("lists jump hosts in order", () => {
        const text = "User u\nHost lab\nProxyJump a,ssh://v@b:2\nProxyCommand ignored\nHost a b\nProxyJump [::1]:3";
        assert.deepEqual(stops(text), ["u@::1:3", "u@a:22", "v@b:2", "u@lab:22"]);
        assert.deepEqual(stops(text, "lab", { proxyJump: "none" }), ["u@lab:22"]);
        assert.deepEqual(stops(text, "lab", { proxyJump: "c" }), ["u@c:22", "u@lab:22"]);
    });

    it("runs no Match exec, and keeps a URI's text out of a shell", () => {
        assert.equal(route(`Match exec "touch ${home}/ran"\nPort 1\nMatch !exec false\nPort 2`)[0].port, 22);
        assert.equal(existsSync(`${home}/ran`), false);
        assert.throws(() => route("ProxyCommand to %r", "a%3Bb@lab"), /line 1: the user name has characters/);
        assert.throws(() => route("ProxyCommand to %h", "a$(b)"), /the URI: the host must be a name/);
    });

    it("names the line that is wrong", () => {
        const refusals: [string, RegExp][] = [
            ["\nPort ssh", /line 2: Port must be/],
            ["HostName", /line 1: HostName needs a value/],
            ["User a b", /takes one value/],
            ['User "a', /quote is not closed/],
            ["Port: 22", /expected a keyword/],
            ["Match host", /needs a value/],
            ["ProxyJump a:b", /line 1: a jump host is written/],
            ["ProxyJump bastion", /loops through bastion/],
            ["Include config", /include itself/],
        ];
        for (const [text, message] of refusals) assert.throws(() => route(text), message);
        assert.throws(() => route("", "lab", { configFile: `${home}/absent` }), /does not exist/);
    });

    it("gives a route or our own error for any text", () => {
        const words =
            "Host Match Port User HostName ProxyJump ProxyCommand IdentityFile final all ! * % %h \" ' \\ = # , lab none 22 ${".split(
                " ",
            );
        const piece = fc.oneof(
            fc.constantFrom(...words),
            fc.constantFrom(" ", " ", "\n"),
            fc.string({ unit: "binary", maxLength: 2 }),
        );
        const line = fc
            .tuple(fc.constantFrom(...words.slice(0, 8)), fc.array(piece, { maxLength: 5 }))
            .map(([first, rest]) => `${first} ${rest.join("")}`);
        fc.assert(
            fc.property(fc.array(line, { maxLength: 4 }), (lines) => {
                try {
                    assert.ok(route(lines.join("\n")).every(({ port }) => port > 0));
                } catch (error) {
                    if (!(error instanceof ConfirmedError)) throw error;
                }
            }),
            { numRuns: 500 },
        );
    });
});

describe("libvirt connection settings", () => {
    const problem = (value: object) => connection.safeParse(value).error?.issues[0].message ?? "";

    it("reads libvirt's and Terraform's URI parameters", () => {
        const address = parseAddress(
            "qemu+libssh2://me@host:2/system?keyfile=/a%20b&knownhosts=/k&sshauth=privkey,ssh-password&no_tty=1&no_verify=0",
        );
        const { transport, keyFile, knownHostsFile, loginMethods, noVerify } = address;
        assert.deepEqual([transport, keyFile, knownHostsFile, noVerify], ["ssh", "/a b", "/k", false]);
        assert.deepEqual(loginMethods, ["privkey", "password", "keyboard-interactive"]);
    });

    it("refuses what it cannot honour", () => {
        const refusals: [string, RegExp][] = [
            ["qemu+ext:///system", /transport "ext"/],
            ["qemu+ssh://me:hunter2@host/system", /^holds a password(?!.*hunter2)/],
            ["qemu+unix://host/system", /is local/],
            ["qemu+ssh://host/system?command=ssh", /ProxyCommand/],
            ["qemu+ssh://host/system?sshauth=gssapi", /wrong sshauth/],
            ["qemu+ssh://host/system?no_verify=true", /Use 0 or 1/],
            ["qemu+ssh://host/system?keyfil=/a", /parameter keyfil.*keyfile/],
            ["qemu:///system?mode=modular", /wrong mode/],
        ];
        for (const [uri, message] of refusals) assert.match(problem({ uri }), message);
        assert.match(problem({ ssh: { privateKey: "~/.ssh/id_ed25519" } }), /keyfile/);
        assert.match(problem({ ssh: { hostKey: "MD5:aa:bb" } }), /one fingerprint/);
        const config = { get: (key) => (key === "libvirt:uri" ? "qemu+ssh://host/system" : '{"passwrod": "x"}') };
        assert.throws(() => settingsOf({}, config), /libvirt:ssh: passwrod: is not a known property/);
    });

    it("keeps credentials secret", () => {
        assert.deepEqual(
            secretFields(connection).map(({ path }) => path.join(".")),
            ["ssh.privateKey", "ssh.passphrase", "ssh.password", "tls.clientKey"],
        );
    });
});
