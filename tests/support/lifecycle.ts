/** The guarantees that every resource gives, as one suite. */
import assert from "node:assert/strict";
import { Driver, uniqueName } from "./driver";
import type { Specimen, Subject } from "./subject";

const BRIEF = { create: 300, update: 300, delete: 300 };

const OTHER_SERVER =
    /state says that it is on server (\S+), but the connection leads to (?!\1)\S+\. Point the connection/;

/** An update may give it another name. */
const NOT_EXACTLY = /is not as declared|there is none to adopt/;

type Needs = keyof Specimen;

export function lifecycleSuite({ definition, prepare, lacks = [] }: Subject): void {
    describe(`${definition.token} lifecycle`, () => {
        function check(title: string, needs: Needs[], test: (resource: Driver, specimen: Specimen) => Promise<void>) {
            if (needs.some((need) => lacks.includes(need))) return;
            it(title, async () => {
                const name = uniqueName("it");
                const specimen = await prepare(name);
                try {
                    assert.deepEqual(
                        needs.filter((need) => !specimen[need]),
                        [],
                        "what does not apply is listed in `lacks`",
                    );
                    await test(new Driver(definition, { name }), specimen);
                } finally {
                    await specimen.dispose?.();
                }
            });
        }

        async function bringUp(resource: Driver, specimen: Specimen, args: object, expected: string) {
            assert.equal(await resource.up(args), expected);
            await specimen.verify(args, resource.outputs);
            assert.equal((await specimen.instances()).length, 1);
            await resource.refresh();
            assert.equal(await resource.up(args), "same", "a refresh after it finds no drift");
        }

        async function destroy(resource: Driver, specimen: Specimen) {
            await resource.destroy();
            assert.equal((await specimen.instances()).length, specimen.survivesDelete ? 1 : 0);
        }

        /** As when stack config comes to point elsewhere: state's own record of the server stays. */
        async function assertKeptWhenPointedAt(
            resource: Driver,
            specimen: Specimen,
            overrides: object,
            message: RegExp,
        ) {
            const { outputs } = resource;
            resource.state.outputs = {
                ...outputs,
                ...overrides,
                __confirmed: { ...outputs.__confirmed, timeouts: BRIEF },
            };
            await assert.rejects(resource.refresh(), message);
            if (!specimen.survivesDelete) await assert.rejects(resource.destroy(), message);
            resource.state.outputs = outputs;
            await specimen.verify(specimen.args, outputs);
            await destroy(resource, specimen);
        }

        check(
            "is created, is then no change, takes another timeout, and is deleted",
            [],
            async (resource, specimen) => {
                await bringUp(resource, specimen, specimen.args, "create");
                const instances = await specimen.instances();
                resource.options.timeouts = { delete: 99_000 };
                await bringUp(resource, specimen, specimen.args, "update");
                assert.deepEqual(await specimen.instances(), instances);
                await destroy(resource, specimen);
            },
        );

        check("is updated in place", ["update"], async (resource, specimen) => {
            await resource.up(specimen.args);
            const instances = await specimen.instances();
            await bringUp(resource, specimen, { ...specimen.args, ...specimen.update }, "update");
            assert.deepEqual(await specimen.instances(), instances);
            await destroy(resource, specimen);
        });

        check("shows drift after a refresh, and is repaired", ["drift"], async (resource, specimen) => {
            await resource.up(specimen.args);
            await specimen.drift(resource.outputs);
            await resource.refresh();
            await bringUp(resource, specimen, specimen.args, "update");
            await destroy(resource, specimen);
        });

        check("is replaced", ["replace"], async (resource, specimen) => {
            await resource.up(specimen.args);
            const instances = await specimen.instances();
            await bringUp(resource, specimen, { ...specimen.args, ...specimen.replace }, "replace");
            assert.notDeepEqual(await specimen.instances(), instances);
            await destroy(resource, specimen);
        });

        check("leaves someone else's object alone until told to adopt it", ["foreign"], async (resource, specimen) => {
            const foreign = await specimen.foreign();
            const args = { ...specimen.args, ...foreign.args };
            const [snapshot, instances] = [await foreign.snapshot(), await specimen.instances()];
            await assert.rejects(resource.up(args), /already exists.*adopt: true/);
            await assert.rejects(resource.up(args), /already exists/, "nor does a second try take it");
            assert.equal(resource.state, undefined);
            assert.deepEqual(await foreign.snapshot(), snapshot);

            await bringUp(resource, specimen, { ...args, adopt: true }, "create");
            assert.deepEqual(await specimen.instances(), instances);
            await destroy(resource, specimen);
        });

        check(
            "is previewed without a write, and with no request where nothing changes",
            ["wired"],
            async (resource, specimen) => {
                const { wire, args: wired } = await specimen.wired();
                const args = { ...specimen.args, ...wired };
                async function assertOnlyReads(overrides?: object) {
                    wire.arm();
                    const said = await resource.foresee({ ...args, ...overrides });
                    assert.deepEqual(wire.writes, []);
                    assert.doesNotMatch(said, /could not query|is taken/);
                    for (const secret of specimen.secrets ?? []) assert.ok(!said.includes(secret), said);
                }
                await assertOnlyReads();
                await resource.up(args);
                await assertOnlyReads();
                assert.deepEqual(wire.requests, []);
                await assertOnlyReads(specimen.update);
                await assertOnlyReads(specimen.replace);
                await destroy(resource, specimen);
            },
        );

        check(
            "is previewed as taken, as adopted, or as having nothing to adopt",
            ["foreign"],
            async (resource, specimen) => {
                const foreign = await specimen.foreign();
                const [args, snapshot] = [{ ...specimen.args, ...foreign.args }, await foreign.snapshot()];
                assert.match(await resource.foresee(args), /^warning: its name is taken/);
                assert.match(await resource.foresee({ ...args, adopt: true }), /^will adopt "/);
                assert.deepEqual(await foreign.snapshot(), snapshot);
                await resource.up({ ...args, adopt: true });
                await destroy(resource, specimen);
                assert.match(await resource.foresee({ ...args, adopt: true }), /^there is nothing to adopt/);
                await assert.rejects(resource.foresee({ ...args, adopt: "exact" }), /there is none to adopt/);
                await assert.rejects(resource.up({ ...args, adopt: "exact" }), /there is none to adopt/);
                assert.deepEqual(await specimen.instances(), []);
            },
        );

        check(
            "is adopted exactly only as it is, and takes edits from then on",
            ["foreign"],
            async (resource, specimen) => {
                const args = { ...specimen.args, ...(await specimen.foreign()).args, adopt: true };
                await resource.up(args);
                const [{ id }, instances] = [resource.state, await specimen.instances()];
                const heir = () => new Driver(definition, { name: resource.name });
                if (specimen.update) {
                    const differing = { ...args, ...specimen.update, adopt: "exact" };
                    await assert.rejects(heir().foresee(differing), NOT_EXACTLY);
                    await assert.rejects(heir().up(differing), NOT_EXACTLY);
                    await specimen.verify(args, resource.outputs);
                }
                await bringUp(heir(), specimen, { ...args, adopt: "exact" }, "create");
                const [imported, plain] = [heir(), { ...args, adopt: undefined }];
                await imported.up(plain, { imports: id });
                assert.equal(await imported.up(plain), "same");
                if (specimen.update) await bringUp(imported, specimen, { ...plain, ...specimen.update }, "update");
                assert.deepEqual(await specimen.instances(), instances);
                await destroy(imported, specimen);
            },
        );

        check(
            "is made again after it vanished, and deleted even if it is gone",
            ["vanish"],
            async (resource, specimen) => {
                await resource.up(specimen.args);
                await specimen.vanish(resource.outputs);
                await resource.refresh();
                assert.equal(resource.state, undefined);
                await bringUp(resource, specimen, specimen.args, "create");
                await specimen.vanish(resource.outputs);
                await resource.destroy();
                assert.deepEqual(await specimen.instances(), []);
            },
        );

        check(
            "stays in state while the server is unreachable, of which a preview has one note",
            ["unreachable"],
            async (resource, specimen) => {
                await resource.up(specimen.args);
                const [said, unreachable] = [resource.printed.length, await specimen.unreachable()];
                resource.options.timeouts = { delete: 99_000 };
                await resource.foresee({ ...specimen.args, ...unreachable });
                assert.match(resource.printed.slice(said).join("\n"), /^.*could not query it for the preview.*$/);
                await assertKeptWhenPointedAt(resource, specimen, unreachable, /could not query|timed out/);
            },
        );

        check("stays in state when pointed at another server", ["elsewhere"], async (resource, specimen) => {
            await resource.up(specimen.args);
            await assertKeptWhenPointedAt(
                resource,
                specimen,
                await specimen.elsewhere(),
                specimen.refusalElsewhere ?? OTHER_SERVER,
            );
        });
    });
}
