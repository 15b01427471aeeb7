import assert from "node:assert/strict";
import fc from "fast-check";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { readSshFile } from "../../../../providers/libvirt/client/transport/ssh/files";
import {
    fingerprint,
    knownHostsLine,
    knownKeys,
    parsePublicKey,
} from "../../../../providers/libvirt/client/transport/ssh/known-hosts";
import { matchesPattern } from "../../../../providers/libvirt/client/transport/ssh/patterns";
import { scratchFolder } from "../../../support/cleanup";
import { newKey, type Key } from "../../../support/libvirt/remote-ssh";
import { tryRun } from "../../../support/processes";

describe("known_hosts", () => {
    let key: Key;
    let blob: Buffer;
    let file: string;
    before(async () => {
        key = await newKey();
        blob = parsePublicKey(...key.publicKey.split(" "));
        file = path.join(scratchFolder(), "known_hosts");
    });

    const linesFor = (text: string, name: string) =>
        knownKeys(text, "", name).map(({ origin }) => Number(/\d+/.exec(origin)));

    it("gives OpenSSH's fingerprint", () => assert.equal(fingerprint(blob), key.fingerprint));

    it("finds the lines that ssh-keygen finds", async () => {
        const hosts = [
            "a.example",
            "b.example,192.0.2.1",
            "*.example,!b.example",
            "[a.example]:2222",
            "192.0.2.?",
            "A.EXAMPLE",
            "# a.example",
            "@revoked *",
            "@cert-authority *.example",
            "2001:db8::1",
        ];
        const lines = [
            ...hosts.map((host) => `${host}\t${key.publicKey} a comment`),
            "",
            knownHostsLine("[a.example]:2222", blob, { hashed: true }),
        ];
        const text = `${lines.join("\n")}\n`;
        writeFileSync(file, text);
        for (const name of [
            "a.example",
            "b.example",
            "[a.example]:2222",
            "192.0.2.1",
            "192.0.2.10",
            "example",
            "2001:db8::1",
        ]) {
            const { stdout } = await tryRun("ssh-keygen", ["-F", name, "-f", file]);
            assert.deepEqual(
                linesFor(text, name),
                [...stdout.matchAll(/found: line (\d+)/g)].map(([, line]) => Number(line)),
                name,
            );
        }
    });

    it("reads a file however it was saved", () => {
        const text = `# é\r\n\r\n  a.example ${key.publicKey} \r\n`;
        for (const bytes of [
            Buffer.from(`\uFEFF${text}`),
            Buffer.from(`\uFEFF${text}`, "utf16le"),
            Buffer.from(text, "latin1"),
        ]) {
            writeFileSync(file, bytes);
            assert.deepEqual(linesFor(readSshFile(file), "a.example"), [3]);
        }
    });

    it("finds what it wrote, and for no other name", () => {
        fc.assert(
            fc.property(fc.domain(), fc.domain(), fc.boolean(), (name, other, hashed) => {
                const line = knownHostsLine(name, blob, { hashed });
                assert.deepEqual(knownKeys(line, "", name)[0].key, blob);
                assert.equal(knownKeys(line, "", other).length, Number(other === name));
            }),
        );
    });

    it("passes over damaged lines, and trusts nothing in them for another host", () => {
        const good = `a.example ${key.publicKey}`;
        const pieces = [
            "|1|",
            "|",
            "=",
            "@",
            "@revoked",
            "@x",
            "!",
            ",",
            " ",
            "\t",
            "\n",
            "\0",
            "[",
            "b.example",
            "ssh-ed25519",
            "AAAA",
            "/////w==",
            key.publicKey,
            knownHostsLine("b.example", blob, { hashed: true }),
        ];
        const junk = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 8 })));
        fc.assert(
            fc.property(junk, (parts) => {
                const damaged = parts.join("").replace(/[*?]/g, "");
                assert.deepEqual(linesFor(`${damaged}\n${good}`, "a.example"), [damaged.split("\n").length + 1]);
            }),
            { numRuns: 2000 },
        );
    });

    it("matches patterns like a regular expression would, without its backtracking", () => {
        const word = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
        fc.assert(
            fc.property(word("ab*?"), word("ab"), (pattern, text) => {
                const expression = new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`);
                assert.equal(matchesPattern(pattern, text), expression.test(text));
            }),
            { numRuns: 2000 },
        );
        assert.deepEqual(
            linesFor(`${"*a".repeat(100)}b ${key.publicKey}\n${"x".repeat(2 ** 22)}`, "a".repeat(250)),
            [],
        );
    });
});
