/** The parts of a network that change while it runs: DHCP ranges, reservations and DNS hosts. */
import { remembered } from "../../util/shared-read";
import type { Libvirt } from "../client/client";
import { Affect } from "../client/rpc/domains";
import * as networks from "../client/rpc/networks";
import { element, textElement, type Xml } from "../xml";
import type { NetworkWant } from "./inputs";
import { canonical, Cidr, isV6, toNumber } from "./ip";
import { cidrOf } from "./layout";
import type { NetworkReading } from "./reading";

export interface Reservation {
    address: string;
    mac?: string;
    hostname?: string;
}

export interface Entry {
    kind: keyof typeof networks.Section;
    address: string;
    /** Equal for equal entries. */
    xml: string;
    /** Whom a reservation is for. */
    holder?: string;
}

export interface Change {
    command: keyof typeof networks.Command;
    entry: Entry;
    /** Which `<ip>` holds it; -1 for none. */
    parent: number;
    flags: number;
}

/** libvirt takes no longer range. */
const LONGEST_RANGE = 65_534n;

export const reservationEntry = ({ address, mac, hostname }: Reservation): Entry => ({
    kind: "reservation",
    address,
    holder: mac ?? hostname,
    xml: element("host", { mac, name: hostname, ip: address }).xml,
});

const rangeEntry = ({ start, end }: { start: string; end: string }): Entry => ({
    kind: "range",
    address: start,
    xml: element("range", { start, end }).xml,
});

const dnsEntry = ({ address, hostnames }: { address: string; hostnames: string[] }): Entry => ({
    kind: "dnsHost",
    address,
    xml: element(
        "host",
        { ip: address },
        hostnames.map((name) => textElement("hostname", name)),
    ).xml,
});

const addressAt = (xml: Xml, path: string) => canonical(xml.text(path) ?? "");

export function reservationsIn(xml: Xml): Reservation[] {
    return xml
        .all("ip/dhcp/host")
        .filter((host) => host.text("@ip"))
        .map((host) => ({
            address: addressAt(host, "@ip"),
            mac: host.text("@mac")?.toLowerCase(),
            hostname: host.text("@name"),
        }));
}

export function entriesIn(xml: Xml): Entry[] {
    const hostnames = (host: Xml) => host.all("hostname").map(({ node }) => node.textContent ?? "");
    return [
        ...xml
            .all("ip/dhcp/range")
            .map((one) => rangeEntry({ start: addressAt(one, "@start"), end: addressAt(one, "@end") })),
        ...reservationsIn(xml).map(reservationEntry),
        ...xml.all("dns/host").map((host) => dnsEntry({ address: addressAt(host, "@ip"), hostnames: hostnames(host) })),
    ];
}

export function declaredEntries({ dhcp, dns }: NetworkWant): Entry[] {
    return [
        ...(dhcp?.ranges ?? []).map(rangeEntry),
        ...(dhcp?.reservations ?? []).map(reservationEntry),
        ...(dns?.hosts ?? []).map(dnsEntry),
    ];
}

/** The larger side of the host's address. */
function usualRange(subnet: Cidr): Entry {
    const host = toNumber(subnet.host);
    const [start, last] =
        subnet.last - host > host - subnet.first ? [host + 1n, subnet.last - 1n] : [subnet.first + 1n, host - 1n];
    const longest = subnet.first + LONGEST_RANGE > start ? subnet.first + LONGEST_RANGE : start + 254n;
    return rangeEntry({ start: subnet.at(start), end: subnet.at(last < longest ? last : longest) });
}

/** libvirt serves DHCP in one subnet of each family. */
function usualRanges({ subnets }: NetworkWant, present: Entry[]): Entry[] {
    return [false, true].flatMap((v6) => {
        const ranges = present.filter(({ kind, address }) => kind === "range" && isV6(address) === v6);
        const first = subnets.find((subnet) => isV6(subnet) === v6);
        return ranges.length > 0 || !first ? ranges : [usualRange(new Cidr(first))];
    });
}

export const subnetIndex = (xml: Xml, address: string): number =>
    xml.all("ip").findIndex((ip) => cidrOf(ip).has(address));

/**
 * What brings both the definition and the running network to hold the wanted entries, and none that `unwanted` picks.
 * An entry for a subnet that only the definition has yet is left for the next start.
 */
export function changesFor(
    { defined, live }: NetworkReading,
    wanted: Entry[],
    unwanted: (entry: Entry) => boolean,
): Change[] {
    const within = (xml: Xml, flags: number): Change[] => {
        const present = entriesIn(xml);
        const lacks = (entries: Entry[]) => (entry: Entry) => !entries.some((other) => other.xml === entry.xml);
        const change = (command: Change["command"]) => (entry: Entry) => {
            const parent = entry.kind === "dnsHost" ? -1 : subnetIndex(xml, entry.address);
            const fits = entry.kind === "dnsHost" ? xml.text("dns/@enable") !== "no" : parent >= 0;
            return fits ? [{ command, entry, parent, flags }] : [];
        };
        const stays = (entry: Entry) => entry.kind === "range" && subnetIndex(defined, entry.address) < 0;
        const leaving = present.filter(lacks(wanted)).filter((entry) => unwanted(entry) && !stays(entry));
        return [...leaving.flatMap(change("remove")), ...wanted.filter(lacks(present)).flatMap(change("add"))];
    };
    return [...within(defined, Affect.definition), ...(live ? within(live, Affect.live) : [])];
}

/** Whether one entry is another's earlier or altered form. */
export function supersedes(entry: Entry, other: Entry): boolean {
    if (entry.kind !== other.kind || isV6(entry.address) !== isV6(other.address)) return false;
    return entry.kind === "reservation" ? entry.holder === other.holder : entry.address === other.address;
}

/** Reservations and DNS hosts that others have added are left alone. `wasDeclared` tells ours from theirs. */
export function networkChanges(want: NetworkWant, reading: NetworkReading, wasDeclared: (entry: Entry) => boolean) {
    const others = entriesIn(reading.defined).filter((entry) => !wasDeclared(entry));
    const usual = want.dhcp?.ranges || want.dhcp?.enabled === false ? [] : usualRanges(want, others);
    const wanted = [...usual, ...declaredEntries(want)];
    const unwanted = (entry: Entry) =>
        entry.kind === "range" || wasDeclared(entry) || wanted.some((one) => supersedes(one, entry));
    return changesFor(reading, wanted, unwanted);
}

const takesInOrder = (libvirt: Libvirt) =>
    remembered(() => libvirt.call(networks.hasFeature, networks.UPDATE_IN_ORDER));

export async function applyChanges(libvirt: Libvirt, { handle }: NetworkReading, changes: Change[]): Promise<void> {
    const inOrder = await libvirt.shared(takesInOrder)();
    for (const { command: verb, entry, parent, flags } of changes) {
        const [command, section] = [networks.Command[verb], networks.Section[entry.kind]];
        const order = inOrder ? { command, section } : { command: section, section: command };
        // Given a name too, libvirt would match every record that has that name.
        const xml =
            verb === "remove" && entry.kind === "dnsHost" ? element("host", { ip: entry.address }).xml : entry.xml;
        await libvirt.call(networks.update, { network: handle, ...order, parent, xml, flags });
    }
}
