import { ConfirmedError } from "./errors";
import { parsedWith } from "./schema";
import * as z from "./zod";

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

const PREFIXES = "kmgtp";
const SIZE = /^(\d+(?:\.\d+)?)\s*(?:([kmgtp])(ib|i|b)?|b|bytes?)?$/i;

/** Bytes, from a number or from text with a unit. `GiB`, `Gi` and `G` are binary, as in libvirt; `GB` is decimal. */
export function parseSize(size: number | string): number {
    const text = String(size).trim();
    const [, amount, prefix, suffix] = (text.length <= 64 && SIZE.exec(text)) || [];
    if (amount === undefined || (!prefix && amount.includes("."))) {
        throw new ConfirmedError(
            `"${text.slice(0, 64)}" is not a size. Give whole bytes, or text like "20GiB" or "1.5GB"`,
        );
    }
    const base = suffix?.toLowerCase() === "b" ? 1000n : 1024n;
    const unit = base ** BigInt(prefix ? PREFIXES.indexOf(prefix.toLowerCase()) + 1 : 0);
    // In whole numbers, since 1.1 * 1000 is not 1100 in floating point. A part of a byte rounds up.
    const [whole = "", fraction = ""] = amount.split(".");
    const scale = 10n ** BigInt(fraction.length);
    const bytes = (BigInt(whole + fraction) * unit + scale - 1n) / scale;
    if (bytes > Number.MAX_SAFE_INTEGER) throw new ConfirmedError(`"${text}" is past the largest size, 8 PiB`);
    return Number(bytes);
}

/** For people: "1.5 GiB". */
export function formatSize(bytes: number): string {
    const power = Math.min(PREFIXES.length, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
    const unit = power ? `${PREFIXES.charAt(power - 1).toUpperCase()}iB` : "bytes";
    return `${Number((bytes / 1024 ** power).toFixed(2))} ${unit}`;
}

/** For a program: "20GiB", in the largest unit that loses nothing. */
export function exactSize(bytes: number): string | number {
    const power = [...PREFIXES].findLastIndex((_, at) => bytes % 1024 ** (at + 1) === 0) + 1;
    return power && bytes ? `${bytes / 1024 ** power}${PREFIXES.charAt(power - 1).toUpperCase()}iB` : bytes;
}

/** The schema of a size; it parses to bytes. */
export const size = parsedWith(
    z.union([z.number(), z.string()], { error: "must be bytes, or text with a unit" }),
    parseSize,
);
