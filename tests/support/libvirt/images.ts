/** Disk images and a web server for them. */
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { openImage } from "../../../providers/libvirt/images/image";
import { Sources } from "../../../providers/libvirt/images/sources";
import { atEnd } from "../cleanup";
import { run } from "../processes";

export const MiB = 2 ** 20;

export const sha256 = (file: string | Buffer) =>
    createHash("sha256")
        .update(typeof file === "string" ? readFileSync(file) : file)
        .digest("hex");

/** A sparse file with a run of random bytes at the start of every stride. */
export function rawImage(file: string, { size = 4 * MiB, stride = MiB, data = 100_000 } = {}): string {
    const handle = openSync(file, "w");
    for (let at = 0; at < size; at += stride) writeSync(handle, randomBytes(data), 0, data, at);
    ftruncateSync(handle, size);
    closeSync(handle);
    return file;
}

export async function qcow2Image(file: string): Promise<string> {
    await run("qemu-img", ["convert", "-O", "qcow2", rawImage(`${file}.raw`), file]);
    return file;
}

export async function imageInfo(file: string) {
    return JSON.parse(await run("qemu-img", ["info", "--force-share", "--output=json", file]));
}

/** Writes a pattern as a guest would, and gives a check that it is still there. */
export async function writeAsGuest(file: string, format = "qcow2"): Promise<() => Promise<unknown>> {
    await run("qemu-io", ["-f", format, "-c", "write -P 0x5a 512k 4k", file]);
    return () => run("qemu-io", ["-f", format, "-r", "-U", "-c", "read -P 0x5a 512k 4k", file]);
}

/** Serves on loopback, and gives the origin. */
export async function serve(listener: RequestListener): Promise<string> {
    const server = createServer(listener).listen(0, "127.0.0.1");
    await once(server, "listening");
    atEnd(() => (server.closeAllConnections(), server.close()));
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The sources of one run with this stack config. */
export function sourcesOfRun(config: Record<string, string> = {}): Sources {
    const sources = new Sources({ get: (key) => config[key] });
    atEnd(() => sources.close());
    return sources;
}

export function imageFrom(source: string, request = {}, sources = sourcesOfRun()) {
    const { signal } = new AbortController();
    return openImage(sources, { source, signal, progress() {}, warn() {}, ...request });
}

export async function drained(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
    const parts = [];
    for await (const chunk of chunks) parts.push(Buffer.from(chunk));
    return Buffer.concat(parts);
}
