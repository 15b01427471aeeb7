/** The writes of `Volume`: the four ways to make one, and growing it. */
import type { Attempt } from "../../../core/attempt";
import type { StackConfig } from "../../../core/system";
import { ConfirmedError } from "../../../util/errors";
import { formatSize } from "../../../util/size";
import { listSome } from "../../../util/values";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import * as volumes from "../../client/rpc/volumes";
import { writeIntent } from "../../identity/intents";
import { openImage } from "../../images/image";
import { differ, holdsCredentials } from "../../images/source";
import { Sources } from "../../images/sources";
import { holdsFiles, unlessBusy, type PoolReading } from "../../storage/pool-view";
import { permissionsXml } from "../../storage/pool-xml";
import { volumeKey } from "../../storage/reference";
import { makeVolume, type NewVolume } from "../../storage/stored";
import { uploadImage } from "../../storage/upload";
import { guestsUsing, overlaysOn } from "../../storage/users";
import { activePool, driverFormat, requireVolume, type VolumeReading } from "../../storage/volumes";
import { element, textElement } from "../../xml";
import type { Volume } from "./inputs";
import { whyNotGrown, whyNotMade } from "./limits";

type Want = Volume["want"];

const sourcesOfRun = (config: StackConfig) => new Sources(config);

export async function make(libvirt: Libvirt, want: Want, attempt: Attempt<Volume>): Promise<void> {
    const pool = await activePool(libvirt, want.pool);
    refuse(whyNotMade(want, pool.type));
    const create = ({ format, ...layout }: NewVolume) => {
        const inFiles = holdsFiles(pool.type) && { format, target: permissionsXml(want.permissions) };
        return makeVolume(libvirt, pool, want.name, { ...layout, ...inFiles }, attempt);
    };
    if (want.source !== undefined) return fromSource(libvirt, pool, { ...want, source: want.source }, create, attempt);

    const named = want.backingVolume ?? want.copyOf;
    const other = named && (await requireVolume(libvirt, { pool: want.pool, ...named }));
    const capacity = want.size ?? other?.capacity ?? 0;
    if (other && capacity < other.capacity) {
        throw new ConfirmedError(
            `size is ${formatSize(capacity)}, less than the ${formatSize(other.capacity)} of "${other.handle.name}"`,
        );
    }
    const usual = holdsFiles(pool.type) ? "qcow2" : "raw";
    const format = want.format ?? (other && want.copyOf ? driverFormat(other.format) : usual);
    refuse(whyNotMade({ format }, pool.type));
    if (other && want.copyOf && capacity > other.capacity) refuse(whyNotGrown(format));
    const copied = want.copyOf && other && `${other.length} ${other.modified}`;
    if (!copied || copied !== attempt.memo.copied) {
        const cause = want.copyOf
            ? "its original has changed since it was copied"
            : "it cannot be made again with the same content";
        await requireNoOverlays(libvirt, attempt, `${cause}. Restore its file from a backup, or remove the overlays`);
    }
    Object.assign(attempt.memo, { format, copied });
    if (!other) return create({ capacity, format });
    if (want.copyOf)
        return create({ capacity: holdsFiles(pool.type) ? other.capacity : capacity, format, copyOf: other.handle });
    // Left out, the base's format would be taken as raw.
    const base = element(
        "backingStore",
        {},
        textElement("path", other.path),
        element("format", { type: driverFormat(other.format) }),
    );
    attempt.memo.backingPath = other.path;
    return create({ capacity, format, more: base });
}

function refuse(reason: string | undefined): void {
    if (reason) throw new ConfirmedError(reason);
}

/** Other bytes under an overlay would corrupt it. */
async function requireNoOverlays(libvirt: Libvirt, { before }: Attempt<Volume>, why: string): Promise<void> {
    const overlays = before?.outputs.path ? await overlaysOn(libvirt, before.outputs.path) : [];
    if (overlays.length > 0)
        throw new ConfirmedError(`its file is lost, with overlays on it (${listSome(overlays)}), and ${why}`);
}

async function fromSource(
    libvirt: Libvirt,
    pool: PoolReading,
    want: Want & { source: string },
    create: (layout: NewVolume) => Promise<void>,
    attempt: Attempt<Volume>,
): Promise<void> {
    const { memo, signal } = attempt;
    const image = await openImage(attempt.shared(sourcesOfRun), {
        ...want,
        signal,
        progress: (text) => attempt.progress(text),
        warn: (text) => attempt.warn(text),
    });
    try {
        if (want.format !== undefined && driverFormat(want.format) !== driverFormat(image.format)) {
            throw new ConfirmedError(
                `the source is ${image.format}, but format is ${want.format}. Leave format out; to convert, use copyOf`,
            );
        }
        if ((want.size ?? 0) > (image.capacity ?? Infinity)) refuse(whyNotGrown(image.format));
        // A file grows as it is written. A device must be large enough from the start.
        const capacity = holdsFiles(pool.type) ? 0 : (want.size ?? image.length);
        if (capacity === undefined)
            throw new ConfirmedError(`size is required for a packed source in a ${pool.type} pool`);
        await create({
            capacity,
            format: "raw",
            async fill(volume) {
                await uploadImage(libvirt, volume, image.chunks, async () => {
                    const [format, origin] = [image.format, image.origin()];
                    const remedy =
                        "the source is no longer the image that its overlays were made on. Point source at that image";
                    if (memo.origin && differ(memo.origin, origin)) await requireNoOverlays(libvirt, attempt, remedy);
                    // A source may hold a password, and an intent is not secret.
                    const source = holdsCredentials(want.source) ? undefined : want.source;
                    await writeIntent(libvirt, attempt.address, volumeKey(want), {
                        uploaded: { source, sha256: want.sha256, format, origin },
                    });
                });
            },
        });
        Object.assign(memo, { format: image.format, origin: image.origin() });
    } finally {
        image.close();
    }
}

const SECTOR = 512;

/** A running guest holds its disk open, so only its QEMU can grow it in a way that the guest sees. */
export async function grow(
    libvirt: Libvirt,
    { handle, path, isBlockDevice }: VolumeReading,
    size: number,
): Promise<void> {
    const key = volumeKey(handle);
    const [live] = (await guestsUsing(libvirt, path, key)).flatMap(({ handle: domain, liveDisks }) => {
        const disk = liveDisks.get(path) ?? liveDisks.get(key);
        return disk === undefined ? [] : [{ domain, disk }];
    });
    if (!live || isBlockDevice)
        await unlessBusy(
            libvirt,
            handle.pool,
            libvirt.call(volumes.resize, { volume: handle, capacity: size, flags: 0 }),
        );
    if (live)
        await libvirt.call(domains.resizeDisk, {
            ...live,
            size: Math.ceil(size / SECTOR) * SECTOR,
            flags: domains.RESIZE_IN_BYTES,
        });
}
