/** The addresses that a guest has in this boot. */
import { BusyError } from "../../util/errors";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { LibvirtError } from "../client/rpc/errors";
import type { Lease } from "../client/rpc/networks";
import { isUsable, isV6 } from "../networks/ip";
import { readLeasedNetwork, type LeasedNetwork } from "../networks/reading";
import { element, type Xml } from "../xml";
import { macOf, nicsOf, type DomainReading } from "./reading";

/** Leases outlive a shutdown, so those that a guest holds before it starts are noted on it. The form is permanent. */
const STALE = { prefix: "confirmed-boot", uri: "urn:pulumi-confirmed:boot" };

export type Networks = Map<string, LeasedNetwork | undefined>;
/** By MAC. */
export type Addresses = Map<string, string[]>;
type Source = "any" | "lease" | "agent" | "arp";

export const AGENT_CHANNEL = "org.qemu.guest_agent.0";

export const networksOf = (domain: Xml | undefined): string[] =>
    nicsOf(domain).flatMap((nic) => nic.text("source/@network") ?? []);

export async function readNetworks(libvirt: Libvirt, names: string[]): Promise<Networks> {
    const read = async (name: string) => [name, await readLeasedNetwork(libvirt, name)] as const;
    return new Map(await Promise.all([...new Set(names)].map(read)));
}

function leasesOf(nic: Xml, networks: Networks): Lease[] {
    const leases = networks.get(nic.text("source/@network") ?? "")?.leases ?? [];
    return leases.filter(({ mac }) => mac === macOf(nic)).sort((a, b) => b.expires - a.expires);
}

/** To be called just before the guest starts. */
export async function noteStaleLeases(
    libvirt: Libvirt,
    { handle, defined }: DomainReading,
    networks: Networks,
): Promise<void> {
    const leases = nicsOf(defined).flatMap((nic) => leasesOf(nic, networks));
    if (leases.length === 0) return;
    const { xml } = element(
        "stale",
        {},
        leases.map(({ address, expires }) => element("lease", { address, expires })),
    );
    await libvirt.call(domains.setMetadata, {
        domain: handle,
        type: domains.METADATA_ELEMENT,
        xml,
        ...STALE,
        flags: domains.Affect.definition,
    });
}

function isStale(live: Xml, { address, expires }: Lease): boolean {
    return live
        .all(`metadata/${STALE.prefix}:stale/${STALE.prefix}:lease`)
        .some((noted) => noted.text("@address") === address && noted.number("@expires") === expires);
}

/** The newest lease of each family, of those that were given or renewed in this boot. */
export function leasedAddresses(live: Xml, nic: Xml, networks: Networks): string[] {
    const fresh = leasesOf(nic, networks).filter((lease) => !isStale(live, lease));
    return [false, true].flatMap((v6) => fresh.find(({ address }) => isV6(address) === v6)?.address ?? []);
}

export interface Reported {
    agent: Addresses;
    arp: Addresses;
    /** In words, each source that could not be read. */
    failures: string[];
}

/** What the guest's agent and the host's ARP table say. Unlike leases, these must be read for each guest by itself. */
export async function readReported(
    libvirt: Libvirt,
    { handle, live }: DomainReading,
    wanted: Source,
): Promise<Reported> {
    const failures: string[] = [];
    const ask = async (source: keyof typeof domains.AddressSource): Promise<Addresses> => {
        if (wanted !== "any" && wanted !== source) return new Map();
        const args = { domain: handle, source: domains.AddressSource[source], flags: 0 };
        const nics = await libvirt.call(domains.addresses, args).catch((error: unknown) => {
            // An agent that is slow to answer must not make the domain unreadable.
            if (!(error instanceof LibvirtError || error instanceof BusyError)) throw error;
            failures.push(`reading addresses by ${source} failed: ${error.message}`);
            return [];
        });
        const all = (mac?: string) =>
            nics.filter((one) => one.mac === mac).flatMap((one) => one.addresses.map(({ address }) => address));
        return new Map(nics.map(({ mac }) => [mac ?? "", all(mac)]));
    };
    const hasAgent = live
        ?.all("devices/channel/target")
        .some((target) => target.text("@name") === AGENT_CHANNEL && target.text("@state") === "connected");
    return { agent: hasAgent ? await ask("agent") : new Map<string, string[]>(), arp: await ask("arp"), failures };
}

/** The usable addresses of each interface, IPv4 first. */
export function addressesOf(
    live: Xml | undefined,
    networks: Networks,
    reported: Reported | undefined,
    source: Source,
): Addresses {
    const of = (guest: Xml, nic: Xml) => {
        const leased = source === "any" || source === "lease" ? leasedAddresses(guest, nic, networks) : [];
        const told = [...leased, ...(reported?.agent.get(macOf(nic)) ?? [])].filter(isUsable);
        // The table remembers the last boot too. A lease that never ends cannot be seen to be renewed.
        const old = leasesOf(nic, networks).filter((lease) => lease.expires > 0 && isStale(guest, lease));
        const overheard = (reported?.arp.get(macOf(nic)) ?? []).filter(
            (one) => !old.some(({ address }) => address === one),
        );
        const found = told.length > 0 ? told : overheard.filter(isUsable);
        return [...new Set(found)].sort((a, b) => Number(isV6(a)) - Number(isV6(b)));
    };
    return new Map(live && nicsOf(live).map((nic) => [macOf(nic), of(live, nic)]));
}

/** In the order in which the interfaces are declared. */
export function describeAddresses({ defined }: DomainReading, found: Addresses) {
    const macAddresses = nicsOf(defined).map(macOf);
    const addresses = macAddresses.flatMap((mac) => found.get(mac) ?? []);
    return { address: addresses[0] ?? "", addresses, macAddresses };
}
