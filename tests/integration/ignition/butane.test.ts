/** Our translation beside Butane's own, and beside its published specification. */
import assert from "node:assert/strict";
import { translateButane } from "../../../providers/ignition/butane";
import { DIALECTS, type Dialect } from "../../../providers/ignition/dialect";
import { butaneName, CONFIG, type Field } from "../../../providers/ignition/fields";
import { butaneDocs, butaneFolder, meaningOf, realButane } from "../../support/ignition/butane";
import { BAD, DOUBTFUL, GOOD } from "../../support/ignition/cases";
import { EVERYTHING, header, sampleFiles } from "../../support/ignition/samples";

const TYPES = { text: "string", bytes: "string", integer: "integer", boolean: "boolean", object: "object" };

function ourFields(field: Field, dialect: Dialect, prefix = ""): string[] {
    return Object.entries((field.item ?? field).fields ?? {})
        .filter(([, { since = 0, fcosOnly }]) => since <= dialect.revision && (!fcosOnly || dialect.variant === "fcos"))
        .flatMap(([name, child]) => {
            const path = prefix + butaneName(name);
            const type = child.item ? `list of ${TYPES[child.item.kind]}s` : TYPES[child.kind];
            return [`${path}: ${type}`, ...ourFields(child, dialect, `${path}.`)];
        });
}

function specifiedFields(page: string): string[] {
    const parents: string[] = [];
    return [...page.matchAll(/^( *)\* \*\*_?(\w+?)_?\*\* \(([^)]+)\)/gm)].map(([, indent, name, type]) => {
        parents.splice(indent.length / 2, Infinity, name);
        return `${parents.join(".")}: ${type}`;
    });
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

        it(`${variant} ${version} has the specification's fields, types and Ignition version`, async () => {
            const page = await butaneDocs(`config-${variant}-v${version.slice(0, 3).replace(".", "_")}.md`);
            assert.deepEqual(ourFields(CONFIG, dialect).sort(), specifiedFields(page).sort());
            assert.ok(page.includes(`Ignition configs with version \`${dialect.ignition}\``));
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

    it("agrees on the examples in Butane's manual", async () => {
        const blocks = [...(await butaneDocs("examples.md")).matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
        const examples = blocks.filter((text) => /^variant: (fcos|flatcar)\nversion: [\d.]+\n/.test(text));
        let translated = 0;
        for (const text of examples) if ((await agree(text)).json) translated++;
        assert.ok(translated >= 15, `only ${translated} examples were translated`);
    });
});
