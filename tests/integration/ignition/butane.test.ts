/** Our translation beside Butane's own. */
import assert from "node:assert/strict";
import { stringify } from "yaml";
import { translateButane } from "../../../providers/ignition/butane";
import { DIALECTS, type Dialect } from "../../../providers/ignition/dialect";
import { butaneName, CONFIG, type Field } from "../../../providers/ignition/fields";
import { butaneFolder, meaningOf, realButane } from "../../support/ignition/butane";
import { EVERYTHING, header, sampleFiles } from "../../support/ignition/samples";
import { BAD, DOUBTFUL, GOOD } from "../../unit/ignition/butane-cases";

/** Every field, each with no value and on a line of its own. */
function skeletonOf(field: Field): unknown {
    if (field.item) return field.item.fields ? [skeletonOf(field.item)] : null;
    if (!field.fields) return null;
    return Object.fromEntries(
        Object.entries(field.fields).map(([name, child]) => [butaneName(name), skeletonOf(child)]),
    );
}

/** The outermost fields that we know, and hold back from this version. Flatcar's Butane knows clevis, to refuse it. */
function fieldsBeyond(field: Field, dialect: Dialect): string[] {
    return Object.entries((field.item ?? field).fields ?? {}).flatMap(([name, child]) =>
        (child.since ?? 0) > dialect.revision || (child.fcosOnly && name !== "clevis" && dialect.variant !== "fcos")
            ? [butaneName(name)]
            : fieldsBeyond(child, dialect),
    );
}

describe("fromButane beside Butane", () => {
    let filesDir: string;
    before(async function () {
        this.timeout(600_000);
        await butaneFolder();
        filesDir = sampleFiles();
    });

    /** Both refuse the text, or both give the same config. */
    async function agree(text: string) {
        const theirs = await realButane(text, filesDir);
        if (!theirs.json) {
            assert.throws(() => translateButane(text, { filesDir }), /line \d+/, `${text}\n${theirs.messages}`);
            return { ...theirs, warnings: [] };
        }
        const { json, warnings } = translateButane(text, { filesDir });
        assert.deepEqual({ text, ...meaningOf(json) }, { text, ...meaningOf(theirs.json) });
        return { ...theirs, warnings };
    }

    for (const dialect of DIALECTS) {
        const { variant, version } = dialect;

        it(`${variant} ${version} has the fields that Butane knows for it, and no other`, async () => {
            const text = stringify({ ...(skeletonOf(CONFIG) as object), variant, version });
            const unused = [
                ...(await realButane(text, filesDir)).messages.matchAll(/line (\d+) col \d+: unused key/gi),
            ];
            const lines = text.split("\n");
            const keyAt = ([, line]: string[]) => /\w+/.exec(lines[Number(line) - 1])[0];
            assert.deepEqual(unused.map(keyAt).sort(), fieldsBeyond(CONFIG, dialect).sort());
        });

        it(`${variant} ${version} gives the same config, and finds unknown keys in the same places`, async () => {
            const { json, messages, warnings } = await agree(header(version, variant) + EVERYTHING);
            assert.ok(json, messages);
            const places = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, ...at]) => at.join());
            assert.deepEqual(
                places(warnings.join("\n"), /line (\d+), column (\d+).*unknown key/g).sort(),
                places(messages, /line (\d+) col (\d+): unused key (?!<<)/gi).sort(),
            );
        });

        it(`${variant} ${version} agrees on each shorthand`, async () => {
            for (const body of GOOD) {
                // Butane 1.0.0 lets a merge without a source through, to fail at boot.
                if (version === "1.0.0" && body.includes("merge")) continue;
                const { json, messages } = await agree(header(version, variant) + body);
                if (version === "1.7.0") assert.ok(json, messages);
            }
        });
    }

    it("refuses what Butane refuses", async () => {
        for (const [body] of BAD) assert.equal((await agree(header() + body)).json, undefined, body);
    });

    it("warns where Butane warns", async () => {
        for (const [body] of DOUBTFUL) assert.match((await agree(header("1.6.0") + body)).messages, /warning/, body);
    });
});
