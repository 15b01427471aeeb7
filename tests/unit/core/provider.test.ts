import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { createProvider } from "../../../providers/core/provider";
import { remembering, settled, warning } from "../../../providers/core/verdict";
import { ConfirmedError, PassingError } from "../../../providers/util/errors";
import { UNKNOWN } from "../../../providers/util/unknown";
import { Driver } from "../../support/driver";
import { lifecycleSuite } from "../../support/lifecycle";
import { Server, setUp, thingOn } from "./thing";

const refuse = (message) => () => Promise.reject(new ConfirmedError(message));
const loseReply = (real) => (real(), Promise.reject(new PassingError("cut")));

const shared = new Server();
lifecycleSuite({
    definition: thingOn(shared),
    lacks: ["unreachable", "elsewhere", "wired"],
    async prepare(name) {
        const mine = () => [...shared.things].filter(([key]) => key.startsWith(name)).map(([, thing]) => thing);
        return {
            args: { colour: "red" },
            instances: async () => mine().map(({ uid }) => uid),
            verify: async ({ colour }, { uid }) => assert.deepEqual(mine(), [{ uid, colour, ready: true }]),
            update: { colour: "blue" },
            replace: { shelf: "top" },
            drift: async () => (mine()[0].colour = "green"),
            vanish: async (outputs) => shared.things.delete(outputs.name),
            foreign: async () => (shared.add(name), { args: { name }, snapshot: async () => structuredClone(mine()) }),
        };
    },
});

describe("checking inputs", () => {
    it("names each bad property", async () => {
        const { thing } = setUp();
        await assert.rejects(
            thing.preview({ size: "12 parsecs", login: { usr: "me" } }),
            /size: "12 parsecs" is not a size.*\nlogin.user: is required\nlogin.usr: is not a known property/,
        );
    });

    it("passes over what is unknown, and nothing else", async () => {
        const { thing } = setUp({
            rules: [(want) => (want.size > 5 ? { property: "size", reason: "too big" } : undefined)],
        });
        assert.equal(await thing.preview({ size: UNKNOWN, login: UNKNOWN, adopt: UNKNOWN }), "create");
        await assert.rejects(thing.preview({ login: { user: UNKNOWN, password: 7 } }), /login.password/);
        await assert.rejects(thing.preview({ size: 6, login: UNKNOWN }), /size: too big/);
    });

    it("takes null for a property left out", async () => {
        assert.equal(await setUp().thing.up({ colour: null, login: { user: "me", password: null } }), "create");
    });
});

describe("planning", () => {
    it("compares values, not spellings", async () => {
        const { thing } = setUp();
        await thing.up({ size: "1GiB" });
        assert.equal(await thing.preview({ size: 2 ** 30, colour: "grey", name: thing.outputs.name }), "same");
    });

    it("refuses to discard data without consent, and never discards on a guess", async () => {
        const { thing } = setUp();
        await thing.up({ source: "a" });
        await assert.rejects(thing.preview({ source: "b" }), /source: .*discard its data.*allowDataLoss/);
        assert.equal(await thing.preview({ source: "b", allowDataLoss: true }), "replace");
        assert.equal(await thing.preview({ source: UNKNOWN, allowDataLoss: true }), "update");
        assert.equal(await thing.preview({ source: "a", shelf: UNKNOWN }), "replace");
    });

    it("refuses nothing when the engine asks on its own behalf", async () => {
        const { thing } = setUp();
        await thing.up({ source: "a" });
        const provider = createProvider(thing.definition, new Deployment());
        const diff = await provider.diff(thing.state.id, thing.outputs, { source: "b", __confirmed: { address: "a" } });
        assert.deepEqual([diff.changes, diff.replaces], [true, []]);
    });

    it("refuses state from a later format", async () => {
        const { thing } = setUp();
        await thing.up({});
        thing.outputs.__confirmed.version = 99;
        await assert.rejects(thing.refresh(), /newer pulumi-confirmed/);
    });
});

