/** What `CloudInitDisk` and `Ignition` share: a small volume whose bytes follow from the inputs, and are read back. */
import { Readable } from "node:stream";
import type { Attempt, Definition, Shape } from "../../core/definition";
import { adopt, field } from "../../core/fields";
import { act, failed, settled, type Verdict } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import * as volumes from "../client/rpc/volumes";
import { connection } from "../connection";
import { mediaChange } from "../guests/media";
import { runningGuests, type RunningGuest } from "../guests/running";
import { holdsFiles } from "../storage/pool-view";
import { POOL_REFERENCE, volumeKey } from "../storage/reference";
import {
    judgeUnfinished,
    makeVolume,
    observeStored,
    removeVolume,
    stored,
    type NewVolume,
    type Stored,
} from "../storage/stored";
import { upload } from "../storage/upload";
import { usersOf } from "../storage/users";
import { activePool, sampleVolume } from "../storage/volumes";
import { objectName, type Xml } from "../xml";
import { without } from "../xml/tree";

export const generatedInputs = {
    pool: field(objectName, { onChange: "replace" }),
    name: field(objectName, { onChange: "replace" }).optional(),
    adopt,
    connection,
};

export interface Generated<Want extends Stored["want"], Memo = unknown> extends Shape {
    want: Want;
    /** `drives` are those of running guests that hold the volume or should. They are read for an update only. */
    seen: Stored["seen"] & { isCurrent: boolean; drives: Drive[] };
    outputs: { name: string; path: string };
    client: Libvirt;
    memo: Stored["memo"] & Memo;
    notes: Stored["notes"];
}

interface Drive {
    guest: RunningGuest;
    /** The device with the volume in it. */
    loaded: Xml;
    isEmpty: boolean;
}

interface Content<S extends Shape> {
    bytes(want: S["want"], attempt: Attempt<S>): Buffer;
    /** Printed when it is written. */
    warning?(want: S["want"]): string | undefined;
    /** Printed when it is written over. */
    changeWarning: string;
}

function drivesOf(guest: RunningGuest, path: string): Drive[] {
    const holds = (disk: Xml) => disk.text("source/@file") === path;
    return guest.live.all("devices/disk").flatMap((drive): Drive[] => {
        if (drive.text("@device") !== "cdrom") return [];
        if (holds(drive)) return [{ guest, loaded: drive, isEmpty: false }];
        const inSameDrive = (disk: Xml) => disk.text("target/@dev") === drive.text("target/@dev");
        const loaded = guest.defined.all("devices/disk").filter(holds).find(inSameDrive);
        return loaded && !drive.text("source/@file") ? [{ guest, loaded, isEmpty: true }] : [];
    });
}

/** Each guest has the old file open, so it is ejected first, and the new one put in afterwards. */
function changeMedia(step: string, drives: Drive[]): Verdict<Libvirt> {
    return act(step, async (libvirt) => {
        for (const { guest, loaded, isEmpty } of drives) {
            await mediaChange(libvirt, guest.handle, isEmpty ? loaded : without(loaded, "source", "backingStore"));
        }
    });
}

async function write(libvirt: Libvirt, want: Stored["want"], bytes: Buffer, attempt: Attempt<Stored>): Promise<void> {
    const pool = await activePool(libvirt, want.pool);
    if (!holdsFiles(pool.type))
        throw new ConfirmedError(`it needs a pool of files, and "${want.pool}" is ${pool.type}`);
    const fill: NewVolume["fill"] = async (volume) => void (await upload(libvirt, volume, Readable.from([bytes])));
    await makeVolume(libvirt, pool, want.name, { capacity: 0, format: "raw", fill }, attempt);
}

export function generated<S extends Generated<Stored["want"]>>(content: Content<S>) {
    type Base = Generated<Stored["want"]>;
    const bytesOf = (want: Base["want"], attempt: Attempt<Base>) => content.bytes(want, attempt as Attempt<S>);
    return {
        ...stored,
        references: { pool: POOL_REFERENCE },
        outputs: { name: "plain", path: "plain" },

        async observe(libvirt, want, attempt) {
            const { operation } = attempt;
            const seen = await observeStored(libvirt, want, attempt);
            if (!seen || operation === "delete" || operation === "get")
                return seen && { ...seen, isCurrent: true, drives: [] };
            const bytes = bytesOf(want, attempt);
            const range = { volume: seen.handle, offset: 0, length: bytes.length, flags: 0 };
            const held =
                seen.length === bytes.length &&
                (await unless(Code.noVolume, libvirt.download(volumes.download, range)));
            const guests = operation === "update" ? await runningGuests(libvirt) : [];
            const drives = guests.flatMap((guest) => drivesOf(guest, seen.path));
            return { ...seen, isCurrent: !!held && held.equals(bytes), drives };
        },

        stillNeeded: async (libvirt, want, { before }) =>
            (await usersOf(libvirt, before?.outputs.path ?? "", volumeKey(want))).length > 0,

        judge(want, seen, attempt) {
            if (!seen) {
                const warning = content.warning?.(want);
                if (warning) attempt.warn(warning);
                return act("write it", (libvirt: Libvirt) => write(libvirt, want, bytesOf(want, attempt), attempt));
            }
            const [empty, loaded] = [true, false].map((isEmpty) =>
                seen.drives.filter((one) => one.isEmpty === isEmpty),
            );
            if (seen.isCurrent) return empty?.length ? changeMedia("put it into its guests' drives", empty) : settled();
            if (attempt.notes.whole)
                return failed("it does not hold what was written. Is the pool full?", { grace: 3000 });
            if (loaded?.length) return changeMedia("eject it from its guests' drives", loaded);
            const unfinished = judgeUnfinished(seen, attempt);
            if (unfinished) return unfinished;
            if (attempt.operation === "create")
                return failed("it holds other content, and adopting never rewrites data. Choose another name");
            return act("replace its content", (libvirt: Libvirt) => {
                attempt.warn(content.changeWarning);
                return removeVolume(libvirt, seen.handle, attempt);
            });
        },

        // What it holds instead may be secret, and is no valid input. The verdict alone marks it for repair.
        drift: () => ({}),
        describe: ({ name }, { path }) => ({ name, path }),
        sample: (want, earlier) => ({
            ...sampleVolume(want, "raw", 0, earlier),
            users: [],
            isCurrent: true,
            drives: [],
        }),
    } satisfies Partial<Definition<Base>>;
}
