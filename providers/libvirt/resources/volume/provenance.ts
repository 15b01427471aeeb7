/** Whether a file is whole, and whose, where a create or a repair was cut short or another run may be writing it. */
import type { Attempt } from "../../../core/attempt";
import { KiB } from "../../../util/size";
import type { Libvirt } from "../../client/client";
import { readIntent } from "../../identity/intents";
import { compareSources, type Origin, type Sourced } from "../../images/source";
import { volumeKey } from "../../storage/reference";
import { isMarkedUnfinished } from "../../storage/upload";
import { usersOf } from "../../storage/users";
import { driverFormat, type VolumeReading } from "../../storage/volumes";
import type { Provenance, Volume } from "./inputs";

/** An empty qcow2 file is four clusters long, and an empty raw one has a block at most. */
const LARGEST_EMPTY = { length: 256 * KiB, allocation: 8 * KiB };

function isAsNew({ format, length, allocation }: VolumeReading): boolean {
    return driverFormat(format) === "raw" ? allocation <= LARGEST_EMPTY.allocation : length <= LARGEST_EMPTY.length;
}

/** Making such a one again could only lose the few bytes that someone may have written to it since. */
function isBlankAsDeclared({ size, format = "qcow2", backingVolume }: Volume["want"], seen: VolumeReading): boolean {
    return !backingVolume && !seen.backingPath && seen.capacity === size && seen.format === format;
}

/** Nothing in the usual case, which costs no request: state knows the volume, or this operation has made it. */
export async function provenanceOf(
    libvirt: Libvirt,
    want: Volume["want"],
    seen: VolumeReading,
    attempt: Attempt<Volume>,
): Promise<Provenance | undefined> {
    const { making, before, notes, neverConfirmed, memo } = attempt;
    if (notes.whole !== undefined) return notes.whole ? undefined : "leftover";
    if (!making && (before || !want.adopt)) return undefined;
    // Nothing is uploaded to an rbd pool, and libvirt cannot read from one.
    const mayBeUpload = memo.poolType !== "rbd";
    const isPartial =
        mayBeUpload && ((seen.length === 0 && !!want.source) || (await isMarkedUnfinished(libvirt, seen)));
    if (!making) return isPartial ? "being written" : undefined;
    if (isPartial) return "leftover";

    const { progress } = (await readIntent(libvirt, attempt.address)) ?? {};
    const uploaded = progress?.uploaded as (Sourced & { format: string; origin: Origin }) | undefined;
    const isStale = uploaded && (await compareSources(uploaded, want, uploaded.origin)) === "discard";
    if (uploaded && !isStale) return void Object.assign(memo, { format: uploaded.format, origin: uploaded.origin });
    // After a repair it may be a backup, and whatever is in use may hold data by now.
    if (!neverConfirmed || (await usersOf(libvirt, seen.path, volumeKey(want))).length > 0) return undefined;
    // A copy, and an upload under state format 1, bear no mark. The create that is in doubt is all the proof there is.
    const isUnmarked = !!want.copyOf || (!progress && !!want.source) || seen.isBlockDevice;
    if (isStale || isUnmarked) return "leftover";
    if (!want.source && isAsNew(seen)) return isBlankAsDeclared(want, seen) ? undefined : "leftover";
    return before ? undefined : "foreign";
}
