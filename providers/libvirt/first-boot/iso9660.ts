/** Writes an ISO 9660 (ECMA-119) image of a few files in one folder, with Joliet for their real names. */

const SECTOR = 2048;
/** Sixteen unused sectors, three volume descriptors, four path tables and two folders. */
const Place = { descriptors: 16, pathTables: 19, folders: 23, files: 25 };
/** Linux reads ahead, and has failed on images that end with their last file. */
const PADDING = 16;
/** 1970-01-01, so that the same files give the same bytes. */
const RECORD_DATE = Buffer.from([70, 1, 1, 0, 0, 0, 0]);
const NO_DATE = Buffer.from(`${"0".repeat(16)}\0`);

interface Extent {
    sector: number;
    length: number;
}

/** One of the two views of the same files. */
interface Tree {
    descriptorType: number;
    escapes: string;
    encode(text: string): Buffer;
    fileName(name: string): string;
}

const TREES: Tree[] = [
    {
        descriptorType: 1,
        escapes: "",
        encode: (text) => Buffer.from(text, "latin1"),
        fileName: (name) => `${name.toUpperCase().replace(/\W/g, "_").slice(0, 29)}.;1`,
    },
    {
        descriptorType: 2,
        escapes: "%/E",
        encode: (text) => Buffer.from(text, "utf16le").swap16(),
        fileName: (name) => name,
    },
];

function bigEndian(value: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    bytes.writeUIntBE(value, 0, length);
    return bytes;
}

const littleEndian = (value: number, length: number) => bigEndian(value, length).reverse();
const bothWays = (value: number, length: number) =>
    Buffer.concat([littleEndian(value, length), bigEndian(value, length)]);

function record(name: Buffer, { sector, length }: Extent, isFolder: boolean): Buffer {
    const size = 33 + name.length + ((name.length + 1) % 2);
    const flags = Buffer.from([isFolder ? 2 : 0, 0, 0]);
    const fields = [bothWays(sector, 4), bothWays(length, 4), RECORD_DATE, flags, bothWays(1, 2)];
    return Buffer.concat([Buffer.from([size, 0]), ...fields, Buffer.from([name.length]), name], size);
}

const pathTable = (folder: Extent, number: typeof bigEndian) =>
    Buffer.concat([Buffer.from([1, 0]), number(folder.sector, 4), number(1, 2)], 10);

const descriptorHead = (type: number) => Buffer.from([type, ...Buffer.from("CD001"), 1, 0]);

function descriptor(tree: Tree, label: string, sectors: number, pathTables: number, root: Buffer): Buffer {
    const text = (value: string, length: number) => tree.encode(value.padEnd(length)).subarray(0, length);
    return Buffer.concat([
        descriptorHead(tree.descriptorType),
        text("", 32),
        text(label, 32),
        Buffer.alloc(8),
        bothWays(sectors, 4),
        Buffer.concat([Buffer.from(tree.escapes)], 32),
        // The number of volumes in the set, and which of them this is.
        ...[bothWays(1, 2), bothWays(1, 2)],
        bothWays(SECTOR, 2),
        ...[
            bothWays(10, 4),
            littleEndian(pathTables, 4),
            Buffer.alloc(4),
            bigEndian(pathTables + 1, 4),
            Buffer.alloc(4),
        ],
        root,
        // Who made it, and the files that describe it: none.
        ...[128, 128, 128, 128, 37, 37, 37].map((length) => text("", length)),
        ...[NO_DATE, NO_DATE, NO_DATE, NO_DATE],
        Buffer.from([1]),
    ]);
}

export function isoImage(label: string, contents: Record<string, Buffer>): Buffer {
    let end = Place.files;
    const files = Object.entries(contents)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([name, bytes]) => {
            const sector = end;
            end += Math.ceil(bytes.length / SECTOR);
            return { name, bytes, sector, length: bytes.length };
        });
    const image = Buffer.alloc((end + PADDING) * SECTOR);
    const put = (sector: number, bytes: Buffer) => bytes.copy(image, sector * SECTOR);

    for (const [at, tree] of TREES.entries()) {
        const folder = { sector: Place.folders + at, length: SECTOR };
        const [itself, parent] = [record(Buffer.from([0]), folder, true), record(Buffer.from([1]), folder, true)];
        const listed = files.map((file) => record(tree.encode(tree.fileName(file.name)), file, false));
        const listing = Buffer.concat([itself, parent, ...listed]);
        if (listing.length > SECTOR) throw new RangeError("too many files for one sector of records");
        put(folder.sector, listing);
        const pathTables = Place.pathTables + 2 * at;
        put(pathTables, pathTable(folder, littleEndian));
        put(pathTables + 1, pathTable(folder, bigEndian));
        put(Place.descriptors + at, descriptor(tree, label, end + PADDING, pathTables, itself));
    }
    put(Place.descriptors + TREES.length, descriptorHead(255));
    for (const { sector, bytes } of files) put(sector, bytes);
    return image;
}
