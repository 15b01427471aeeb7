/** Kubernetes quantities, in which `G` is decimal and letter case matters. */
const QUANTITY = /^\+?(\d+\.?\d*|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BILLION = 10n ** 9n;

/** In billionths, the finest that Kubernetes keeps, rounded up as it does. Nothing if it is no quantity. */
export function billionths(quantity: unknown): bigint | undefined {
    const text = typeof quantity === "string" || typeof quantity === "number" ? String(quantity) : "";
    const [, amount, binary, decimal = "", exponent] = (text.length <= 64 && QUANTITY.exec(text)) || [];
    if (amount === undefined) return undefined;
    const [whole = "", fraction = ""] = amount.split(".");
    const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? "KMGTPE".indexOf(binary) + 1 : 0);
    const power = 9 - fraction.length + (POWERS_OF_TEN[decimal] ?? Number(exponent ?? 0));
    const scale = 10n ** BigInt(Math.abs(power));
    return power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

/** Whole bytes; 0 for what is no quantity. */
export function bytesOf(quantity: unknown): number {
    return Number(((billionths(quantity) ?? 0n) + BILLION - 1n) / BILLION);
}
