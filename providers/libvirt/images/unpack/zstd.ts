import { peek, type Chunks } from "../chunks";
import { requireSmallWindow, type Piece } from "./piece";

const LONGEST_HEADER = 18;

/** How much a frame looks back, from its header. A frame of one segment looks back over all of its content. */
function windowOf(head: Buffer): number {
    if (head.length < LONGEST_HEADER || head.toString("hex", 0, 4) !== "28b52ffd") return 0;
    const [flags, window] = [head.readUInt8(4), head.readUInt8(5)];
    if (!(flags & 0x20)) return 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
    return head.readUIntLE(5 + ((1 << (flags & 3)) >> 1), Math.min(6, 1 << (flags >> 6)));
}

/** One piece: a zstd file is seldom more than one frame, and one thread outruns the upload. */
export async function* zstdPieces(packed: Chunks): AsyncGenerator<Piece> {
    const { head, all } = await peek(packed, LONGEST_HEADER);
    const window = windowOf(head);
    requireSmallWindow(window, "zstd --long", "zstd -d --long=31");
    yield { bytes: all, window };
}
