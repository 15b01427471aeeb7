import type { Attempt, Comparison, Definition } from "../../../core/definition";
import { act, failed, settled } from "../../../core/verdict";
import { formatSize, GiB } from "../../../util/size";
import { HOUR } from "../../../util/time";
import { lazy } from "../../../util/values";
import { compareSources } from "../../images/source";
import { POOL_REFERENCE, volumeKey, volumeReferences } from "../../storage/reference";
import { judgeUnfinished, observeStored, stored } from "../../storage/stored";
import { usersOf } from "../../storage/users";
import { driverFormat, keyOfPath, requireVolume, sampleVolume } from "../../storage/volumes";
import { volumeInputs, type Volume } from "./inputs";

const writes = lazy(() => require("./writes") as typeof import("./writes"));

const CONTENTS = ["source", "backingVolume", "copyOf"] as const;

/** A bare name means the volume's own pool. */
function compareReferences(property: "backingVolume" | "copyOf"): Comparison<Volume> {
    const keyIn = (want: Volume["want"]) => want[property] && volumeKey({ pool: want.pool, ...want[property] });
    return (before, after) => {
        if (keyIn(before) === keyIn(after)) return "none";
        // A copy no longer needs its original.
        return property === "copyOf" && !after.copyOf ? "update" : "discard";
    };
}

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
    changes: {
        source: (before, after, { memo }) => compareSources(before, after, memo.origin),
        backingVolume: compareReferences("backingVolume"),
        copyOf: compareReferences("copyOf"),
        format(before, after, { outputs }) {
            if (after.format === before.format) return "none";
            return after.format && driverFormat(after.format) !== driverFormat(outputs.format ?? "")
                ? "discard"
                : "update";
        },
        size(before, after, { outputs: { capacity = 0 } }) {
            if (after.size === before.size) return "none";
            if (after.size === undefined || after.size >= capacity || after.size > (before.size ?? Infinity))
                return "update";
            const remedy = "To make it anew, without its data, use `pulumi up --replace`";
            return {
                refuse: `a volume cannot shrink, here from ${formatSize(capacity)} to ${formatSize(after.size)}. ${remedy}`,
            };
        },
    },
    references: { pool: POOL_REFERENCE, ...volumeReferences("backingVolume"), ...volumeReferences("copyOf") },
    outputs: { name: "plain", path: "plain", format: "plain", capacity: "plain" },
    timeouts: { create: 2 * HOUR, update: 2 * HOUR },

    async observe(libvirt, want, attempt) {
        const { memo, notes, operation } = attempt;
        const seen = await observeStored(libvirt, want, attempt);
        if (seen && want.backingVolume && operation === "create") {
            memo.backingPath ??= (await requireVolume(libvirt, { pool: want.pool, ...want.backingVolume })).path;
        }
        if (seen && want.backingVolume && operation === "refresh" && seen.backingPath !== memo.backingPath) {
            notes.rebased = { onto: seen.backingPath && (await keyOfPath(libvirt, seen.backingPath)) };
            memo.backingPath = seen.backingPath;
        }
        // For one that is adopted. From now on its first bytes are the guest's business.
        if (seen) memo.format ??= seen.format;
        return seen;
    },

    stillNeeded: async (libvirt, want, { before }) =>
        (await usersOf(libvirt, before?.outputs.path ?? "", volumeKey(want))).length > 0,

    judge(want, seen, attempt) {
        if (!seen) {
            if (want.size === undefined && CONTENTS.every((property) => !want[property])) {
                return failed(
                    "there is no such volume to adopt, and no size, source, backingVolume or copyOf to make it from",
                );
            }
            return act(want.source ? "upload it" : "make it", (libvirt) => writes().make(libvirt, want, attempt));
        }
        const unfinished = judgeUnfinished(seen, attempt);
        if (unfinished) return unfinished;
        const { format, capacity } = shapeOf(seen, attempt);
        const wrong = whatIsWrong(want, seen, attempt);
        if (wrong) return failed(wrong, { grace: attempt.notes.whole ? 3000 : 0 });
        const wanted = want.size ?? 0;
        if (capacity >= wanted) return settled();
        if (driverFormat(format) !== driverFormat(seen.format)) {
            return failed(
                `it is raw, but begins with a ${seen.format} header, by which libvirt would grow the wrong thing. Use \`truncate\``,
            );
        }
        return act("grow it", (libvirt) => writes().grow(libvirt, seen, wanted));
    },

    drift(want, seen, attempt) {
        const { format, capacity } = shapeOf(seen, attempt);
        return {
            ...(capacity < (want.size ?? 0) && { size: capacity }),
            ...(want.format && driverFormat(want.format) !== driverFormat(format) && { format }),
            ...(attempt.notes.rebased && { backingVolume: attempt.notes.rebased.onto }),
        };
    },

    describe: (want, seen, attempt) => ({ name: want.name, path: seen.path, ...shapeOf(seen, attempt) }),

    sample(want, earlier) {
        const format = want.format ?? /\.(iso|raw)\b/.exec(want.source ?? "")?.[1] ?? "qcow2";
        return { ...sampleVolume(want, format, want.size ?? 10 * GiB, earlier), users: [] };
    },
};

/** Without reading the value, which may be unknown. */
function isGiven(want: object, property: string): boolean {
    return Object.getOwnPropertyDescriptor(want, property)?.value !== undefined;
}

/** The format and capacity. In a raw volume libvirt's guess at both follows whatever the guest writes. */
function shapeOf(seen: Volume["seen"], { memo }: Attempt<Volume>): { format: string; capacity: number } {
    const isRaw = memo.format !== undefined && driverFormat(memo.format) === "raw";
    return isRaw
        ? { format: memo.format ?? "raw", capacity: seen.length }
        : { format: seen.format, capacity: seen.capacity };
}

function whatIsWrong(want: Volume["want"], seen: Volume["seen"], attempt: Attempt<Volume>): string | undefined {
    const { memo, notes } = attempt;
    const { format } = shapeOf(seen, attempt);
    const expected = want.format ?? (notes.whole ? memo.format : undefined);
    if (expected && !seen.isBlockDevice && driverFormat(expected) !== driverFormat(format))
        return `its format is ${format}, not ${expected}`;
    if (want.backingVolume && seen.backingPath !== memo.backingPath) {
        return `its base is ${seen.backingPath ?? "none"}, not ${memo.backingPath}`;
    }
    return undefined;
}
