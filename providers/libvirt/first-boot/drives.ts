/** The drives of running guests that hold a volume. Each has the old file open, so it is ejected for a rewrite. */
import type { Libvirt } from "../client/client";
import { changeMedium } from "../guests/media";
import { plugIn } from "../guests/plug-in";
import { disksOf, isCdrom, targetOf } from "../guests/reading";
import type { RunningGuest } from "../guests/running";
import type { Xml } from "../xml";
import { without } from "../xml/tree";

export interface Drive {
    guest: RunningGuest;
    /** The device with the volume in it. */
    loaded: Xml;
    state: "loaded" | "empty" | "unplugged";
}

export interface DriveNotes {
    /** The guests whose drive this operation has unplugged. Any other missing drive is its domain's business. */
    unplugged?: string[];
}

export const isLoaded = ({ state }: Pick<Drive, "state">): boolean => state === "loaded";

export function drivesOf(guest: RunningGuest, path: string, { unplugged }: DriveNotes): Drive[] {
    const holdsIt = (disk: Xml) => isCdrom(disk) && disk.text("source/@file") === path;
    const present = disksOf(guest.live);
    const waiting = disksOf(guest.defined)
        .filter(holdsIt)
        .flatMap((loaded): Drive[] => {
            const drive = present.find((disk) => targetOf(disk) === targetOf(loaded));
            if (!drive) return unplugged?.includes(guest.handle.uuid) ? [{ guest, loaded, state: "unplugged" }] : [];
            return isCdrom(drive) && !drive.text("source/@file") ? [{ guest, loaded, state: "empty" }] : [];
        });
    return [...present.filter(holdsIt).map((loaded): Drive => ({ guest, loaded, state: "loaded" })), ...waiting];
}

async function change(libvirt: Libvirt, { handle }: RunningGuest, drive: Xml, notes: DriveNotes): Promise<void> {
    if ((await changeMedium(libvirt, handle, drive)) === "unplugged") (notes.unplugged ??= []).push(handle.uuid);
}

export async function eject(libvirt: Libvirt, drives: Drive[], notes: DriveNotes): Promise<void> {
    for (const { guest, loaded } of drives)
        await change(libvirt, guest, without(loaded, "source", "backingStore"), notes);
}

export async function insert(libvirt: Libvirt, drives: Drive[], notes: DriveNotes): Promise<void> {
    for (const { guest, loaded, state } of drives)
        await (state === "unplugged" ? plugIn(libvirt, guest.handle, loaded) : change(libvirt, guest, loaded, notes));
}
