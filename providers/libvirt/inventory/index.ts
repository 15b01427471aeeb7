/** What a host has, for `pulumi-confirmed import libvirt`. */
import { Listed, mapParts, type Lister } from "../../core/inventory";
import { ConfirmedError } from "../../util/errors";
import { mapFewAtOnce } from "../../util/turns";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { EVERYTHING } from "../client/rpc/host";
import { readDomain } from "../guests/reading";
import { listDomain } from "./domains";
import { listNetworks } from "./networks";
import { listStorage } from "./storage";

/** With names, only those guests and what they depend on. */
export const list: Lister = async (names, reach) => {
    const libvirt = reach.client<Libvirt>();
    const notes: string[] = [];
    const storage = await listStorage(libvirt, notes);
    const networks = await listNetworks(libvirt, notes);
    const all = async () => (await libvirt.call(domains.listAll, EVERYTHING)).map(({ name }) => name).sort();
    const readings = await mapFewAtOnce(names.length > 0 ? [...new Set(names)] : await all(), async (name) => {
        const reading = await readDomain(libvirt, name);
        if (!reading && names.length > 0) throw new ConfirmedError(`there is no domain "${name}"`);
        if (reading?.persistent) return [listDomain(reading, storage, networks)];
        if (reading) notes.push(`The domain "${name}" is left out: it is transient. \`virsh define\` it first`);
        return [];
    });
    const guests = readings.flat();
    const others = [...storage.resources, ...networks.values()];
    const used = names.length > 0 ? usedBy(guests) : new Set(others);
    return { resources: [...others.filter((one) => used.has(one)), ...guests], notes };
};

function usedBy(guests: Listed[]): Set<Listed> {
    const used = new Set(guests);
    for (const { args } of used) mapParts(args, (leaf) => leaf instanceof Listed && used.add(leaf));
    return used;
}
