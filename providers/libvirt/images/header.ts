import { ConfirmedError } from "../../util/errors";
import { KiB } from "../../util/size";

/** Enough to reach an ISO's first volume descriptor. */
export const HEADER_LENGTH = 36 * KiB;

export interface ImageHeader {
    format: string;
    /** The size of the disk, where the header gives it. */
    capacity?: number;
}

/** Offset, signature, and libvirt's name for the format. */
const SIGNATURES: [number, string, string][] = [
    [0, "QED\0", "qed"],
    [0, "KDMV", "vmdk"],
    [0, "conectix", "vpc"],
    [64, "\x7f\x10\xda\xbe", "vdi"],
    [32 * KiB + 1, "CD001", "iso"],
];

const hasAt = (head: Buffer, offset: number, text: string) =>
    head.toString("latin1", offset, offset + text.length) === text;

/** What kind of disk image begins with these bytes. Throws for what is plainly none, or is not complete in itself. */
export function readHeader(head: Buffer): ImageHeader {
    if (head.length === 0) throw new ConfirmedError("the source is empty");
    if (hasAt(head, 0, "QFI\xfb")) return readQcow(head);
    if (hasAt(head, 0, "PK\x03\x04") || hasAt(head, 257, "ustar")) {
        throw new ConfirmedError("the source is a zip or tar archive, not a disk image. Take the image out of it");
    }
    if (/^\s*<(!doctype html|html)/i.test(head.toString("latin1", 0, 256))) {
        throw new ConfirmedError("the source is a web page, not a disk image. Check its URL");
    }
    return { format: SIGNATURES.find(([offset, text]) => hasAt(head, offset, text))?.[2] ?? "raw" };
}

const EXTERNAL_DATA_FILE = 4;

function readQcow(head: Buffer): ImageHeader {
    const version = head.length >= 80 ? head.readUInt32BE(4) : 0;
    const capacity = version ? Number(head.readBigUInt64BE(24)) : NaN;
    if (version < 1 || version > 3 || !Number.isSafeInteger(capacity))
        throw new ConfirmedError("the source has a damaged qcow2 header");
    // Such an image would make the guest read whichever file on the host it names.
    if (head.readBigUInt64BE(8) !== 0n || (version === 3 && head.readUInt8(79) & EXTERNAL_DATA_FILE)) {
        throw new ConfirmedError("the source depends on another file. Make it whole with `qemu-img convert`");
    }
    return { format: version === 1 ? "qcow" : "qcow2", capacity };
}
