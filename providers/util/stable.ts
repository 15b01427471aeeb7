/** Values that look random but follow from a seed, for mocks and for marks that must be found again. */
import { createHash } from "node:crypto";

export function stableHex(seed: string, digits = 32): string {
    return createHash("sha256").update(seed).digest("hex").slice(0, digits);
}

export function stableUuid(seed: string): string {
    return stableHex(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12})$/, "$1-$2-4$3-8$4-$5");
}

/** An address from the range that is kept for documentation, so that nothing can dial it by mistake. */
export function stableAddress(seed: string): string {
    return `192.0.2.${2 + (parseInt(stableHex(seed, 4), 16) % 250)}`;
}