describe("failures", () => {
    it("keep a half-made object in state, and the next up finishes it, even after a refresh", async () => {
        const { thing, server } = setUp();
        server.script.start = [refuse("no power")];
        await assert.rejects(thing.up({}), /thing "it-\w{7}": could not start: no power. It is kept in state/);
        await thing.refresh();
        assert.equal(await thing.up({}), "update");
        assert.deepEqual(server.writes, ["make", "start", "start"]);
        assert.deepEqual([thing.unsettled, server.intents.size], [undefined, 0]);
    });

    it("leave nothing in state when nothing was made", async () => {
        const { thing, server } = setUp();
        server.script.make = [refuse("no room")];
        await assert.rejects(thing.up({}), /no room$/);
        assert.deepEqual([thing.state, server.intents.size], [undefined, 0]);
    });

    it("keep an object in state whose write may yet arrive", async () => {
        const { thing, server } = setUp({}, { timeouts: { create: 5000 } });
        server.script.make = Array(99).fill(() => Promise.reject(new PassingError("cut")));
        await assert.rejects(thing.up({}), /timed out.*still has to make, which failed with: cut/);
        await thing.destroy();
        assert.deepEqual([server.writes.includes("remove"), server.intents.size], [false, 0]);
    });

    it("make one object of a create whose reply was lost", async () => {
        const { thing, server } = setUp();
        server.script.make = [loseReply];
        await thing.up({});
        assert.deepEqual(server.writes, ["make", "start"]);
    });

    it("never show a secret", async () => {
        const { thing, server } = setUp();
        server.script.make = [refuse("bad password hunter2")];
        await assert.rejects(thing.up({ login: { user: "me", password: "hunter2" } }), /bad password \[secret\]/);
    });
});

describe("a killed create", () => {
    async function killed(args) {
        const stage = setUp();
        const { thing, server } = stage;
        server.script.make = [(real) => (real(), thing.kill())];
        await assert.rejects(thing.up(args));
        assert.deepEqual([thing.state, server.things.size], [undefined, 1]);
        return stage;
    }

    for (const args of [{}, { name: "fixed" }]) {
        it(`is finished by the next up, with ${args.name ? "a fixed" : "a drawn"} name`, async () => {
            const { thing, server } = await killed(args);
            await thing.up(args);
            assert.deepEqual([...server.things.keys()], [thing.outputs.name]);
            assert.equal(server.intents.size, 0);
        });
    }

    it("gives no right to an object of another name", async () => {
        const { thing, server } = await killed({ name: "first" });
        server.add("second");
        await assert.rejects(thing.up({ name: "second" }), /already exists/);
        assert.match(thing.printed.join(), /unfinished thing "first"/);
    });
});

