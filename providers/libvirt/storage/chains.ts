/** What a disk's path leads to: through links, and down its chain of bases. */
import { open, realpath } from "node:fs/promises";
import { posix } from "node:path";
import { KiB } from "../../util/size";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import * as volumes from "../client/rpc/volumes";
import { sourceOf } from "../guests/reading";
import type { Xml } from "../xml";
import { describeVolume } from "./volumes";

const LONGEST_CHAIN = 64;
const QCOW_HEAD = 64 * KiB;

/** libvirt tells nothing of a file outside its pools. Where it runs on this machine, the file itself can be asked. */
export const isLocal = ({ uri }: Libvirt): boolean => uri.transport === "unix";

/** The path without links, as far as that can be told. */
export async function resolved(libvirt: Libvirt, path: string): Promise<string> {
    return isLocal(libvirt) && path.startsWith("/") ? realpath(path).catch(() => path) : path;
}

async function baseInHeader(path: string): Promise<string | undefined> {
    const file = await open(path);
    const { buffer: head } = await file.read(Buffer.alloc(QCOW_HEAD)).finally(() => file.close());
    const [at, length] = [Number(head.readBigUInt64BE(8)), head.readUInt32BE(16)];
    const name = head.toString("latin1", 0, 4) === "QFI\xfb" && at > 0 ? head.toString("utf8", at, at + length) : "";
    return name ? posix.resolve(posix.dirname(path), name) : undefined;
}

async function baseOf(libvirt: Libvirt, path: string): Promise<string | undefined> {
    const handle = await unless(Code.noVolume, libvirt.call(volumes.lookUpByPath, path));
    if (handle) return (await describeVolume(libvirt, handle))?.backingPath;
    return isLocal(libvirt) ? baseInHeader(path).catch(() => undefined) : undefined;
}

/** The files that a domain's disk reads, from the top down. A stopped domain's document seldom lists them. */
export async function chainOf(libvirt: Libvirt, disk: Xml): Promise<string[]> {
    const chain: string[] = [];
    for (let layer: Xml | undefined = disk; layer && sourceOf(layer); layer = layer.find("backingStore"))
        chain.push(sourceOf(layer));
    // A guest can write any header into a raw disk.
    const mayGoOn = chain.length === 1 && disk.text("driver/@type") === "qcow2" && !!disk.text("source/@file");
    for (let path = mayGoOn ? chain[0] : undefined; path && chain.length < LONGEST_CHAIN;) {
        path = await baseOf(libvirt, path);
        if (path) chain.push(path);
    }
    return chain;
}
