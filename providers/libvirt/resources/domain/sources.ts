/** What the inputs name on the host, looked up before a document is made. */
import { ConfirmedError } from "../../../util/errors";
import { remembered } from "../../../util/shared-read";
import { listSome } from "../../../util/values";
import type { Libvirt } from "../../client/client";
import * as host from "../../client/rpc/host";
import * as pools from "../../client/rpc/pools";
import type { VolumeName } from "../../storage/reference";
import { activePool, readVolume, requireVolume, sampleVolume, type VolumeReading } from "../../storage/volumes";
import { Xml } from "../../xml";
import type { DomainWant } from "./inputs";

/** A volume, and for one in an rbd pool that pool's `<source>`: where Ceph is, and how to log in. */
export type Attachable = VolumeReading & { ceph?: Xml };

export interface Sources {
    hostArchitecture: string;
    /** Whether the daemon is a user's own. */
    isSession: boolean;
    /** In the order of `disks`; nothing for one that is no volume. */
    disks: (Attachable | undefined)[];
    cloudInit: VolumeReading | undefined;
    ignition: VolumeReading | undefined;
    combustion: VolumeReading | undefined;
}

async function findVolume(libvirt: Libvirt, { pool, name }: VolumeName): Promise<VolumeReading> {
    if (pool !== undefined) return requireVolume(libvirt, { pool, name });
    const active = await libvirt.call(pools.listAll, { ...host.EVERYTHING, flags: pools.ONLY_ACTIVE });
    const search = async (freshSince: number) => {
        const found = await Promise.all(active.map((one) => readVolume(libvirt, one, name, freshSince)));
        return found.filter((volume) => volume !== undefined);
    };
    const listed = await search(0);
    const found = listed.length > 0 ? listed : await search(performance.now());
    if (found[0] && found.length === 1) return found[0];
    throw new ConfirmedError(
        found.length === 0
            ? `no active pool has a volume "${name}"${await hintAtStoppedPools(libvirt)}`
            : `the pools ${listSome(found.map(({ handle }) => handle.pool).sort())} each have a volume "${name}". Give { pool, name }`,
    );
}

async function hintAtStoppedPools(libvirt: Libvirt): Promise<string> {
    const stopped = await libvirt.call(pools.listAll, { ...host.EVERYTHING, flags: pools.ONLY_STOPPED });
    const names = listSome(stopped.map(({ name }) => name).sort());
    return stopped.length > 0 ? `. It may be in a pool that is stopped (${names}): run \`virsh pool-start\`` : "";
}

async function attachable(libvirt: Libvirt, volume: VolumeReading | undefined): Promise<Attachable | undefined> {
    if (!volume || volume.path.startsWith("/")) return volume;
    const pool = await activePool(libvirt, volume.handle.pool);
    return { ...volume, ceph: pool.type === "rbd" ? pool.xml.find("source") : undefined };
}

const architectureOf = (libvirt: Libvirt) =>
    remembered(async () => Xml.parse(await libvirt.call(host.capabilities)).text("host/cpu/arch") ?? "x86_64");

export async function findSources(libvirt: Libvirt, want: DomainWant): Promise<Sources> {
    const find = async (volume: VolumeName | undefined) => volume && findVolume(libvirt, volume);
    return {
        hostArchitecture: await libvirt.shared(architectureOf)(),
        isSession: libvirt.uri.path === "/session",
        disks: await Promise.all((want.disks ?? []).map(async ({ volume }) => attachable(libvirt, await find(volume)))),
        cloudInit: await find(want.cloudInit),
        ignition: await find(want.ignition),
        combustion: await find(want.combustion),
    };
}

export function sampleSources(want: DomainWant): Sources {
    const sample = (volume: VolumeName | undefined) =>
        volume && sampleVolume({ pool: "default", ...volume }, "qcow2", 0);
    return {
        hostArchitecture: "x86_64",
        isSession: false,
        disks: (want.disks ?? []).map(({ volume }) => sample(volume)),
        cloudInit: sample(want.cloudInit),
        ignition: sample(want.ignition),
        combustion: sample(want.combustion),
    };
}
