import assert from "node:assert/strict";
import fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { isPath } from "../../../providers/juju/charms/content";
import { parseArchive } from "../../../providers/juju/charms/local";
import { macaroonsIn } from "../../../providers/juju/client/cli-files";
import { imageDetails } from "../../../providers/juju/resources/application/resources";
import { ConfirmedError } from "../../../providers/util/errors";
import { stableHex } from "../../../providers/util/stable";
import { mapValues } from "../../../providers/util/values";
import { charmArchive } from "../../support/juju/charm-archive";
import { SEED } from "../../support/seed";

const zipOf = (files: Record<string, string>) => zipSync(mapValues(files, (text) => strToU8(text)));
const seeded = { seed: parseInt(stableHex(SEED, 7), 16) };

describe("juju: local charms", () => {
    it("are told from names and images", () => {
        const paths = ["./a.charm", "a_amd64.charm", "../data.tgz", "/srv/a", "~/a", "C:\\a.charm", "build/a.charm"];
        const others = ["postgresql", "ch:postgresql", "ghcr.io/team/app:1", "localhost:5000/a.charm", "12"];
        assert.deepEqual([...paths, ...others].filter(isPath), paths);
    });

    it("are read as people write them", () => {
        const { name, provides, bases, options } = parseArchive(
            zipOf({
                "metadata.yaml": "\uFEFFname: web\r\nprovides:\r\n  site: http\r\nrequires:\r\n",
                "manifest.yaml": "bases:\n- {name: ubuntu, channel: 24.04}",
            }),
            "web.charm",
        );
        assert.deepEqual([name, provides, bases[0].channel, options], ["web", { site: "http" }, "24.04", {}]);
    });

    it("are refused by what is wrong with them", () => {
        assert.throws(() => parseArchive(strToU8("name: web"), "a.charm"), /a.charm is not a charm/);
        assert.throws(
            () => parseArchive(zipOf({ "web/metadata.yaml": "name: web" }), "a.charm"),
            /has no metadata.yaml/,
        );
        assert.throws(
            () => parseArchive(zipOf({ "metadata.yaml": "name: ../web" }), "a.charm"),
            /not the name of a charm/,
        );
    });

    it("are read or refused in words, wherever they are damaged", () => {
        const sound = charmArchive("server", "1");
        const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { maxLength: 4 });
        const property = fc.property(damage, (changes) => {
            const bytes = Buffer.from(sound);
            for (const [at, value] of changes) bytes[at] = value;
            try {
                assert.match(parseArchive(bytes, "a.charm").name, /^[a-z]/);
            } catch (error) {
                assert.ok(error instanceof ConfirmedError, error);
            }
        });
        fc.assert(property, seeded);
    });
});

describe("juju: secrets that pass through", () => {
    it("keep a registry's password as it is, in Go's spelling", () => {
        const property = fc.property(fc.string({ unit: "grapheme" }), (password) => {
            const text = imageDetails("example.invalid/a:1", { "example.invalid/": { username: "ana", password } });
            assert.equal(JSON.parse(text).password, password);
            assert.doesNotMatch(text, /[<>&]/);
        });
        fc.assert(property, seeded);
    });

    it("take a cookie only if it holds a list", () => {
        const property = fc.property(fc.oneof(fc.string(), fc.json()), (text) => {
            const macaroons = macaroonsIn({ name: "macaroon-a", value: Buffer.from(text).toString("base64") });
            if (macaroons) assert.deepEqual(macaroons, [...JSON.parse(text)]);
        });
        fc.assert(property, seeded);
    });
});
