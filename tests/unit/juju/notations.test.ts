import fc from "fast-check";
import assert from "node:assert/strict";
import { ConfirmedError } from "../../../providers/util/errors";
import { planUnits } from "../../../providers/juju/resources/application/scale";
import { parseReply } from "../../../providers/juju/client/socket";
import { formatConstraints, parseConstraints } from "../../../providers/juju/notation/constraints";
import { isOnChannel, parseBase, parseChannel, parseStorage } from "../../../providers/juju/notation/directives";
import { clusterOf, loginOf } from "../../../providers/juju/accounts/kubeconfig";
import {
    applicationName,
    credentialId,
    credentialTag,
    nameFrom,
    parseOfferUrl,
} from "../../../providers/juju/notation/names";
import { parsePublicKey } from "../../../providers/juju/resources/ssh-key";
import { publicKey } from "../../support/juju/kinds/accounts";

const seeded = { seed: 6, numRuns: 300 };

describe("Juju's notations", () => {
    it("reads constraints as the CLI does, with sizes in any case", () => {
        assert.deepEqual(
            parseConstraints(" cpu-cores=2\tmem=1.5g root-disk=8192 zones=a,b\\ c allocate-public-ip=True "),
            {
                ...{ cores: 2, mem: 1536, "root-disk": 8192, zones: ["a", "b c"], "allocate-public-ip": true },
            },
        );
        assert.throws(() => parseConstraints("memory=4G"), /"memory=4G" is not a constraint/);
        assert.throws(() => parseConstraints("mem=1G mem=2G"), /given twice/);
    });

    it("writes constraints that read back the same", () => {
        const word = fc.stringMatching(/^[a-z][a-z ]{0,5}[a-z]$/);
        const constraints = fc.record(
            { cores: fc.nat(999), mem: fc.nat(1e6), arch: word, tags: fc.array(word) },
            { requiredKeys: [], noNullPrototype: true },
        );
        fc.assert(
            fc.property(constraints, (value) => assert.deepEqual(parseConstraints(formatConstraints(value)), value)),
            seeded,
        );
    });

    it("reads storage in any order, and offer URLs with dots in the owner", () => {
        assert.deepEqual(parseStorage("3, 10G,ebs-ssd"), { count: 3, size: 10240, pool: "ebs-ssd" });
        assert.deepEqual(parseOfferUrl("prod:ana.b@example.com/core.db"), {
            controller: "prod",
            model: "ana.b@example.com/core",
            name: "db",
        });
        assert.equal(credentialId(credentialTag("my_cloud/ana/a_b")), "my_cloud/ana/a_b");
    });

    it("takes a channel without a track as the default track", () => {
        const pairs = [
            ["stable", "14/stable"],
            ["latest/stable", "stable"],
            ["14", "14/stable"],
            ["14/stable", "stable"],
            ["edge", "stable"],
        ];
        assert.deepEqual(
            pairs.map(([declared, live]) => isOnChannel(declared, live)),
            [true, true, true, false, false],
        );
    });

    it("makes a valid name of any logical one", () => {
        assert.equal(nameFrom("My_App-2"), "my-app2");
        fc.assert(
            fc.property(fc.string(), (text) => applicationName.safeParse(nameFrom(text)).success),
            seeded,
        );
    });

    it("reads a public key however its file was saved, and never echoes a private one", () => {
        const key = publicKey();
        assert.equal(parsePublicKey(`\uFEFF# laptop\r\n${key} \r\n\r\n`), key);
        assert.throws(() => parsePublicKey(`${key}\n${key}`), /must be one/);
        assert.throws(
            () => parsePublicKey("-----BEGIN OPENSSH PRIVATE KEY-----\nabc"),
            /^Error: this is a private key. Give the content of its .pub file$/,
        );
    });

    it("moves units to the declared machines, and removes the newest of the rest", () => {
        const plan = (placement: string[], count: number, machines: string[]) => {
            const { add, on, remove } = planUnits(placement, count, machines.map((machine) => ({ machine })) as never);
            return [add, on, remove.map(({ machine }) => machine)];
        };
        assert.deepEqual(plan(["1", "4"], 2, ["0", "1"]), [1, ["4"], ["0"]]);
        assert.deepEqual(plan(["zone=a", "zone=b"], 3, ["0"]), [2, ["zone=b"], []]);
        assert.deepEqual(plan([], 1, ["0", "1", "2"]), [0, [], ["1", "2"]]);
    });

    it("answers malformed text with its own error", () => {
        const pieces = fc.constantFrom(
            ..."= , / @ : . \\ - mem cores stable ubuntu 4G 1e9 __proto__ ssh-rsa AAAAB3NzaC1yc2E".split(" "),
            " ",
            "\n",
            "9".repeat(400),
        );
        const text = fc.oneof(
            fc.string({ unit: "binary" }),
            fc.array(pieces).map((parts) => parts.join("")),
        );
        const value = fc.oneof(
            fc.jsonValue({ maxDepth: 2 }),
            fc.record({
                cluster: fc.constant("a"),
                user: fc.constant("a"),
                "client-key-data": fc.jsonValue({ maxDepth: 0 }),
            }),
        );
        const entries = (kind: string) =>
            fc.array(fc.record({ name: fc.constant("a"), [kind]: value }), { maxLength: 1, minLength: 1 });
        const kubeconfig = fc
            .record({ contexts: entries("context"), clusters: entries("cluster"), users: entries("user") })
            .map((file) => ({ kubeconfig: JSON.stringify(file) }));
        const survives = (parse) => (input) => {
            try {
                parse(input);
            } catch (error) {
                assert.ok(error instanceof ConfirmedError, error.stack);
            }
        };
        for (const parse of [
            parseConstraints,
            parseStorage,
            parseChannel,
            parseBase,
            parseOfferUrl,
            parsePublicKey,
            parseReply,
        ])
            fc.assert(fc.property(text, survives(parse)), seeded);
        for (const parse of [clusterOf, loginOf])
            fc.assert(fc.property(kubeconfig, survives(parse)), { ...seeded, numRuns: 100 });
        const frame = fc.record({
            "request-id": fc.nat(),
            error: fc.jsonValue(),
            "error-code": fc.jsonValue(),
            response: fc.jsonValue(),
        });
        fc.assert(
            fc.property(
                frame.map((one) => JSON.stringify(one)),
                survives(parseReply),
            ),
            seeded,
        );
    });
});
