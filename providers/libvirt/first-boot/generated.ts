/** What `CloudInitDisk` and `Ignition` share: a small volume whose bytes follow from the inputs, and are read back. */
import { Readable } from "node:stream";
import type { Attempt, Shape } from "../../core/attempt";
import type { Definition, Observe } from "../../core/definition";
import { adopt, field } from "../../core/fields";
import { discards, interrupts, type Harm } from "../../core/harm";
import { act, failed, harmsOf, settled, warning, type Act, type Verdict } from "../../core/verdict";
import { differences } from "../../util/differences";
import { ConfirmedError } from "../../util/errors";
import { listSome, type Bag } from "../../util/values";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import * as volumes from "../client/rpc/volumes";
import { connection } from "../connection";
import { mediaChange } from "../guests/media";
import { runningGuests, type RunningGuest } from "../guests/running";
import { holdsFiles } from "../storage/pool-view";
import { POOL_REFERENCE } from "../storage/reference";
import {
    clearAway,
    makeVolume,
    observeStored,
    removeVolume,
    stored,
    type NewVolume,
    type StoredVolume,
} from "../storage/stored";
import { upload } from "../storage/upload";
import { activePool, sampleVolume } from "../storage/volumes";
import { objectName, type Xml } from "../xml";
import { without } from "../xml/tree";

export const generatedInputs = {
    pool: field(objectName, { onChange: "replace" }),
    name: field(objectName, { onChange: "replace" }).optional(),
    adopt,
    connection,
};

export interface Generated<Want extends StoredVolume["want"], Memo = unknown> extends Shape {
    want: Want;
    /** `drives` are those of running guests that hold the volume or should. They are read only where a write may follow. */
    seen: StoredVolume["seen"] & { isCurrent: boolean; drives: Drive[] };
    atRemoval: StoredVolume["atRemoval"];
    outputs: StoredVolume["outputs"];
    client: Libvirt;
    memo: StoredVolume["memo"] & Memo;
    notes: StoredVolume["notes"];
}

const CONTENT = ["userData", "metaData", "networkConfig", "vendorData", "content"];

const OVERWRITING = discards("overwrite its content", { askedBy: CONTENT });

const ejecting = (drives: Drive[]) =>
    interrupts(`eject it from ${listSome(drives.map(({ guest }) => guest.handle.name))}`, { askedBy: CONTENT });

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
    changeWarning(want: S["want"], before: S["want"]): string;
    /** The content as values, by input, for a preview to name the keys that change. */
    values(want: S["want"]): Bag;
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
function changeMedia(step: string, drives: Drive[], harm?: Harm): Act<StoredVolume> {
    return act(
        step,
        async (libvirt) => {
            for (const { guest, loaded, isEmpty } of drives) {
                await mediaChange(libvirt, guest.handle, isEmpty ? loaded : without(loaded, "source", "backingStore"));
            }
        },
        { harm },
    );
}

async function write(
    libvirt: Libvirt,
    want: StoredVolume["want"],
    bytes: Buffer,
    attempt: Attempt<StoredVolume>,
): Promise<void> {
    const pool = await activePool(libvirt, want.pool);
    if (!holdsFiles(pool.type))
        throw new ConfirmedError(`it needs a pool of files, and "${want.pool}" is ${pool.type}`);
    const fill: NewVolume["fill"] = async (volume) => void (await upload(libvirt, volume, Readable.from([bytes])));
    await makeVolume(libvirt, pool, want.name, { capacity: 0, format: "raw", fill }, attempt);
}

export function generated<S extends Generated<StoredVolume["want"]>>(content: Content<S>) {
    type Base = Generated<StoredVolume["want"]>;
    const bytesOf = (want: Base["want"], attempt: Attempt<Base>) => content.bytes(want, attempt);
    const unread = <Seen>(seen: Seen | undefined) => seen && { ...seen, isCurrent: true, drives: [] };

    const readContent: Observe<Base> = async (libvirt, want, attempt) => {
        const seen = await observeStored(libvirt, want, attempt);
        if (!seen) return undefined;
        const bytes = bytesOf(want, attempt);
        const range = { volume: seen.handle, offset: 0, length: bytes.length, flags: 0 };
        const held =
            seen.length === bytes.length && (await unless(Code.noVolume, libvirt.download(volumes.download, range)));
        return { ...seen, isCurrent: !!held && held.equals(bytes), drives: [] };
    };

    return {
        ...stored,
        async observe(libvirt, want, attempt) {
            const seen = await readContent(libvirt, want, attempt);
            if (!seen || !attempt.before) return seen;
            return { ...seen, drives: (await runningGuests(libvirt)).flatMap((guest) => drivesOf(guest, seen.path)) };
        },
        observeFor: { refresh: readContent, get: (...args) => observeStored(...args).then(unread) },

        // There is no `drift`: what it holds instead may be secret. The verdict alone marks it for repair.
        judge(want, seen, view): Verdict<Base> {
            if (!seen) {
                const writing = act<Base>(
                    "write it",
                    (libvirt, attempt) => write(libvirt, want, bytesOf(want, attempt), attempt),
                    { createsLater: true },
                );
                return warning(content.warning?.(want), writing);
            }
            const [empty, loaded] = [true, false].map((isEmpty) =>
                seen.drives.filter((one) => one.isEmpty === isEmpty),
            );
            if (seen.isCurrent) return empty?.length ? changeMedia("put it into its guests' drives", empty) : settled();
            if (view.notes.whole)
                return failed("it does not hold what was written. Is the pool full?", { grace: 3000 });
            const { before, making } = view;
            if (!before && !making)
                return failed("it holds other content, and adopting never rewrites data. Choose another name");
            const removing =
                making || !before
                    ? clearAway(seen)
                    : act<Base>(
                          "replace its content",
                          (libvirt, attempt) => removeVolume(libvirt, seen.handle, attempt),
                          {
                              harm: OVERWRITING,
                          },
                      );
            const next = loaded?.length
                ? {
                      ...changeMedia("eject it from its guests' drives", loaded, ejecting(loaded)),
                      ahead: harmsOf(removing),
                  }
                : removing;
            const isEdited = !!before && !making && CONTENT.some((input) => view.asks(input));
            return warning(isEdited && content.changeWarning(want, before.inputs), next);
        },
        foresee(_libvirt, want, seen, { before, unknown }) {
            if (!seen || !before) return { warnings: [content.warning?.(want) ?? []].flat() };
            const loaded = seen.drives.filter(({ isEmpty }) => !isEmpty);
            const isOpen = CONTENT.some((input) => unknown.includes(input));
            return {
                changes: differences(content.values(before.inputs), content.values(want)),
                possible: isOpen ? [...(loaded.length > 0 ? [ejecting(loaded)] : []), OVERWRITING] : [],
            };
        },
        describe: ({ name }, { path }) => ({ name, path }),
        removal: { ...stored.removal, observe: (...args) => stored.removal.observe(...args).then(unread) },

        sdk: {
            outputs: { name: "in id", path: "plain" },
            references: { pool: POOL_REFERENCE },
            sample: (want, earlier) => ({ ...sampleVolume(want, "raw", 0, earlier), isCurrent: true, drives: [] }),
        },
    } satisfies Partial<Definition<Base>>;
}
