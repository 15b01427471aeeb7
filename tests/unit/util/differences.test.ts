import fc from "fast-check";
import assert from "node:assert/strict";
import { differences, pathInWords } from "../../../providers/util/differences";
import { keysOfPath } from "../../../providers/util/values";

describe("differences", () => {
    it("go down to leaves, and take a list of plain values whole", () => {
        const [from, to] = [
            { a: [{ b: 1 }], c: [1], d: null },
            { a: [{ b: 2 }, { b: 3 }], c: [1, 2] },
        ];
        assert.deepEqual(
            differences(from, to).map(({ path }) => pathInWords(path)),
            ["a[0].b", "a[1].b", "c"],
        );
    });

    it("have paths that read back", () => {
        const key = fc.oneof(fc.nat(9), fc.stringMatching(/^[a-z./ -]{1,6}$/));
        fc.assert(
            fc.property(fc.array(key, { minLength: 1 }), (path) =>
                assert.deepEqual(keysOfPath(pathInWords(path)), path),
            ),
        );
    });
});
