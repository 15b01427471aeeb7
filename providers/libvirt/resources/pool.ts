import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Attempt, Shape } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { adopt, field, type Comparison, type Stored } from "../../core/fields";
import { act, failed, settled } from "../../core/verdict";
import { BusyError, ConfirmedError } from "../../util/errors";
import { stableUuid } from "../../util/stable";
import { SECOND } from "../../util/time";
import { asJson, listSome } from "../../util/values";
import * as z from "../../util/zod";
import type { Libvirt } from "../client/client";
import { Code, LibvirtError } from "../client/rpc/errors";
import type { PoolHandle } from "../client/rpc/handles";
import { EVERYTHING } from "../client/rpc/host";
import * as pools from "../client/rpc/pools";
import { connection } from "../connection";
import { intents } from "../identity/intents";
import { naming } from "../identity/naming";
import { holdsFiles, readPool, unlessBusy, viewOf, type PoolReading } from "../storage/pool-view";
import { liveSource, permissions, poolSource, poolXml } from "../storage/pool-xml";
import { system } from "../system";
import { objectName, Xml, xmlText } from "../xml";

const absolutePath = xmlText.startsWith("/", "must be an absolute path").transform((path) => posix.resolve(path));

/** Declaring the path that libvirt chose, or no longer declaring it, moves nothing. */
const comparePaths: Comparison<{ path?: string }, Stored<{ path: string }>> = (before, after, { outputs }) =>
    (after.path ?? outputs.path) === (before.path ?? outputs.path) ? "none" : "replace";

export const poolInputs = z.strictObject({
    name: field(objectName, { onChange: "replace" }).optional(),
    type: field(z.enum(["dir", "fs", "netfs", "logical", "zfs", "rbd"]), { onChange: "replace" }).default("dir"),
    path: field(absolutePath, { onChange: "replace", compare: comparePaths }).optional(),
    source: field(poolSource, { onChange: "replace" }).optional(),
    permissions: permissions.optional(),
    autostart: z.boolean().default(true),
    initialize: z.boolean().default(false),
    keepContents: z.boolean().default(false),
    adopt,
    connection,
});

interface Pool extends Shape {
    want: Named<typeof poolInputs>;
    seen: PoolReading & { autostart: boolean };
    atRemoval: { contents: string[] };
    outputs: { name: string; uuid: string; path: string };
    client: Libvirt;
    memo: { madeDirectory: boolean };
    notes: { cannotStart: boolean };
}

/** Long enough for deletes of volumes that the engine did not order before the pool's. */
const SIBLINGS_GRACE = 5 * SECOND;

export const pool: Definition<Pool> = {
    token: "libvirt:Pool",
    noun: "pool",
    system,
    inputs: poolInputs,
    rules: [
        ({ type, path }) =>
            holdsFiles(type) && !path ? { property: "path", reason: `is required for a ${type} pool` } : undefined,
        ({ type, source }) =>
            type !== "dir" && !source ? { property: "source", reason: `is required for a ${type} pool` } : undefined,
    ],

    identity: {
        naming,
        exclusive: true,
        key: ({ name }) => name,
        locate: (name) => ({ name }),
        uid: ({ handle }) => handle.uuid,
    },
    recovery: { intents },

    observe,
    judge(want, seen) {
        if (!seen) return act("define it", (libvirt) => define(libvirt, want));
        const [differing] = Object.entries(layoutDrift(want, seen));
        if (differing) {
            return failed(
                `its ${differing[0]} is ${JSON.stringify(differing[1])}, which cannot be changed. Declare it as it is`,
            );
        }
        if (!seen.active) return act("start it", (libvirt, attempt) => start(libvirt, want, seen.handle, attempt));
        if (seen.autostart === want.autostart) return settled();
        return act("set autostart", (libvirt) =>
            libvirt.call(pools.setAutostart, { pool: seen.handle, autostart: Number(want.autostart) }),
        );
    },
    drift: (want, seen) => ({
        ...layoutDrift(want, seen),
        ...(seen.autostart !== want.autostart && { autostart: seen.autostart }),
    }),
    describe: (_want, { handle, path }) => ({ name: handle.name, uuid: handle.uuid, path: path ?? "" }),
    removal: {
        async observe(libvirt, want) {
            const seen = await observe(libvirt, want);
            return (
                seen && {
                    ...seen,
                    contents: seen.active && !want.keepContents ? await contentsOf(libvirt, seen.handle) : [],
                }
            );
        },
        judge(want, seen, { memo, notes }) {
            if (!seen.active && !want.keepContents && !notes.cannotStart) {
                // A stopped pool lists nothing, whatever it holds. If it cannot start, its storage is left untouched.
                const startOrGiveUp = async (libvirt: Libvirt, attempt: Attempt<Pool>) =>
                    void (attempt.notes.cannotStart = !(await starts(libvirt, seen.handle)));
                return act("start it, to see that it is empty", startOrGiveUp, { repeatAfter: 0 });
            }
            if (seen.contents.length > 0) {
                const remedy = "Delete or move them, or set keepContents: true to remove only the pool's definition";
                return failed(`it still holds ${listSome(seen.contents)}. ${remedy}`, { grace: SIBLINGS_GRACE });
            }
            const withDirectory = !!memo.madeDirectory && seen.active && !want.keepContents;
            return act("remove it", (libvirt) => remove(libvirt, seen, withDirectory));
        },
    },

    sdk: {
        isStoodOn: true,
        outputs: { name: "in id", uuid: "plain", path: "plain" },
        sample(want) {
            const handle = { name: want.name, uuid: stableUuid(`pool ${want.name}`) };
            const xml = Xml.parse(poolXml(want, handle.uuid));
            return { handle, xml, type: want.type, path: want.path, active: true, autostart: want.autostart };
        },
    },
};

