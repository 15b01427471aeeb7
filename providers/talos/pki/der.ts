/** As much DER as it takes to write a certificate. Libraries sign asynchronously, which a pure function cannot use. */

export function element(tag: number, ...parts: Uint8Array[]): Buffer {
    const content = Buffer.concat(parts);
    const { length } = content;
    const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
    return Buffer.concat([Buffer.from([tag, ...size]), content]);
}

export const sequence = (...parts: Uint8Array[]): Buffer => element(0x30, ...parts);
export const set = (...parts: Uint8Array[]): Buffer => element(0x31, ...parts);
export const octets = (content: Uint8Array): Buffer => element(0x04, content);
export const bits = (content: Uint8Array, unused = 0): Buffer => element(0x03, Buffer.from([unused]), content);
export const text = (value: string): Buffer => element(0x0c, Buffer.from(value));
export const TRUE = element(0x01, Buffer.from([0xff]));
export const NULL = element(0x05);

export function objectId(dotted: string): Buffer {
    const [first = 0, second = 0, ...rest] = dotted.split(".").map(Number);
    const base128 = (arc: number, more = 0): number[] => [
        ...(arc > 0x7f ? base128(arc >> 7, 0x80) : []),
        (arc & 0x7f) | more,
    ];
    return element(0x06, Buffer.from([first * 40 + second, ...rest].flatMap((arc) => base128(arc))));
}

export function time(milliseconds: number): Buffer {
    const digits = new Date(milliseconds).toISOString().replace(/[-:T]|\.\d+/g, "");
    // RFC 5280 wants two-digit years until 2049.
    return digits < "2050" ? element(0x17, Buffer.from(digits.slice(2))) : element(0x18, Buffer.from(digits));
}

function extent(der: Buffer, at: number): { start: number; end: number } {
    const first = der.readUInt8(at + 1);
    const sizeBytes = first < 0x80 ? 0 : first & 0x7f;
    const start = at + 2 + sizeBytes;
    return { start, end: start + (sizeBytes ? der.readUIntBE(at + 2, sizeBytes) : first) };
}

/** The elements inside a sequence, each still encoded. */
export function children(der: Buffer): Buffer[] {
    const found: Buffer[] = [];
    const whole = extent(der, 0);
    for (let at = whole.start; at < whole.end; at = extent(der, at).end) {
        found.push(der.subarray(at, extent(der, at).end));
    }
    return found;
}
