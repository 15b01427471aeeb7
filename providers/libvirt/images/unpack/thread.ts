/**
 * A worker thread that runs 7-Zip, as WebAssembly, on one piece after another. Of the decoders that need no install
 * script and run on Node 20, it alone knows all of xz and keeps up with the native tools.
 */
import type { SevenZipModuleFactory } from "7z-wasm";
import { workerData } from "node:worker_threads";
import type { Format } from "./piece";
import { Pipe, type PipeMemory } from "./pipe";

export interface Assignment {
    format: Format;
    packed: PipeMemory;
    content: PipeMemory;
}

/** Each run leaves its arguments on the module's small stack. */
const RUNS_PER_MODULE = 50;
const DEVICE = { path: "/dev/pieces", major: 80 };

const assignment = workerData as Assignment;
const [packed, content] = [new Pipe(assignment.packed), new Pipe(assignment.content)];
/** How far the oldest slot is read. */
let taken = 0;

const within = (heap: Int8Array, at: number, length: number) => Buffer.from(heap.buffer, heap.byteOffset + at, length);

/** 7-Zip's standard input and output. */
const device = {
    read(_stream: unknown, heap: Int8Array, at: number, length: number): number {
        const { bytes, isLast } = packed.blockUntil(() => packed.oldest());
        const count = bytes.copy(within(heap, at, length), 0, taken);
        taken += count;
        if (taken === bytes.length && !isLast) nextSlot();
        return count;
    },
    write: (_stream: unknown, heap: Int8Array, at: number, length: number): number =>
        content.blockUntil(() => content.put(within(heap, at, length))),
};

function nextSlot(): void {
    taken = 0;
    packed.release();
}

function causeOf(complaints: string): string {
    // Only zstd comes uncut. A piece of the others is whole, whatever its decoder thinks.
    if (assignment.format === "zstd" && /Unexpected end/.test(complaints)) return "it ends too soon";
    return /after the end/.test(complaints) ? "other data follows its end" : "a block cannot be decoded";
}

async function serve(): Promise<never> {
    for (;;) {
        let complaints = "";
        const load = require("7z-wasm") as SevenZipModuleFactory;
        const sevenZip = await load({ noFSInit: true, printErr: (line) => (complaints += line) });
        const { FS } = sevenZip;
        FS.registerDevice(FS.makedev(DEVICE.major, 0), device);
        FS.mkdev(DEVICE.path, 0o666, FS.makedev(DEVICE.major, 0));
        // These become the descriptors 0, 1 and 2.
        FS.open(DEVICE.path, "r");
        FS.open(DEVICE.path, "w");
        FS.open("/dev/tty1", "w");
        for (let runs = 0; runs < RUNS_PER_MODULE; runs++) {
            const status: unknown = sevenZip.callMain(["e", "-si", "-so", `-t${assignment.format}`]);
            if (status !== 0) throw new Error(causeOf(complaints));
            content.blockUntil(() => content.endPiece());
            nextSlot();
        }
    }
}

void serve();
