import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { stringify } from "yaml";
import { ConfirmedError } from "../../../providers/util/errors";
import { recentRead, remembered, Search, sharedRead } from "../../../providers/util/shared-read";
import { formatSize, parseSize } from "../../../providers/util/size";
import { decodeText } from "../../../providers/util/text";
import { parseDuration } from "../../../providers/util/time";
import { readYaml } from "../../../providers/util/yaml";

/** Any text made of these pieces is either parsed or refused in our own words. */
function fuzz(parse: (text: string) => unknown, pieces: string[]) {
    const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 20 }), (parts) => {
        try {
            assert.ok(!Number.isNaN(parse(parts.join(""))));
        } catch (error) {
            assert.ok(error instanceof ConfirmedError, error);
        }
    });
    fc.assert(property, { numRuns: 2000 });
}

describe("sizes", () => {
    it("are binary unless they end in a plain B, in any letter case", () => {
        for (const text of ["2GiB", "2Gi", "2G", " 2 gib ", "2048M", "2147483648", "2147483648 bytes"])
            assert.equal(parseSize(text), 2 ** 31);
        assert.deepEqual(["2GB", "2gb", "1.1kB", "0.5K"].map(parseSize), [2e9, 2e9, 1100, 512]);
    });

    it("refuse what is ambiguous or too large", () => {
        for (const size of ["1,5GB", "1.5", 1.5, -1, "", "1e9", "20 gigs", NaN, "9PiB"])
            assert.throws(() => parseSize(size), ConfirmedError);
    });

    it("read back to within a hundredth of what is printed", () => {
        fc.assert(
            fc.property(
                fc.nat(2 ** 31),
                fc.nat(2 ** 20),
                (a, b) => Math.abs(parseSize(formatSize(a * b)) - a * b) <= (a * b) / 100,
            ),
        );
    });

    it("survive any text", () => fuzz(parseSize, ["1", "99999", ".", " ", "G", "i", "b", "e", "-", "\n"]));
});

describe("durations", () => {
    it("take Pulumi's form", () =>
        assert.deepEqual(["1h30m", "1.5s", "250ms", "0"].map(parseDuration), [5_400_000, 1500, 250, 0]));
    it("survive any text", () => fuzz(parseDuration, ["1", ".", "h", "m", "s", " ", "-"]));
});

