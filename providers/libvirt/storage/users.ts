/** Who depends on a volume. libvirt itself lets anyone delete a base image or a running guest's disk. */
import { existsSync } from "node:fs";
import { Search, sharedRead } from "../../util/shared-read";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { Code, unless } from "../client/rpc/errors";
import type { DomainHandle, PoolHandle, VolumeHandle } from "../client/rpc/handles";
import { EVERYTHING } from "../client/rpc/host";
import * as pools from "../client/rpc/pools";
import { disksOf, sourceOf } from "../guests/reading";
import { Xml } from "../xml";
import { chainOf, isLocal, resolved } from "./chains";
import { readPool, viewOf } from "./pool-view";
import { volumeKey } from "./reference";
import { describeVolume } from "./volumes";

/** One pool that cannot be read, or one unreadable file in it, must not block every delete on the host. */
const UNREADABLE = [Code.noPool, Code.invalidOperation, Code.system, Code.internal];

/** Reading every volume for every delete would be quadratic, so each one's base is read once. */
class Overlays {
    private readonly bases = new Map<string, string | undefined>();
    private readonly search = new Search(() => this.readAll());

    constructor(private readonly libvirt: Libvirt) {}

    forget(key: string): void {
        this.bases.delete(key);
        this.search.forget();
    }

    async on(file: string): Promise<string[]> {
        return (await this.search.for(({ base }) => base === file)).map(({ key }) => key);
    }

    private async readAll(): Promise<{ key: string; base: string }[]> {
        const active = await this.libvirt.call(pools.listAll, { ...EVERYTHING, flags: pools.ONLY_ACTIVE });
        const listed = await Promise.all(
            active.map(async (pool) => (await unless(UNREADABLE, this.volumesOf(pool))) ?? []),
        );
        const unread = listed.flat().filter((volume) => !this.bases.has(volumeKey(volume)));
        await Promise.all(unread.map((volume) => this.readBase(volume)));
        return listed.flat().flatMap((volume) => {
            const base = this.bases.get(volumeKey(volume));
            return base === undefined ? [] : [{ key: volumeKey(volume), base }];
        });
    }

    private async volumesOf(pool: PoolHandle): Promise<VolumeHandle[]> {
        const view = viewOf(this.libvirt, pool.name);
        const list = () => this.libvirt.call(pools.listVolumes, { pool, ...EVERYTHING });
        if (view.isInUse || (await this.isThere(pool.name, list))) await view.freshSince();
        return list();
    }

    /** A refresh that fails stops a pool, and ends a transient one. So another's is refreshed only if it is plainly there. */
    private async isThere(name: string, list: () => Promise<VolumeHandle[]>): Promise<boolean> {
        const { libvirt } = this;
        const [first] = await list();
        if (first && (await unless(UNREADABLE, describeVolume(libvirt, first)))) return true;
        return isLocal(libvirt) && existsSync((await readPool(libvirt, name))?.path ?? "");
    }

    private async readBase(volume: VolumeHandle): Promise<void> {
        const reading = await unless(UNREADABLE, describeVolume(this.libvirt, volume));
        if (reading)
            this.bases.set(
                volumeKey(volume),
                reading.backingPath && (await resolved(this.libvirt, reading.backingPath)),
            );
    }
}

const overlays = (libvirt: Libvirt) => new Overlays(libvirt);

/** To be called once a volume is made, as it may have another base than the last one of that name. */
export function forgetBase(libvirt: Libvirt, key: string): void {
    libvirt.shared(overlays).forget(key);
}

/** The keys of the volumes, in any active pool, that are overlays on this path. */
export async function overlaysOn(libvirt: Libvirt, path: string): Promise<string[]> {
    return libvirt.shared(overlays).on(await resolved(libvirt, path));
}

export interface Guest {
    handle: DomainHandle;
    /** The paths and volume keys that it uses now or will use at its next boot. */
    uses: Set<string>;
    /** Of a running guest: the target (`vda`) of each disk, by path or volume key. */
    liveDisks: Map<string, string>;
}

async function filesOf(libvirt: Libvirt, domain: Xml): Promise<string[]> {
    const files = [
        ...(await Promise.all(disksOf(domain).map((disk) => chainOf(libvirt, disk)))).flat(),
        ...domain.all("sysinfo/entry").map((entry) => entry.text("@file") ?? ""),
        ...["kernel", "initrd", "dtb", "loader", "nvram"].map((file) => domain.text(`os/${file}`) ?? ""),
    ];
    return Promise.all(files.filter(Boolean).map((file) => resolved(libvirt, file)));
}

async function readGuest(libvirt: Libvirt, handle: DomainHandle): Promise<Guest> {
    const read = async (flags: number) => Xml.parse(await libvirt.call(domains.xml, { domain: handle, flags }));
    const live = handle.id >= 0 ? [await read(0)] : [];
    const disks = live.flatMap((domain) => domain.all("devices/disk"));
    return {
        handle,
        uses: new Set(
            (
                await Promise.all([...live, await read(domains.NEXT_BOOT_XML)].map((one) => filesOf(libvirt, one)))
            ).flat(),
        ),
        liveDisks: new Map(disks.map((disk) => [sourceOf(disk), disk.text("target/@dev") ?? ""])),
    };
}

const guests = (libvirt: Libvirt) =>
    sharedRead(async () => {
        const handles = await libvirt.call(domains.listAll, EVERYTHING);
        const all = await Promise.all(handles.map((handle) => unless(Code.noDomain, readGuest(libvirt, handle))));
        return all.filter((guest) => guest !== undefined);
    });

async function guestsOn(libvirt: Libvirt, file: string, key: string): Promise<Guest[]> {
    return (await libvirt.shared(guests)()).filter(({ uses }) => uses.has(file) || uses.has(key));
}

export async function guestsUsing(libvirt: Libvirt, path: string, key: string): Promise<Guest[]> {
    return guestsOn(libvirt, await resolved(libvirt, path), key);
}

/** In words: `guest "web"`, `volume "lab/disk"`. */
export async function usersOf(libvirt: Libvirt, path: string, key: string): Promise<string[]> {
    const file = await resolved(libvirt, path);
    const [byGuests, byOverlays] = await Promise.all([guestsOn(libvirt, file, key), libvirt.shared(overlays).on(file)]);
    return [
        ...byGuests.map(({ handle }) => `guest "${handle.name}"`),
        ...byOverlays.map((overlay) => `volume "${overlay}"`),
    ];
}
