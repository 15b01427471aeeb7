import assert from "node:assert/strict";
import fc from "fast-check";
import { ConfirmedError } from "../../../providers/util/errors";
import { readObjects } from "../../../providers/kubevirt/objects/documents";
import { asItIs, outline, rewrites } from "../../../providers/kubevirt/objects/drift";
import { parsePath } from "../../../providers/kubevirt/objects/expectations";
import { addressesOf } from "../../../providers/kubevirt/workloads/guest";
import { billionths, bytesOf } from "../../../providers/kubevirt/objects/quantity";

function returnsOrRefuses(parse: (text: string) => unknown, letters: string): void {
    const texts = fc.string({ unit: fc.constantFrom(...letters), maxLength: 40 });
    const property = fc.property(texts, (text) => {
        try {
            parse(text);
        } catch (error) {
            assert.ok(error instanceof ConfirmedError, error.stack);
        }
    });
    fc.assert(property, { numRuns: 1000 });
}

describe("a Kubernetes quantity", () => {
    it("follows Kubernetes's rules, not libvirt's", () => {
        const sizes = ["16Gi", "16384Mi", "1.5Ki", "1G", "1e3", "1E", ".5k", "1500m", 7].map(bytesOf);
        assert.deepEqual(sizes, [2 ** 34, 2 ** 34, 1536, 1e9, 1000, 1e18, 500, 2, 7]);
        for (const text of ["1GiB", "1gi", "1K", "1 Gi", "", "Gi", "-1", "1e999", "9".repeat(100)])
            assert.equal(billionths(text), undefined, text);
    });

    it("is the same in the next unit down", () => {
        fc.assert(
            fc.property(
                fc.nat(),
                (n) =>
                    billionths(`${n}Gi`) === billionths(`${n * 1024}Mi`) &&
                    billionths(n) === billionths(`${n * 1000}m`),
            ),
        );
    });

    it("never crashes", () => returnsOrRefuses(billionths, "0123456789.+-eEKMGikm"));
});

describe("a field's path", () => {
    it("takes indexes and quoted keys", () => {
        assert.deepEqual(parsePath('status.list[0].labels["a.b/c"]'), ["status", "list", 0, "labels", "a.b/c"]);
        for (const path of ["", "a..b", "a[", "a[x]", "a[0]b"])
            assert.throws(() => parsePath(path), /is not a path/, path);
    });

    it("never crashes", () => returnsOrRefuses(parsePath, 'a0.[]"'));
});

describe("a manifest file", () => {
    it("gives its objects, without blank documents and with lists opened", () => {
        const text =
            "\uFEFF---\r\n# nothing\r\n---\r\nkind: A\r\n---\r\nkind: List\r\nitems: [{ kind: B, mode: 0644, on: x }]\r\n";
        assert.deepEqual(readObjects(text, "it"), [{ kind: "A" }, { kind: "B", mode: 420, true: "x" }]);
        assert.throws(() => readObjects("kind: A\n---\n- 1\n", "it"), /document 2 is not a mapping/);
    });

    it("never crashes", () => returnsOrRefuses((text) => readObjects(text, "it"), "ak0 :-\n[]{},&*!'\"#<"));
});

describe("drift", () => {
    const object = (spec) => JSON.parse(JSON.stringify({ apiVersion: "v1", kind: "K", metadata: { name: "n" }, spec }));
    const specs = fc.dictionary(fc.constantFrom("a", "b", "constructor"), fc.jsonValue({ maxDepth: 2 }));

    it("is never what the cluster made of our own write", () => {
        fc.assert(
            fc.property(specs, specs, (ours, theirs) => {
                const [declared, stored] = [object(ours), object(theirs)];
                assert.deepEqual(asItIs(declared, stored, rewrites(declared, stored)), declared);
            }),
        );
    });

    it("is any later change to a rewritten value, on either side", () => {
        const accepted = rewrites(object({ size: "1024Mi" }), object({ size: "1Gi" }));
        assert.deepEqual(asItIs(object({ size: "1024Mi" }), object({ size: "2Gi" }), accepted).spec, { size: "2Gi" });
        assert.deepEqual(asItIs(object({ size: "2048Mi" }), object({ size: "1Gi" }), accepted).spec, { size: "1Gi" });
    });

    it("leaves no hash of a value that was stored as declared", () => {
        assert.equal(outline(object({ password: "a" })), outline(object({ password: "b" })));
        assert.deepEqual(rewrites(object({ password: "a" }), object({ password: "a", more: 1 })), []);
    });
});

describe("a guest's addresses", () => {
    it("are those that others can reach, IPv4 first", () => {
        const ipAddresses = [
            "fe80::1",
            "FEBF::2",
            "169.254.3.4",
            "127.0.0.1",
            "::1",
            "0.0.0.0",
            "224.0.0.1",
            "2001:db8::5",
            "192.0.2.7/24",
            "junk",
        ];
        const instance = object({ interfaces: [{ name: "default", ipAddresses }] });
        assert.deepEqual(addressesOf({ object: instance, instance }), ["192.0.2.7", "2001:db8::5"]);
    });

    const object = (status) => ({ apiVersion: "v1", kind: "K", metadata: { name: "n", uid: "u" }, status });
});
