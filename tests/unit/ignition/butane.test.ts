import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import path from "node:path";
import { translateButane } from "../../../providers/ignition/butane";
import { asDataUrl } from "../../../providers/ignition/data-url";
import { escapePath } from "../../../providers/ignition/systemd";
import { ConfirmedError } from "../../../providers/util/errors";
import { decodeResource } from "../../support/ignition/butane";
import { EVERYTHING, header, sampleFiles } from "../../support/ignition/samples";
import { BAD, DOUBTFUL } from "./butane-cases";

describe("Butane", () => {
    let filesDir: string;
    beforeEach(() => (filesDir = sampleFiles()));

    const translate = (body: string, options = {}) => translateButane(header() + body, { filesDir, ...options });
    const config = (body: string, options = {}) => JSON.parse(translate(body, options).json);
    const fileFrom = (local: string) => `storage: { files: [{ path: /a, contents: { local: "${local}" } }] }`;

    describe("messages", () => {
        it("names the cause and the place of each error", () => {
            for (const [body, message] of BAD) {
                assert.throws(() => translate(body), message, body);
                assert.throws(() => translate(body), /Butane config, line [34], column \d+: /, body);
            }
        });

        it("warns of doubtful configs, and refuses them when strict", () => {
            for (const [body, message] of DOUBTFUL) {
                assert.match(translateButane(header("1.6.0") + body).warnings.join(), message);
                assert.throws(() => translateButane(header("1.6.0") + body, { strict: true }), message);
            }
        });

        it("gives the line and column of an unknown key, and what was meant", () => {
            const text = `${header("1.3.0")}passwd:\n  users:\n    - name: core\n      sshAuthorizedKeys: [a]\nkernel_arguments: {}\n`;
            assert.deepEqual(translateButane(text).warnings, [
                'Butane config, line 6, column 7: passwd.users[0]: unknown key "sshAuthorizedKeys". Did you mean "ssh_authorized_keys"?',
                "Butane config, line 7, column 1: kernel_arguments: unknown key in fcos 1.3.0: it needs version 1.4.0 or later",
            ]);
        });

        it("says what is wrong with the header", () => {
            const refusals: [unknown, RegExp][] = [
                ["", /is empty/],
                ["./config.bu", /not its path/],
                ['{"ignition": {"version": "3.3.0"}}', /needs no translation/],
                [header("4.14.0", "openshift"), /line 1, column 1: variant: must be fcos or flatcar/],
                [header("1.4.0", "flatcar"), /line 2.*The versions of flatcar are 1\.0\.0, 1\.1\.0$/],
                ["variant: fcos", /"version" is missing/],
                [`${header()}---\n${header()}`, /line 4.*second YAML document/],
                [Promise.resolve(""), /use fromButaneOutput/],
            ];
            for (const [text, message] of refusals) assert.throws(() => translateButane(text as string), message);
            assert.throws(() => translate("", { files_dir: "." }), /files_dir/);
        });

        it("quotes no secret", () => {
            const body = `storage: { files: [{ path: /a, "hunter2 +/=": 1, mode: hunter2, contents: { source: "x://hunter2" } }] }`;
            for (const text of [body, body.replace("mode: hunter2,", "")]) {
                assert.throws(
                    () => translate(text),
                    (error: Error) => !error.message.includes("hunter2"),
                );
            }
        });

        it("refuses text that would break out of a generated unit or GRUB script", () => {
            const mount = `storage: { filesystems: [{ device: /dev/a, format: xfs, path: "/var/a\\n[X]", with_mount_unit: true }] }`;
            assert.throws(() => translate(mount), /line break/);
            assert.throws(() => translate(`grub: { users: [{ name: 'a"; b', password_hash: c }] }`), /one word/);
        });
    });

    describe("mount units", () => {
        const mount = (name: string, where: string, more = "") =>
            `systemd: { units: [{ name: '${name}', contents: "[Mount]\\nWhat=images\\nWhere=${where}\\nType=9p", ${more} }] }`;
        const warningsOf = (body: string, head = header()) => translateButane(head + body).warnings;

        it("accepts a 9p mount under /var/mnt", () => {
            assert.deepEqual(warningsOf(mount("var-mnt-images.mount", "/var/mnt/images/")), []);
        });

        it("warns of a name that does not match Where=", () => {
            const [warning] = warningsOf(mount("docker-images.mount", "/var/mnt/docker-images"));
            assert.match(warning, /line 3.*named var-mnt-docker\\x2dimages\.mount$/);
            const dropin = 'dropins: [{ name: a.conf, contents: "[Mount]\\nWhere=/var/b" }]';
            assert.match(warningsOf(mount("var-a.mount", "/var/a", dropin)).join(), /named var-b\.mount/);
        });

        it("warns of /mnt on Fedora CoreOS only", () => {
            const body = mount("mnt-images.mount", "/mnt/images");
            assert.match(warningsOf(body).join(), /Mount on \/var\/mnt\/images, in a unit named var-mnt-images\.mount/);
            assert.deepEqual(warningsOf(body, header("1.1.0", "flatcar")), []);
            assert.deepEqual(warningsOf(mount("mnt2.mount", "/mnt2")), []);
            const generated =
                "storage: { filesystems: [{ device: /dev/a, format: xfs, path: /mnt/a, with_mount_unit: true }] }";
            assert.match(warningsOf(generated, header("1.4.0")).join(), /with_mount_unit: on Fedora CoreOS/);
        });

        it("escapes paths as systemd does", () => {
            assert.deepEqual(["/", "/.a/b.c", "//a-b/ é/"].map(escapePath), [
                "-",
                "\\x2ea-b.c",
                "a\\x2db-\\x20\\xc3\\xa9",
            ]);
        });
    });

    describe("local files", () => {
        it("reads none without filesDir", () => {
            assert.throws(() => translateButane(header() + fileFrom("motd")), /need the filesDir option/);
        });

        it("stays inside filesDir, whatever the path or link", () => {
            const inner = { filesDir: path.join(filesDir, "tree") };
            symlinkSync("../motd", path.join(inner.filesDir, "out"));
            symlinkSync("..", path.join(inner.filesDir, "up"));
            symlinkSync("bin/run", path.join(inner.filesDir, "in"));
            writeFileSync(path.join(filesDir, "tree2"), "");
            for (const local of ["../motd", "bin/../../motd", "../tree2", "out", "up/motd"]) {
                assert.throws(() => translate(fileFrom(local), inner), /outside filesDir/, local);
            }
            assert.throws(() => translate("storage: { trees: [{ local: up }] }", inner), /outside filesDir/);
            assert.throws(() => translate(fileFrom(path.join(filesDir, "motd")), inner), /does not exist/);
            assert.equal(
                decodeResource(config(fileFrom("in"), inner).storage.files[0].contents).toString(),
                "#!/bin/sh\n",
            );
            const { links } = config("storage: { trees: [{ local: . }] }", inner).storage;
            assert.deepEqual(
                links.find((link) => link.path === "/out"),
                { path: "/out", target: "../motd" },
            );
        });

        it("refuses a pipe, a huge file and a private key", () => {
            execFileSync("mkfifo", [path.join(filesDir, "pipe")]);
            assert.throws(() => translate(fileFrom("pipe")), /not a regular file/);
            truncateSync(path.join(filesDir, "blob"), 2 ** 30);
            assert.throws(() => translate(fileFrom("blob")), /over 32 MiB/);
            writeFileSync(path.join(filesDir, "id"), "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n");
            assert.throws(
                () => translate("passwd: { users: [{ name: a, ssh_authorized_keys_local: [id] }] }"),
                /\.pub/,
            );
        });

        it("lets an entry of directories override a tree's", () => {
            const body =
                "storage: { trees: [{ local: tree/bin, path: /a/, dir_mode: 0700 }], directories: [{ path: /a, mode: 0755 }] }";
            assert.deepEqual(config(body).storage.directories, [{ path: "/a", mode: 0o755 }]);
        });

        it("gives the same config however the files were saved", () => {
            const clean = translate(EVERYTHING).json;
            writeFileSync(
                path.join(filesDir, "keys.pub"),
                "\uFEFF# ours\r\nssh-ed25519 AAAA one \r\nssh-ed25519 BBBB two",
                "utf16le",
            );
            const saved = `\uFEFF---\n# note\n${header()}${EVERYTHING}---\n`.replaceAll("\n", "\r\n");
            assert.equal(translateButane(saved, { filesDir }).json, clean);
        });
    });

    describe("snippets", () => {
        it("merges by identity, and a later one wins", () => {
            const main = `passwd: { users: [{ name: core, shell: /bin/sh, groups: [a] }] }
kernel_arguments: { should_exist: [quiet, a] }
storage: { files: [{ path: /a, mode: 0600, append: [{ inline: x }] }, { path: /b }] }`;
            const snippets = [
                "passwd: { users: [{ name: core, shell: /bin/zsh, groups: [b, a] }, { name: ops }] }",
                "# nothing yet",
                `${header("1.4.0")}kernel_arguments: { should_not_exist: [quiet] }`,
                "storage: { files: [{ path: /a, append: [{ inline: x }] }], links: [{ path: /b, target: /a }] }",
            ];
            const x = { source: "data:,x", compression: "" };
            assert.deepEqual(config(main, { snippets }), {
                ignition: { version: "3.6.0" },
                kernelArguments: { shouldExist: ["a"], shouldNotExist: ["quiet"] },
                passwd: { users: [{ name: "core", shell: "/bin/zsh", groups: ["a", "b"] }, { name: "ops" }] },
                storage: {
                    files: [{ path: "/a", mode: 0o600, append: [x, x] }],
                    links: [{ path: "/b", target: "/a" }],
                },
            });
        });

        it("does not lend old contents' compression to new ones", () => {
            const snippets = ["storage: { files: [{ path: /a, contents: { source: 'https://example.com/a' } }] }"];
            assert.equal(config(fileFrom("motd")).storage.files[0].contents.compression, "gzip");
            assert.deepEqual(config(fileFrom("motd"), { snippets }).storage.files[0].contents, {
                source: "https://example.com/a",
            });
        });

        it("removes a header that a snippet gives no value", () => {
            const fetching = (headers) =>
                `ignition: { config: { replace: { source: 'http://example.com', http_headers: ${headers} } } }`;
            const merged = config(fetching("[{ name: a, value: b }, { name: c, value: d }]"), {
                snippets: [fetching("[{ name: a }]")],
            });
            assert.deepEqual(merged.ignition.config.replace.httpHeaders, [{ name: "c", value: "d" }]);
        });

        it("takes the newest version, and only one variant", () => {
            assert.match(translateButane(header("1.0.0"), { snippets: [header("1.4.0")] }).json, /"3\.3\.0"/);
            assert.throws(
                () => translate("", { snippets: [header("1.0.0", "flatcar")] }),
                /snippets\[0\], line 1.*must be fcos/,
            );
        });

        it("blames the text that wrote the field", () => {
            const snippets = ["", "\nstorage: { files: [{ path: /a, user: { id: 1 } }] }"];
            const main = "storage: { files: [{ path: /a, mode: 644, user: { name: a } }] }";
            assert.throws(
                () => translate(main, { snippets }),
                /snippets\[1\], line 2.*user: give an id.*\nwarning: Butane config, line 3.*mode/,
            );
        });
    });

    describe("encoding", () => {
        it("keeps any bytes", () => {
            fc.assert(
                fc.property(fc.uint8Array(), fc.integer({ min: 1, max: 40 }), (part, times) => {
                    const bytes = Buffer.concat(Array(times).fill(part));
                    assert.deepEqual(decodeResource(asDataUrl(bytes) as { source: string }), bytes);
                }),
            );
        });

        it("compresses to the same bytes everywhere, since a changed config is a diff", () => {
            assert.deepEqual(asDataUrl(Buffer.from("to be, or not to be\n".repeat(20))), {
                source: "data:;base64,H4sIAAAAAAACAyvJV0hK1VHIL1LIyy9RAPO4RsUGTgwAyZVo65ABAAA=",
                compression: "gzip",
            });
        });

        it("ignores the order of keys", () => {
            const user = (fields: string) => translate(`passwd: { users: [{ ${fields} }] }`).json;
            assert.equal(user("name: a, uid: 1"), user("uid: 1, name: a"));
        });
    });

    describe("malformed input", () => {
        it("is refused before aliases or nesting exhaust memory", () => {
            const many = (item: string, count: number) => `[${Array(count).fill(item)}]`;
            const big = `a: &a { inline: ${"x".repeat(2 ** 20)} }\nstorage: { files: [{ path: /a, append: ${many("*a", 99)} }] }`;
            assert.throws(() => translate(big), /over 32 MiB/);
            const wide = `a: &a { name: a, groups: ${many("g", 900)} }\npasswd: { users: ${many("*a", 900)} }`;
            assert.throws(() => translate(wide), /more than 200000 values/);
            assert.throws(() => translate(`a: ${"[".repeat(10_000)}`), /nested more than/);
            assert.throws(() => translate("storage: &a { <<: *a }"), /alias/);
        });

        it("gives a config or our own error, however the text is damaged", () => {
            const words = (header() + EVERYTHING).split(/(?<=[ \n])/);
            const junk = fc.constantFrom(
                ..."|~ |[] |{} |- |\n|*web |<<: |? |!!set |__proto__: |-1 |'' |/ |%|\\|: ".split("|"),
            );
            const edit = fc.tuple(fc.nat(words.length - 1), fc.oneof(junk, fc.string(), fc.constantFrom(...words)));
            fc.assert(
                fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
                    const text = edits.reduce((all, [index, word]) => all.with(index, word), words).join("");
                    try {
                        assert.match(JSON.parse(translateButane(text, { filesDir }).json).ignition.version, /^3\./);
                    } catch (error) {
                        if (!(error instanceof ConfirmedError)) throw error;
                    }
                }),
                { numRuns: 150 },
            );
        });
    });
});