describe("YAML", () => {
    it("is the same with a BOM, CRLF, comments and blank documents", () => {
        const saved = "\uFEFF# note\r\n---\r\n---\r\na: |\r\n  one\r\n  two\r\n---\r\n# nothing\r\n";
        assert.deepEqual(readYaml(saved, "it"), [{ a: "one\ntwo\n" }]);
        assert.equal(decodeText(Buffer.from("\uFEFFa: é\r\n", "utf16le"), "it"), "a: é\n");
    });

    it("reads back what the library writes", () => {
        const document = fc.dictionary(fc.stringMatching(/^[a-z]+$/), fc.array(fc.oneof(fc.string(), fc.integer())), {
            noNullPrototype: true,
        });
        fc.assert(fc.property(document, (value) => assert.deepEqual(readYaml(stringify(value), "it"), [value])));
    });

    it("names the line of an error, and quotes none of it", () => {
        for (const text of [
            'a: 1\nb: "hunter2" hunter2',
            "a: 1\nb: |hunter2\n  x",
            'a: 1\nb: "\\hunter2"',
            "a: 1\nb: *hunter2",
        ]) {
            assert.throws(() => readYaml(text, "the patch"), /^(?!.*hunter2).*the patch, line 2/s);
        }
    });

    it("refuses a template that was not filled in", () =>
        assert.throws(() => readYaml("a: {{ b }}", "it"), /line 1.*template/));

    it("names what pasting left behind", () => {
        assert.throws(() => readYaml("```yaml\na: 1\n```", "it"), /Markdown code fence/);
        assert.throws(() => readYaml("a:\n  b:\u00A01\n  c: 2", "it"), /no-break spaces/);
    });

    it("refuses alias bombs, circles and deep nesting", () => {
        const bomb = Array.from({ length: 30 }, (_, at) => `k${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`);
        assert.throws(() => readYaml(`k0: &a0 x\n${bomb.join("\n")}`, "it"), /expands to more than/);
        assert.throws(() => readYaml("&a [*a]", "it"), /no complete anchor/);
        for (const opener of ["[", "- ", "{a: "])
            assert.throws(() => readYaml(opener.repeat(1e5), "it"), /nested more than 200/);
    });

    it("counts expanded values over all documents", () => {
        const levels = Array.from({ length: 11 }, (_, at) => `k${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`);
        const large = `k0: &a0 x\n${levels.join("\n")}\n---\n`;
        assert.equal(readYaml(large, "it").length, 1);
        assert.throws(() => readYaml(large.repeat(5), "it"), /expands to more than/);
    });

    it("refuses too many tokens, documents or aliases, but takes as much plain text", () => {
        assert.throws(() => readYaml(`[${"1,".repeat(1e6)}]`, "it"), /more than 1000000 YAML tokens/);
        assert.throws(() => readYaml("---\n".repeat(10_001), "it"), /more than 10000 documents/);
        assert.throws(() => readYaml(`[&a 1, ${"*a,".repeat(10_001)}]`, "it"), /more than 10000 aliases/);
        const text = "*a --- [1,1]\n".repeat(20_000);
        assert.deepEqual(readYaml(stringify({ text }), "it"), [{ text }]);
    });

    it("refuses a repeated key, unless the dialect allows it", () => {
        assert.throws(() => readYaml("a:\n  b: 1\n  'b': 2", "it"), /line 3, column 3: map keys must be unique/);
        assert.deepEqual(readYaml("b: 1\nb: 2", "it", { uniqueKeys: false }), [{ b: 2 }]);
    });

    it("survives any text", () =>
        fuzz(
            (text) => readYaml(text, "it"),
            ["a", ": ", "- ", "\n", "  ", "[", "]", "{", "}", "&x ", "*x", '"', "---\n", "<<", "!!int ", "? ", "|"],
        ));
});

describe("a shared read", () => {
    it("serves many callers at once, but never one with a read that began before it asked", async () => {
        let reads = 0;
        let finish;
        const read = sharedRead(() => new Promise((resolve) => (finish = resolve.bind(undefined, ++reads))));
        const early = [read(), read()];
        await new Promise(setImmediate);
        const late = [read(), read()];
        finish();
        await new Promise(setImmediate);
        finish();
        assert.deepEqual(await Promise.all([...early, ...late]), [1, 1, 2, 2]);
    });

    it("serves again those who allow a read of that age, unless it failed", async () => {
        let reads = 0;
        const read = recentRead(async () => (++reads === 1 ? assert.fail("no answer") : reads));
        await assert.rejects(read(0), /no answer/);
        assert.deepEqual([await read(0), await read(0), await read(performance.now()), await read(0)], [2, 2, 3, 3]);
    });

    it("lets a listing of a moment ago say that something is not there, but never that it is", async () => {
        let [items, reads] = [["a", "b"], 0];
        const search = new Search(async () => (reads++, items));
        const find = async (wanted: string) => [await search.for((item) => item === wanted), reads];
        assert.deepEqual(await find("c"), [[], 1]);
        items = ["b"];
        assert.deepEqual(
            [await find("c"), await find("a"), await find("b")],
            [
                [[], 1],
                [[], 2],
                [["b"], 3],
            ],
        );
        items = ["c"];
        search.forget();
        assert.deepEqual((await find("c"))[0], ["c"]);
        items = ["d"];
        await sleep(1100);
        assert.deepEqual((await find("d"))[0], ["d"]);
    });

    it("can be remembered until its result no longer serves", async () => {
        let opened = 0;
        const open = remembered(
            async () => (++opened === 1 ? assert.fail("refused") : { opened, dropped: false }),
            ({ dropped }) => !dropped,
        );
        await assert.rejects(open(), /refused/);
        const [one, same] = await Promise.all([open(), open()]);
        assert.deepEqual([one.opened, same.opened, (await open()).opened], [2, 2, 2]);
        one.dropped = true;
        assert.equal((await open()).opened, 3);
    });
});
