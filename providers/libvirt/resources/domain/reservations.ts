/** A guest's static addresses are DHCP reservations in its networks. */
import { act, failed, type Verdict } from "../../../core/verdict";
import { SECOND } from "../../../util/time";
import type { Networks } from "../../guests/addresses";
import { macOf, nicsOf } from "../../guests/reading";
import {
    applyChanges,
    changesFor,
    entriesIn,
    reservationEntry,
    reservationsIn,
    subnetIndex,
    supersedes,
    type Entry,
} from "../../networks/entries";
import { isV6 } from "../../networks/ip";
import type { Xml } from "../../xml";
import type { DomainWant } from "./inputs";
import type { Domain, Held } from "./shape";

/** For a network or another guest whose own change the engine could not order before this one. */
const GRACE = 3 * SECOND;

export function declaredReservations({ interfaces = [] }: DomainWant, defined: Xml): Held[] {
    const macs = nicsOf(defined).map(macOf);
    return interfaces.flatMap(({ network = "", addresses = [], hostname }, at) =>
        addresses.map((address) => ({ network, address, mac: isV6(address) ? undefined : macs[at], hostname })),
    );
}

const entriesFor = (held: readonly Held[], name: string) =>
    held.filter(({ network }) => network === name).map(reservationEntry);

/** Those for MACs that this resource drew. State does not know of one that a killed update made. */
export function reservationsFound({ interfaces = [] }: DomainWant, defined: Xml, networks: Networks): Held[] {
    const drawn = nicsOf(defined)
        .map(macOf)
        .filter((mac) => !interfaces.some((nic) => nic.mac === mac));
    return [...networks].flatMap(([network, reading]) =>
        (reading ? reservationsIn(reading.defined) : [])
            .filter(({ mac = "" }) => drawn.includes(mac))
            .map((reservation) => ({ network, ...reservation })),
    );
}

export function unionOf(held: readonly Held[] = [], more: Held[]): Held[] {
    return [...new Map([...held, ...more].map((one) => [one.network + reservationEntry(one).xml, one])).values()];
}

/** Nothing once the networks hold the wanted reservations, and none that this guest held before. */
export function judgeReservations(
    wanted: Held[],
    networks: Networks,
    earlier: readonly Held[] = [],
): Verdict<Domain> | undefined {
    for (const name of new Set([...earlier, ...wanted].map(({ network }) => network))) {
        const [network, entries] = [networks.get(name), entriesFor(wanted, name)];
        if (!network && entries.length > 0) return failed(`there is no network "${name}"`, { grace: GRACE });
        if (!network) continue;
        const isOurs = (entry: Entry) =>
            entriesFor(earlier, name).some(({ xml }) => xml === entry.xml) ||
            entries.some((one) => supersedes(one, entry));
        const others = entriesIn(network.defined).filter((entry) => entry.kind === "reservation" && !isOurs(entry));
        for (const { address } of entries) {
            if (subnetIndex(network.defined, address) < 0)
                return failed(`${address} is in no subnet of network "${name}"`);
            const rival = others.find((other) => other.address === address);
            if (rival)
                return failed(`network "${name}" reserves ${address} for ${rival.holder} already`, { grace: GRACE });
        }
        const changes = changesFor(network, entries, isOurs);
        if (changes.length === 0) continue;
        return act(`change its reservations in network "${name}"`, (libvirt, { memo }) => {
            memo.reservations = unionOf(memo.reservations, wanted);
            return applyChanges(libvirt, network, changes);
        });
    }
    return undefined;
}
