import fc from "fast-check";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { masked } from "../../../providers/libvirt/first-boot/masking";
import { asYaml } from "../../../providers/libvirt/first-boot/pyyaml";
import { causeIn, lastLines } from "../../../providers/libvirt/guests/symptoms";
import { cloudInitDisk } from "../../../providers/libvirt/resources/cloud-init-disk";
import { readReport } from "../../../providers/libvirt/resources/ready/cloud-init";
import { Driver } from "../../support/driver";

const LOAD_EACH = `
import json, sys, yaml
def load(text):
    try: return json.dumps(yaml.safe_load(text))
    except Exception as error: return json.dumps(str(error))
for text in json.load(sys.stdin): print(load(text))`;

describe("user data given as an object", () => {
    it("reads back equal in PyYAML", () => {
        const pieces = [
            ..."=<-:#?!&*~'\"\\|>{[,%@`._ \t\n\r01a\u0085\u2028\u007f\ufeffé😀",
            "<<",
            "---",
            "no",
            "null",
            "e3",
            "0x",
        ];
        const dates = [
            "2001-12-14",
            "2001-12-14 21:59:43.",
            "2001-1-1t1:02:03 -55",
            "1:30",
            ".inf",
            "0b1",
            "1_0",
            "0o7",
        ];
        const text = fc.oneof(
            fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 }),
            fc.constantFrom(...pieces, ...dates),
        );
        const number = fc.oneof(fc.integer(), fc.constantFrom(1e21, -1e-7, 1.5e300, 0.25));
        const leaf = fc.oneof({ arbitrary: text, weight: 8 }, number, fc.boolean(), fc.constant(null));
        const value = fc.oneof(leaf, fc.array(leaf, { maxLength: 2 }), fc.dictionary(text, leaf, { maxKeys: 2 }));
        const objects = [
            { runcmd: [["cut", "-d", "=", "-f", "2"], "<<"], "<<": { a: 1 } },
            ...fc.sample(fc.dictionary(text, value, { maxKeys: 2 }), {
                seed: 1,
                numRuns: Number(process.env.RUNS ?? 1500),
            }),
        ].map((object) => JSON.parse(JSON.stringify(object)));
        const input = JSON.stringify(objects.map(asYaml));
        const loaded = execFileSync("/usr/bin/python3", ["-c", LOAD_EACH], {
            input,
            encoding: "utf8",
            maxBuffer: 1e8,
        }).split("\n");
        for (const [at, object] of objects.entries()) assert.deepEqual(JSON.parse(loaded[at]), object, asYaml(object));
    });

    it("is written as plainly as before where PyYAML reads that", () => {
        assert.equal(
            asYaml({ b: ["x=1", "no"], a: " one\n\ttwo\n" }),
            'a: |2\n   one\n  \ttwo\nb:\n  - x=1\n  - "no"\n',
        );
    });
});

describe("gzipped user data", () => {
    const packed = gzipSync("#cloud-config\n");
    for (const encoding of ["utf8", "latin1", "base64", undefined] as const) {
        it(`is named as such, as ${encoding ?? "a Buffer"}`, () => {
            const userData = encoding ? packed.toString(encoding) : { ...packed };
            return assert.rejects(
                new Driver(cloudInitDisk).preview({ pool: "p", userData }),
                /userData: is packed with gzip/,
            );
        });
    }
});

describe("what a guest prints", () => {
    it("has the likely cause of a failed boot", () => {
        const table = (isUp: string) => `ci-info: | enp1s0 | ${isUp} | . |\nci-info: |   lo   | True | 127.0.0.1 |`;
        assert.match(causeIn("[ 1.2] Kernel panic - not syncing: VFS"), /kernel has panicked/);
        assert.match(causeIn("Ignition has failed. Please ensure\nKernel panic - not syncing"), /^Ignition has failed/);
        assert.match(causeIn("BdsDxe: No bootable option or device was found."), /no bootable disk/);
        assert.match(causeIn(table("False")), /interface enp1s0 down/);
        assert.equal(causeIn(table("True")), undefined);
    });

    it("is shown in a few lines, without control characters", () => {
        const property = fc.property(fc.string({ unit: "binary-ascii", maxLength: 5000, size: "max" }), (text) => {
            const lines = lastLines(text).split("\n");
            return lines.length <= 15 && lines.every((line) => line.length < 210 && !/\p{Cc}/u.test(line));
        });
        fc.assert(property, { seed: 1, numRuns: 30 });
    });

    it("loses marked texts, keys and assigned passwords", () => {
        const stack = () => [
            { token: "libvirt:CloudInitDisk", logicalName: "a", declared: {}, marked: ["plain words"] },
        ];
        const key = "-----BEGIN RSA PRIVATE KEY-----\r\nabc\r\n-----END RSA PRIVATE KEY-----";
        assert.equal(
            masked(`plain words, ${key}, DB_PASSWORD='a b' ok`, { stack }),
            "[secret], [secret], DB_PASSWORD=[secret] ok",
        );
    });

    it("counts as a finished cloud-init only with a whole result", () => {
        const whole = ["finished\n", '{"v1": {"errors": []}}\n', "{}\n", ""].join("--- pulumi-confirmed ---\n");
        const kindOf = (output: string) => readReport({ status: 0, output }).finding.kind;
        assert.equal(kindOf(whole), "ready");
        for (let length = 0; length < whole.indexOf("}}"); length++)
            assert.equal(kindOf(whole.slice(0, length)), "waiting");
        const property = fc.property(fc.json(), fc.json(), (result, status) => {
            assert.notEqual(kindOf(["running\n", result, status, ""].join("--- pulumi-confirmed ---\n")), "ready");
        });
        fc.assert(property, { seed: 1 });
    });
});
