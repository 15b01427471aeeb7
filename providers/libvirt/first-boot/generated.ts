/** What `CloudInitDisk` and `Ignition` share: a small volume whose bytes follow from the inputs, and are read back. */
import { Readable } from "node:stream";
import type { Attempt, Shape } from "../../core/attempt";
import type { Definition, Observe } from "../../core/definition";
import { adopt, field } from "../../core/fields";
import { discards, interrupts } from "../../core/harm";
import { act, failed, harmsOf, settled, warning, type Verdict } from "../../core/verdict";
import { differences } from "../../util/differences";
import { ConfirmedError } from "../../util/errors";
import { listSome, type Bag } from "../../util/values";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import * as volumes from "../client/rpc/volumes";
import { connection } from "../connection";
import { runningGuests } from "../guests/running";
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
import { objectName } from "../xml";
import { drivesOf, eject, insert, isLoaded, type Drive, type DriveNotes } from "./drives";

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
    notes: StoredVolume["notes"] & DriveNotes;
}

const CONTENT = ["userData", "metaData", "networkConfig", "vendorData", "content"];

const OVERWRITING = discards("overwrite its content", { askedBy: CONTENT });

const ejecting = (drives: Drive[]) =>
    interrupts(`eject it from ${listSome(drives.map(({ guest }) => guest.handle.name))}`, { askedBy: CONTENT });

interface Content<S extends Shape> {
    bytes(want: S["want"], attempt: Attempt<S>): Buffer;
    /** Printed when it is written. */
    warning?(want: S["want"]): string | undefined;
    /** Printed when it is written over. */
    changeWarning(want: S["want"], before: S["want"]): string;
    /** The content as values, by input, for a preview to name the keys that change. */
    values(want: S["want"]): Bag;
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
            const guests = await runningGuests(libvirt);
            return { ...seen, drives: guests.flatMap((guest) => drivesOf(guest, seen.path, attempt.notes)) };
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
            const loaded = seen.drives.filter(isLoaded);
            const waiting = seen.drives.filter((drive) => !isLoaded(drive));
            if (seen.isCurrent)
                return waiting.length > 0
                    ? act("put it into its guests' drives", (libvirt, { notes }) => insert(libvirt, waiting, notes))
                    : settled();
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
            const emptying = act<Base>(
                "eject it from its guests' drives",
                (libvirt, { notes }) => eject(libvirt, loaded, notes),
                { harm: ejecting(loaded) },
            );
            const next = loaded.length > 0 ? { ...emptying, ahead: harmsOf(removing) } : removing;
            const isEdited = !!before && !making && CONTENT.some((input) => view.asks(input));
            return warning(isEdited && content.changeWarning(want, before.inputs), next);
        },
        foresee(_libvirt, want, seen, { before, unknown }) {
            if (!seen || !before) return { warnings: [content.warning?.(want) ?? []].flat() };
            const loaded = seen.drives.filter(isLoaded);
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
