import type { Attempt, View } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import { act, failed, pending, settled } from "../../../core/verdict";
import { GiB } from "../../../util/size";
import { HOUR, SECOND } from "../../../util/time";
import { lazy } from "../../../util/values";
import type { Libvirt } from "../../client/client";
import { POOL_REFERENCE, volumeReferences } from "../../storage/reference";
import { clearAway, observeStored, stored } from "../../storage/stored";
import { driverFormat, keyOfPath, requireVolume, sampleVolume } from "../../storage/volumes";
import { foreseeVolume, GROW } from "./foresee";
import { volumeInputs, type Volume } from "./inputs";
import { whyNotGrown } from "./limits";
import { provenanceOf } from "./provenance";

const writes = lazy(() => require("./writes") as typeof import("./writes"));

const LONGEST_STALL = 15 * SECOND;

const CONTENTS = ["source", "backingVolume", "copyOf"] as const;

export const volume: Definition<Volume> = {
    ...stored,
    token: "libvirt:Volume",
    noun: "volume",
    inputs: volumeInputs,
    rules: [
        (want) => {
            const [first, second] = CONTENTS.filter((property) => isGiven(want, property));
            return second && { property: second, reason: `cannot be combined with ${first}` };
        },
        (want) =>
            want.size === undefined && !want.adopt && CONTENTS.every((property) => !want[property])
                ? { property: "size", reason: "is required unless there is a source, backingVolume or copyOf" }
                : undefined,
        ({ sha256, source }) => (sha256 && !source ? { property: "sha256", reason: "needs a source" } : undefined),
        (want) =>
            (want.format ?? "qcow2") !== "qcow2" && want.backingVolume
                ? { property: "format", reason: "must be qcow2 for an overlay on a backingVolume" }
                : undefined,
    ],

    timeouts: { create: 2 * HOUR, update: 2 * HOUR },

    identity: {
        ...stored.identity,
        ownership: (_want, { provenance }) => (provenance === "foreign" ? "foreign" : undefined),
    },

    observe,
    observeFor: {
        async refresh(libvirt, want, attempt) {
            const { memo, notes } = attempt;
            const seen = await observe(libvirt, want, attempt);
            if (seen && want.backingVolume && seen.backingPath !== memo.backingPath) {
                notes.rebased = { onto: seen.backingPath && (await keyOfPath(libvirt, seen.backingPath)) };
                memo.backingPath = seen.backingPath;
            }
            return seen;
        },
    },
    judge(want, seen, view) {
        if (!seen) {
            if (want.size === undefined && CONTENTS.every((property) => !want[property])) {
                return failed(
                    "there is no such volume to adopt, and no size, source, backingVolume or copyOf to make it from",
                );
            }
            return act(
                want.source ? "upload it" : "make it",
                (libvirt, attempt) => writes().make(libvirt, want, attempt),
                { createsLater: true },
            );
        }
        if (seen.provenance === "leftover") return clearAway(seen);
        if (seen.provenance === "being written") {
            if (view.elapsed - (view.notes.grew?.at ?? 0) < LONGEST_STALL)
                return pending("another run is still uploading it");
            return failed(
                "it is an upload that another run began and did not finish, so there is nothing to adopt. Let that " +
                    "resource finish it, or delete it with `virsh vol-delete`",
            );
        }
        const { format, capacity } = shapeOf(seen, view);
        const wrong = whatIsWrong(want, seen, view);
        if (wrong) return failed(wrong, { grace: view.notes.whole ? 3000 : 0 });
        const wanted = want.size ?? 0;
        if (capacity >= wanted) return settled();
        if (driverFormat(format) !== driverFormat(seen.format)) {
            return failed(
                `it is raw, but begins with a ${seen.format} header, by which libvirt would grow the wrong thing. Use \`truncate\``,
            );
        }
        const fixed = whyNotGrown(format, view.memo.poolType);
        if (fixed) return failed(fixed);
        return act(GROW, (libvirt) => writes().grow(libvirt, seen, wanted));
    },
    drift(want, seen, view) {
        const { format, capacity } = shapeOf(seen, view);
        return {
            ...(capacity < (want.size ?? 0) && { size: capacity }),
            ...(want.format && driverFormat(want.format) !== driverFormat(format) && { format }),
            ...(view.notes.rebased && { backingVolume: view.notes.rebased.onto }),
        };
    },
    foresee: foreseeVolume,
    describe: (want, seen, view) => ({ name: want.name, path: seen.path, ...shapeOf(seen, view) }),

    sdk: {
        outputs: { name: "in id", path: "plain", format: "plain", capacity: "plain" },
        references: {
            pool: { ...POOL_REFERENCE, standsOn: () => "object" },
            ...volumeReferences("backingVolume", { standsOn: () => "object" }),
            ...volumeReferences("copyOf", { standsOn: () => "name" }),
        },
        isStoodOn: true,
        sample(want, earlier) {
            const format = want.format ?? /\.(iso|raw)\b/.exec(want.source ?? "")?.[1] ?? "qcow2";
            return sampleVolume(want, format, want.size ?? 10 * GiB, earlier);
        },
    },
};

async function observe(libvirt: Libvirt, want: Volume["want"], attempt: Attempt<Volume>) {
    const { memo, notes } = attempt;
    const seen = await observeStored(libvirt, want, attempt);
    if (!seen) return undefined;
    const provenance = await provenanceOf(libvirt, want, seen, attempt);
    if (provenance === "being written") {
        if (notes.grew?.length !== seen.length) notes.grew = { length: seen.length, at: attempt.elapsed };
        // Only a refresh makes libvirt look at what was uploaded.
        notes.freshSince = performance.now();
    }
    if (provenance === "leftover" || provenance === "being written") return { ...seen, provenance };
    if (want.backingVolume && attempt.neverConfirmed) {
        memo.backingPath ??= (await requireVolume(libvirt, { pool: want.pool, ...want.backingVolume })).path;
    }
    // For one that is adopted. From now on its first bytes are the guest's business.
    memo.format ??= seen.format;
    return { ...seen, provenance };
}

/** Without reading the value, which may be unknown. */
function isGiven(want: object, property: string): boolean {
    return Object.getOwnPropertyDescriptor(want, property)?.value !== undefined;
}

/** The format and capacity. In a raw volume libvirt's guess at both follows whatever the guest writes. */
function shapeOf(seen: Volume["seen"], { memo }: View<Volume>): { format: string; capacity: number } {
    const isRaw = memo.format !== undefined && driverFormat(memo.format) === "raw";
    return isRaw
        ? { format: memo.format ?? "raw", capacity: seen.length }
        : { format: seen.format, capacity: seen.capacity };
}

function whatIsWrong(want: Volume["want"], seen: Volume["seen"], view: View<Volume>): string | undefined {
    const { memo, notes } = view;
    const { format } = shapeOf(seen, view);
    const expected = want.format ?? (notes.whole ? memo.format : undefined);
    if (expected && !seen.isBlockDevice && driverFormat(expected) !== driverFormat(format))
        return `its format is ${format}, not ${expected}`;
    if (want.backingVolume && seen.backingPath !== memo.backingPath) {
        return `its base is ${seen.backingPath ?? "none"}, not ${memo.backingPath}`;
    }
    return undefined;
}
