import assert from "node:assert/strict";
import { mock } from "node:test";
import { Deployment } from "../../../providers/core/deployment";
import { discards, interrupts } from "../../../providers/core/harm";
import { act, settled } from "../../../providers/core/verdict";
import { PassingError } from "../../../providers/util/errors";
import { UNKNOWN } from "../../../providers/util/unknown";
import { Driver } from "../../support/driver";
import { setUp, thingOn } from "./thing";

/** Things whose new colour costs this. */
async function painted(harm, overrides = {}) {
    const stage = setUp(overrides);
    await stage.thing.up({ name: "a", colour: "red" });
    const paint = act("paint", async () => assert.fail("it was painted"), { harm });
    stage.thing.definition.judge = (want, seen) => (want["colour"] === seen["colour"] ? settled() : paint);
    return stage;
}

describe("a preview", () => {
    it("names the harm that the verdict declares", async () => {
        const { thing } = await painted(interrupts("restart it", { askedBy: ["colour"] }));
        assert.equal(await thing.foresee({ name: "a", colour: "blue" }), "will restart it");
    });

    it("fails for a loss that has no consent, and only warns of any other refusal", async () => {
        const losing = await painted(discards("sand it down", { askedBy: ["colour"], needsConsent: true }));
        await assert.rejects(losing.thing.foresee({ name: "a", colour: "blue" }), /would sand it down/);
        assert.equal(
            await losing.thing.foresee({ name: "a", colour: "blue", allowDataLoss: true }),
            "will sand it down",
        );
        const { thing } = await painted(interrupts("restart it", { askedBy: ["size"] }));
        assert.match(await thing.foresee({ name: "a", colour: "blue" }), /^warning: the update would restart it/);
    });

    it("judges what is known of a change, with the rest as it was", async () => {
        const foresee = (_, want, __, { unknown }) => ({ effects: [`keep ${want.colour} until ${unknown} is known`] });
        const { thing } = await painted(interrupts("restart it", { askedBy: ["colour"] }), { foresee });
        assert.equal(await thing.foresee({ name: "a", colour: UNKNOWN }), "will keep red until colour is known");
    });

    it("names the harm of an update too, where a replacement rests on a value that is not known", async () => {
        const { thing } = await painted(discards("sand it down", { askedBy: ["colour"], needsConsent: true }));
        assert.deepEqual(
            [
                await thing.foresee({ name: "a", shelf: UNKNOWN, colour: "blue" }),
                await thing.foresee({ name: "a", shelf: UNKNOWN, colour: "red" }),
                await thing.foresee({ name: "a", shelf: "top", colour: "blue" }),
            ],
            ["may sand it down, if it is not replaced after all", "", ""],
        );
    });

    it("does not look for an object whose name is not known, or is yet to be chosen", async () => {
        const { thing, server } = setUp();
        server.script.read = [() => assert.fail("it looked")];
        assert.deepEqual([await thing.foresee({ name: UNKNOWN }), await thing.foresee({})], ["", ""]);
    });

    it("does not take what a killed run began for someone else's", async () => {
        const { thing, server } = setUp();
        server.add("a");
        assert.match(await thing.foresee({ name: "a" }), /name is taken/);
        server.intents.set(thing.address, "a");
        assert.equal(await thing.foresee({ name: "a" }), "");
    });

    it("shows both values of what adoption changes, unless the user marked it secret", async () => {
        const { thing, server } = setUp();
        server.add("a");
        const [args, marked] = [
            { name: "a", colour: "hidden", adopt: true },
            { paths: [["colour"]], texts: [] },
        ];
        assert.equal(await thing.foresee(args), 'will adopt "a", and change it colour: "grey" → "hidden"');
        assert.equal(await thing.foresee(args, { marked }), 'will adopt "a", and change it colour: changed');
        await assert.rejects(thing.foresee({ ...args, adopt: "exact" }), /colour is "grey", not "hidden"/);
        await assert.rejects(thing.foresee({ ...args, adopt: "exact" }, { marked }), /colour has another value/);
    });

    it("names the resource on each line, within 96 columns, and without a server's control characters", async () => {
        const { thing } = setUp({
            foresee: () => ({ warnings: [`\u001b[2J${"no way\n".repeat(30)}${"x".repeat(200)}`] }),
        });
        await thing.foresee({});
        assert.ok(thing.printed.length > 3);
        for (const line of thing.printed) assert.match(line, /^(?=.{1,96}$)warning: thing "it": \P{Cc}+$/u);
    });

    for (const [what, read, reads] of [
        ["refuses", () => Promise.reject(new PassingError("refused")), 3],
        ["never answers", () => new Promise(() => undefined), 1],
    ] as const) {
        it(`makes one note of a server that ${what}`, async () => {
            const { server } = setUp();
            const lines: string[] = [];
            const deployment = new Deployment((line) => lines.push(line));
            server.script.read = [read, read, read];
            // A timer can fire a little early by this clock.
            const now = performance.now.bind(performance);
            const clock = mock.method(performance, "now", () => now() * 0.99);
            for (const name of ["a", "b", "c"]) await new Driver(thingOn(server), { deployment }).foresee({ name });
            clock.mock.restore();
            assert.match(lines.join("\n"), /^.*could not query it for the preview: (refused|no answer in 3s)$/);
            assert.equal(3 - server.script.read.length, reads);
        });
    }
});

describe("exact adoption", () => {
    it("does not stand in the way of a later replacement", async () => {
        const { thing, server } = setUp();
        server.add("a");
        await thing.up({ name: "a", adopt: "exact" });
        assert.equal(await thing.up({ name: "b", adopt: "exact" }), "replace");
        assert.deepEqual([...server.things.keys()], ["b"]);
    });

    it("takes the name from the id of the import option, and refuses an id that names another", async () => {
        const { thing, server } = setUp();
        ["a", "b"].forEach((name) => server.add(name));
        await assert.rejects(thing.up({ name: "b" }, { imports: "a" }), /the import option names "a"/);
        await thing.up({}, { imports: "a" });
        assert.deepEqual([thing.outputs.name, server.writes, await thing.up({})], ["a", [], "same"]);
    });
});

describe("state of format 1", () => {
    it("owes every input after a failed update, since it did not say which", async () => {
        const { thing, server } = await painted(undefined);
        const harm = interrupts("restart it", { askedBy: ["size"] });
        const paint = act("paint", async () => (server.things.get("a").colour = "red"), { harm });
        thing.definition.judge = (_, seen) => (seen["colour"] === "red" ? settled() : paint);
        server.things.get("a").colour = "green";
        thing.outputs.__confirmed.unsettled = "the last update did not finish";
        await assert.rejects(thing.up({ name: "a", colour: "red" }), /which its diff did not show/);
        thing.outputs.__confirmed.version = 1;
        assert.equal(await thing.up({ name: "a", colour: "red" }), "update");
    });
});