async function observe(libvirt: Libvirt, { name }: Pool["want"]): Promise<Pool["seen"] | undefined> {
    const reading = await readPool(libvirt, name);
    return reading && { ...reading, autostart: (await libvirt.call(pools.autostart, reading.handle)) === 1 };
}

function layoutDrift({ type, path, source }: Pool["want"], seen: PoolReading) {
    const declared: Record<string, unknown> = { type, path, source };
    const live = { type: seen.type, path: seen.path, source: source && liveSource(source, seen.xml) };
    const differs = ([key, value]: [string, unknown]) =>
        declared[key] !== undefined && !isDeepStrictEqual(asJson(value), asJson(declared[key]));
    return Object.fromEntries(Object.entries(live).filter(differs));
}

async function contentsOf(libvirt: Libvirt, handle: PoolHandle): Promise<string[]> {
    await viewOf(libvirt, handle.name).freshSince(performance.now());
    const volumes = await libvirt.call(pools.listVolumes, { pool: handle, ...EVERYTHING });
    return volumes.map(({ name }) => name).filter((name) => name !== "lost+found");
}

async function define(libvirt: Libvirt, want: Pool["want"]): Promise<void> {
    // With a UUID of its own, a definition can never overwrite another.
    await libvirt.call(pools.define, { xml: poolXml(want, randomUUID()), flags: 0 });
}

async function starts(libvirt: Libvirt, handle: PoolHandle): Promise<boolean> {
    try {
        await libvirt.call(pools.start, { pool: handle, flags: 0 });
        return true;
    } catch (error) {
        if (!(error instanceof LibvirtError)) throw error;
        if ((await libvirt.call(pools.isActive, handle)) === 1) return true;
        // It is starting already.
        if (error.code === Code.invalidOperation) throw new BusyError(error.message);
        return false;
    }
}

/** Starting before building shows whether the storage was there already, and so whose it is. */
async function start(libvirt: Libvirt, want: Pool["want"], handle: PoolHandle, attempt: Attempt<Pool>): Promise<void> {
    if (holdsFiles(want.type) || want.initialize) {
        if (await starts(libvirt, handle)) return;
        if (want.type === "dir" && !(attempt.making && attempt.neverConfirmed)) {
            throw new ConfirmedError(
                `its directory ${want.path} cannot be opened. Is its disk mounted? Mount it and run the command again. ` +
                    "If the directory is lost for good, create it again by hand",
            );
        }
        if (want.type === "dir") attempt.memo.madeDirectory = true;
        const formats = want.initialize && attempt.neverConfirmed && (want.type === "fs" || want.type === "logical");
        await libvirt.call(pools.build, { pool: handle, flags: formats ? pools.NO_OVERWRITE : 0 });
    }
    await libvirt.call(pools.start, { pool: handle, flags: 0 });
}

async function remove(libvirt: Libvirt, { handle, active }: PoolReading, withDirectory: boolean): Promise<void> {
    if (active) await unlessBusy(libvirt, handle.name, libvirt.call(pools.stop, handle), [Code.internal]);
    try {
        // This is `rmdir`: it cannot delete a file.
        if (withDirectory) await libvirt.call(pools.removeStorage, { pool: handle, flags: 0 });
    } catch (error) {
        if (!(error instanceof LibvirtError)) throw error;
        // Left stopped, the pool would hide whatever is in the way.
        await starts(libvirt, handle);
        throw new ConfirmedError(`${error.message}. Empty the directory, or set keepContents: true`);
    }
    await libvirt.call(pools.undefine, handle);
}
