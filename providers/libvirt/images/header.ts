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

/** Where the formats that cannot grow keep the size of their disk. */
const CAPACITIES: Record<string, (head: Buffer) => bigint> = {
    vmdk: (head) => head.readBigUInt64LE(12) * 512n,
    vdi: (head) => head.readBigUInt64LE(368),
    vpc: (head) => head.readBigUInt64BE(40),
};

const AS_IT_IS = 'To upload it as it is, set format: "raw"';

/** What a wrong URL or a shallow clone gives in place of an image. */
const TEXTS: [RegExp, string][] = [
    [/^version https:\/\/git-lfs/, "a Git LFS pointer, not a disk image. Fetch the file with `git lfs pull`"],
    [
        /^# Disk DescriptorFile/,
        "a VMDK descriptor, which depends on other files. Make it whole with `qemu-img convert`",
    ],
    [/^\s*<(\?xml|!|[a-z]+[\s>])/i, "an XML document, not a disk image. Check its URL"],
    [/^\s*(\{\s*["}]|\[\s*["{[\]\d])/, "JSON, not a disk image. Check its URL"],
];
const WEB_PAGE = /^\s*<[^]*?(?<=<)(!doctype\s+html|html|head|body)[\s>]/i;

/** Empty if the bytes are no text. */
function textIn(head: Buffer): string {
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[head.toString("hex", 0, 2)] ?? "utf-8";
    const text = new TextDecoder(encoding).decode(head);
    return /[^\P{Cc}\s]/u.test(text) ? "" : text;
}

/**
 * What kind of disk image begins with these bytes. Throws for what is plainly none, or is not complete in itself.
 *
 * @param isRaw Whether it was declared to be plain bytes, as a file for a guest's firmware is.
 */
export function readHeader(head: Buffer, isRaw = false): ImageHeader {
    if (head.length === 0) throw new ConfirmedError("the source is empty");
    if (hasAt(head, 0, "QFI\xfb")) return readQcow(head);
    if (hasAt(head, 0, "PK\x03\x04") || hasAt(head, 257, "ustar")) {
        throw new ConfirmedError("the source is a zip or tar archive, not a disk image. Take the image out of it");
    }
    if (hasAt(head, 0, "vhdxfile"))
        throw new ConfirmedError(
            "the source is VHDX, which libvirt cannot use. Convert it with `qemu-img convert -O qcow2`",
        );
    const text = textIn(head);
    if (WEB_PAGE.test(text)) throw new ConfirmedError("the source is a web page, not a disk image. Check its URL");
    const [, kind] = TEXTS.find(([start]) => start.test(text)) ?? [];
    if (kind && !isRaw) throw new ConfirmedError(`the source is ${kind}. ${AS_IT_IS}`);
    const format = SIGNATURES.find(([offset, signature]) => hasAt(head, offset, signature))?.[2] ?? "raw";
    const capacity = head.length >= 512 ? CAPACITIES[format]?.(head) : undefined;
    return capacity === undefined ? { format } : { format, capacity: Number(capacity) };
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