describe("ownership", () => {
    it("concedes a race for a name", async () => {
        const { thing, server } = setUp();
        server.script.make = [(real) => (server.add("fixed", "theirs"), real())];
        await assert.rejects(thing.up({ name: "fixed" }), /already exists/);
        assert.deepEqual(
            [thing.state, server.intents.size, server.things.get("fixed").colour],
            [undefined, 0, "theirs"],
        );
    });

    it("passes on the refusal of a create that made the object all the same", async () => {
        const { thing, server } = setUp();
        server.script.make = [(real) => (real(), refuse("bad resource")())];
        await assert.rejects(
            thing.up({ name: "fixed" }),
            /refused to create it: bad resource.*may have made it.*adopt/,
        );
        assert.deepEqual([thing.state, server.intents.size, server.things.size], [undefined, 0, 1]);
    });

    it("leaves a later object of the same name alone", async () => {
        const { thing, server } = setUp();
        await thing.up({ name: "fixed" });
        const { state } = thing;
        server.things.clear();
        server.add("fixed", "theirs");
        await assert.rejects(thing.up({ name: "fixed", colour: "red" }), /already exists/);
        await thing.destroy();
        thing.state = state;
        await thing.refresh();
        assert.deepEqual([thing.state, server.things.get("fixed").colour], [undefined, "theirs"]);
    });

    it("does not delete what another logical name has just adopted", async () => {
        const { thing, server } = setUp();
        await thing.up({ name: "fixed" });
        thing.options.deployment = new Deployment(() => undefined);
        await new Driver(thing.definition, { deployment: thing.options.deployment }).up({ name: "fixed", adopt: true });
        await thing.destroy();
        assert.equal(server.things.size, 1);
    });

    it("nor what another kind of resource has adopted", async () => {
        const { thing, server } = setUp();
        await thing.up({ name: "fixed" });
        const deployment = (thing.options.deployment = new Deployment(() => undefined));
        await new Driver({ ...thing.definition, token: "test:Other" }, { deployment }).up({
            name: "fixed",
            adopt: true,
        });
        await thing.destroy();
        assert.equal(server.things.size, 1);
    });

    it("does not take the unfinished object that it replaces for its own", async () => {
        const { thing, server } = setUp();
        server.script.start = [refuse("no power")];
        await assert.rejects(thing.up({ shelf: "a" }), /no power/);
        assert.equal(await thing.up({ shelf: "b" }), "replace");
        assert.deepEqual([server.things.size, thing.outputs.uid], [1, "uid-2"]);
    });

    it("waits for a dying object of the same name", async () => {
        const { thing, server } = setUp({ identity: { ownership: (_, seen) => (seen.dying ? "leaving" : undefined) } });
        server.script.read = Array(5).fill(() => ({ dying: true }));
        assert.equal(await thing.up({ name: "fixed" }), "create");
    });
});

describe("a verdict", () => {
    it("cannot change what is remembered, except by returning it", async () => {
        const { thing } = setUp({ judge: (_, __, { memo }) => (Object.assign(memo, { colour: "red" }), settled()) });
        await assert.rejects(thing.up({}), /not extensible/);

        const polite = setUp({ judge: () => remembering({ colour: "red" }, warning("wet paint", settled())) }).thing;
        await polite.up({ name: "fixed" });
        assert.deepEqual(
            [polite.outputs.__confirmed.memo, polite.printed],
            [{ colour: "red" }, ['warning: thing "fixed": wet paint']],
        );
    });
});

describe("absence", () => {
    it("is not taken from one reading", async () => {
        const { thing, server } = setUp();
        await thing.up({});
        server.script.read = [() => undefined];
        await thing.refresh();
        server.script.read = [() => undefined];
        await thing.destroy();
        assert.equal(server.things.size, 0);
    });

    it("is not taken from another server, though finding our own object there settles it", async () => {
        const { thing, server } = setUp();
        await thing.up({});
        server.identity = "server-2";
        await thing.refresh();
        server.identity = "server-3";
        server.things.clear();
        await assert.rejects(thing.refresh(), /on server server-2, but the connection leads to server-3/);
        await assert.rejects(thing.destroy(), /pulumi state delete/);
    });

    it("keeps a place in state for what others still need", async () => {
        const { thing, server } = setUp({ recovery: { stillNeeded: async () => true } });
        await thing.up({});
        const { name } = thing.outputs;
        server.things.clear();
        await thing.refresh();
        assert.equal(await thing.up({}), "update");
        assert.deepEqual([...server.things.keys()], [name]);
    });
});

describe("an object that goes with what it uses", () => {
    it("is replaced when the engine is about to delete that, but not for any unknown in a preview", async () => {
        const { thing } = setUp({ sdk: { references: { colour: { to: [], goesWith: () => true } } } });
        await thing.up({ colour: "red" });
        assert.equal(await thing.preview({ colour: UNKNOWN }), "update");

        const provider = createProvider(thing.definition, new Deployment());
        const diff = (colour: string) =>
            provider.diff(thing.state.id, thing.outputs, { colour, __confirmed: thing.outputs.__confirmed });
        assert.deepEqual((await diff(UNKNOWN)).replaces, ["colour"]);
        assert.deepEqual((await diff("blue")).replaces, []);
    });
});
