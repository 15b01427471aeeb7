import type { Query } from "../../core/catalog";
import { ConfirmedError } from "../../util/errors";
import { GiB } from "../../util/size";
import { stableUuid } from "../../util/stable";
import * as z from "../../util/zod";
import type { Libvirt } from "../client/client";
import { EVERYTHING } from "../client/rpc/host";
import * as pools from "../client/rpc/pools";
import { connection } from "../connection";
import { readPool, viewOf } from "../storage/pool-view";
import { POOL_REFERENCE } from "../storage/reference";
import { requireVolume, sampleVolume, type VolumeReading } from "../storage/volumes";
import { system } from "../system";
import { objectName } from "../xml";

export const getPoolInputs = z.strictObject({ name: objectName, connection });

const samplePool = ({ name }: { name: string }) => ({
    name,
    uuid: stableUuid(`pool ${name}`),
    type: "dir",
    path: `/var/lib/libvirt/images/${name}`,
    active: true,
    autostart: true,
    capacity: 500 * GiB,
    available: 400 * GiB,
    volumes: [] as string[],
});

export const getPool: Query<z.output<typeof getPoolInputs>, ReturnType<typeof samplePool>, Libvirt> = {
    token: "libvirt:getPool",
    system,
    inputs: getPoolInputs,
    references: { name: POOL_REFERENCE },
    async read(libvirt, { name }) {
        if ((await readPool(libvirt, name))?.active) await viewOf(libvirt, name).freshSince(performance.now());
        const pool = await readPool(libvirt, name);
        if (!pool) throw new ConfirmedError(`there is no pool "${name}"`);
        const { handle, xml, type, path = "", active } = pool;
        const volumes = active ? await libvirt.call(pools.listVolumes, { pool: handle, ...EVERYTHING }) : [];
        return {
            ...handle,
            type,
            path,
            active,
            autostart: (await libvirt.call(pools.autostart, handle)) === 1,
            capacity: xml.number("capacity") ?? 0,
            available: xml.number("available") ?? 0,
            volumes: volumes.map((volume) => volume.name).sort(),
        };
    },
    sample: samplePool,
};

export const getVolumeInputs = z.strictObject({ pool: objectName, name: objectName, connection });

function describe({ handle: { pool, name }, path, format, capacity, allocation, backingPath }: VolumeReading) {
    return { pool, name, path, format, capacity, allocation, backingPath };
}

export const getVolume: Query<z.output<typeof getVolumeInputs>, ReturnType<typeof describe>, Libvirt> = {
    token: "libvirt:getVolume",
    system,
    inputs: getVolumeInputs,
    references: { pool: POOL_REFERENCE },
    read: async (libvirt, args) => describe(await requireVolume(libvirt, args)),
    sample: (args) => describe(sampleVolume(args, "qcow2", 10 * GiB)),
};
