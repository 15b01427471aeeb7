import type { Query } from "../../core/catalog";
import { ConfirmedError } from "../../util/errors";
import { GiB, KiB } from "../../util/size";
import { stableAddress, stableUuid } from "../../util/stable";
import * as z from "../../util/zod";
import type { Libvirt } from "../client/client";
import * as networks from "../client/rpc/networks";
import { connection } from "../connection";
import { addressesOf, describeAddresses, networksOf, readNetworks, readReported } from "../guests/addresses";
import { disksOf, readDomain, sourceOf, targetOf } from "../guests/reading";
import { reservationsIn, type Reservation } from "../networks/entries";
import { cidrOf, layoutOf } from "../networks/layout";
import { readLeasedNetwork } from "../networks/reading";
import { system } from "../system";
import { objectName } from "../xml";

export const byName = z.strictObject({ name: objectName, connection });
type ByName = z.output<typeof byName>;

const sampleNetwork = ({ name }: ByName) => ({
    name,
    uuid: stableUuid(`network ${name}`),
    mode: "nat",
    bridge: "virbr1",
    subnets: ["192.0.2.0/24"],
    gateways: ["192.0.2.1"],
    active: true,
    autostart: true,
    reservations: [] as Reservation[],
    leases: [] as (Reservation & { expires?: string })[],
});

export const getNetwork: Query<ByName, ReturnType<typeof sampleNetwork>, Libvirt> = {
    token: "libvirt:getNetwork",
    system,
    inputs: byName,
    references: { name: { to: ["libvirt:Network"] } },
    async read(libvirt, { name }) {
        const network = await readLeasedNetwork(libvirt, name);
        if (!network) throw new ConfirmedError(`there is no network "${name}"`);
        const xml = network.live ?? network.defined;
        const { mode, bridge = "", subnets } = layoutOf(xml);
        return {
            ...network.handle,
            mode,
            bridge,
            subnets,
            gateways: xml.all("ip").map((ip) => cidrOf(ip).address),
            active: !!network.live,
            autostart: (await libvirt.call(networks.autostart, network.handle)) === 1,
            reservations: reservationsIn(xml),
            leases: network.leases.map(({ address, mac, hostname, expires }) => ({
                address,
                mac,
                hostname,
                expires: expires ? new Date(expires * 1000).toISOString() : undefined,
            })),
        };
    },
    sample: sampleNetwork,
};

const sampleDomain = ({ name }: ByName) => ({
    name,
    uuid: stableUuid(`domain ${name}`),
    state: "running",
    autostart: false,
    memory: 2 * GiB,
    vcpus: 2,
    disks: [{ target: "vda", source: `/var/lib/libvirt/images/${name}.qcow2` }],
    address: stableAddress(name),
    addresses: [stableAddress(name)],
    macAddresses: ["52:54:00:00:53:01"],
});

export const getDomain: Query<ByName, ReturnType<typeof sampleDomain>, Libvirt> = {
    token: "libvirt:getDomain",
    system,
    inputs: byName,
    references: { name: { to: ["libvirt:Domain"] } },
    async read(libvirt, { name }) {
        const reading = await readDomain(libvirt, name);
        if (!reading) throw new ConfirmedError(`there is no domain "${name}"`);
        const { handle, live, state, autostart } = reading;
        const xml = live ?? reading.defined;
        const reported = live && (await readReported(libvirt, reading, "any"));
        const found = addressesOf(live, await readNetworks(libvirt, networksOf(live)), reported, "any");
        return {
            name,
            uuid: handle.uuid,
            state,
            autostart,
            memory: (xml.number("memory") ?? 0) * KiB,
            vcpus: xml.number("vcpu/@current") ?? xml.number("vcpu") ?? 0,
            disks: disksOf(xml).map((disk) => ({ target: targetOf(disk), source: sourceOf(disk) })),
            ...describeAddresses({ ...reading, defined: xml }, found),
        };
    },
    sample: sampleDomain,
};
