import { Keyed, sharedRead } from "../../util/shared-read";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import type { NetworkHandle } from "../client/rpc/handles";
import { EVERYTHING } from "../client/rpc/host";
import * as networks from "../client/rpc/networks";
import { Xml } from "../xml";

export interface NetworkReading {
    handle: NetworkHandle;
    /** What it starts from. */
    defined: Xml;
    /** What it runs with; nothing while it is stopped. */
    live: Xml | undefined;
}

/** The least time between two reads of a network's leases, however many guests wait for one. */
const LEASES_EVERY = 40;

export function readNetwork(libvirt: Libvirt, name: string): Promise<NetworkReading | undefined> {
    const read = async () => {
        const handle = await libvirt.call(networks.lookUp, name);
        const xml = async (flags: number) => Xml.parse(await libvirt.call(networks.xml, { network: handle, flags }));
        const active = (await libvirt.call(networks.isActive, handle)) === 1;
        return { handle, defined: await xml(networks.NEXT_START_XML), live: active ? await xml(0) : undefined };
    };
    return unless(Code.noNetwork, read());
}

async function readWithLeases(libvirt: Libvirt, name: string) {
    const reading = await readNetwork(libvirt, name);
    if (!reading) return undefined;
    const listing = { network: reading.handle, mac: undefined, ...EVERYTHING };
    const leases = reading.live && (await unless(Code.noNetwork, libvirt.call(networks.leases, listing)));
    return { ...reading, leases: leases ?? [] };
}

export type LeasedNetwork = NetworkReading & { leases: networks.Lease[] };

const views = (libvirt: Libvirt) => new Keyed((name) => sharedRead(() => readWithLeases(libvirt, name), LEASES_EVERY));

/** A network with its leases. All who ask at about the same time share one read. */
export function readLeasedNetwork(libvirt: Libvirt, name: string): Promise<LeasedNetwork | undefined> {
    return libvirt.shared(views).for(name)();
}
