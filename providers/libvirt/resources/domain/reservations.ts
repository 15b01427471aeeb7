/** A guest's static addresses are DHCP reservations in its networks. */
import { isDeepStrictEqual } from "node:util";
import type { View } from "../../../core/attempt";
import { act, failed, type Verdict } from "../../../core/verdict";
import { BusyError } from "../../../util/errors";
import { SECOND } from "../../../util/time";
import { containsUnknown } from "../../../util/unknown";
import { stringsIn, valuesAt } from "../../../util/values";
import { LibvirtError } from "../../client/rpc/errors";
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
import { canonical, isV6 } from "../../networks/ip";
import { readNetwork } from "../../networks/reading";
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

/** What other guests of the program hold and no longer declare. Waiting for them to let go, two could block each other. */
export function reservationsGivenUp(view: View<Domain>): Held[] {
    const guests = view.stack().filter(({ token }) => token === "libvirt:Domain");
    return guests.flatMap(({ declared, memo }) => {
        const held = (memo?.reservations ?? []) as readonly Held[];
        if (held.length === 0 || containsUnknown(declared.interfaces)) return [];
        const addresses = stringsIn(valuesAt(declared, "interfaces.*.addresses")).map(canonical);
        return held.filter(({ address }) => !addresses.includes(address));
    });
}

/** Nothing once the networks hold the wanted reservations, and none that this guest held before. */
export function judgeReservations(
    wanted: Held[],
    networks: Networks,
    earlier: readonly Held[] = [],
    givenUp: () => Held[] = () => [],
): Verdict<Domain> | undefined {
    for (const name of new Set([...earlier, ...wanted].map(({ network }) => network))) {
        const [network, entries] = [networks.get(name), entriesFor(wanted, name)];
        if (!network && entries.length > 0) return failed(`there is no network "${name}"`, { grace: GRACE });
        if (!network) continue;
        const isInTheWay = (entry: Entry) =>
            entries.some(({ address, xml }) => address === entry.address && xml !== entry.xml);
        const isOurs = (entry: Entry) =>
            entriesFor([...earlier, ...(isInTheWay(entry) ? givenUp() : [])], name).some(
                ({ xml }) => xml === entry.xml,
            ) || entries.some((one) => supersedes(one, entry));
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
            return applyChanges(libvirt, network, changes).catch(async (error: unknown) => {
                // Another guest may have changed the same entries since they were read.
                const now = await readNetwork(libvirt, name);
                const isStale = now && !isDeepStrictEqual(changesFor(now, entries, isOurs), changes);
                throw isStale && error instanceof LibvirtError ? new BusyError(error.message) : error;
            });
        });
    }
    return undefined;
}
