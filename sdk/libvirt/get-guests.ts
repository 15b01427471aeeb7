import type { Input, Output, Unwrap } from "@pulumi/pulumi";
import * as queries from "../../providers/libvirt/functions/guests";
import { ask, askOutput } from "../core/functions";
import type { Connection } from "./connection";

/** Which network to read. */
export interface GetNetworkArgs {
    /** The network's name. */
    name: Input<string>;
    /** The daemon. Default: stack config, else the environment. */
    connection?: Input<Connection>;
}

/** An address that a network keeps for a guest. */
export interface ReservationInfo {
    /** IPv4 or IPv6. */
    address: string;
    /** The guest's MAC, if it is known. */
    mac?: string;
    /** The guest's name, if it is known. */
    hostname?: string;
}

/** An address that a network has handed out. A lease outlives its guest. */
export interface LeaseInfo extends ReservationInfo {
    /** When it ends, in ISO 8601. Left out if it never does. */
    expires?: string;
}

/** A network as it is now. */
export interface NetworkInfo {
    /** The name in libvirt. */
    name: string;
    /** libvirt's UUID for the network. */
    uuid: string;
    /** Such as `nat` or `isolated`. */
    mode: string;
    /** The bridge device on the host. */
    bridge: string;
    /** As `Network` takes them. */
    subnets: string[];
    /** The host's address in each subnet. */
    gateways: string[];
    /** Whether it is started. */
    active: boolean;
    /** Whether it starts when the host boots. */
    autostart: boolean;
    /** Its DHCP reservations, whoever made them. */
    reservations: ReservationInfo[];
    /** Its DHCP leases. */
    leases: LeaseInfo[];
}

/** Reads a network with its leases, and fails if there is none. */
export function getNetwork(args: Unwrap<GetNetworkArgs>): Promise<NetworkInfo> {
    return ask(queries.getNetwork, args);
}

/** {@link getNetwork}, taking inputs. */
export function getNetworkOutput(args: GetNetworkArgs): Output<NetworkInfo> {
    return askOutput<unknown, NetworkInfo, unknown>(queries.getNetwork, args);
}

/** Which domain to read. */
export interface GetDomainArgs {
    /** The domain's name. */
    name: Input<string>;
    /** The daemon. Default: stack config, else the environment. */
    connection?: Input<Connection>;
}

/** One of a domain's disks. */
export interface DiskInfo {
    /** Such as `vda`. */
    target: string;
    /** Its path on the host, or `pool/name`. Empty for an empty drive. */
    source: string;
}

/** A domain as it is now. */
export interface DomainInfo {
    /** The name in libvirt. */
    name: string;
    /** libvirt's UUID for the domain. */
    uuid: string;
    /** `running`, `paused`, `stopping`, `stopped`, `crashed`, `asleep` or `unknown`. */
    state: string;
    /** Whether it starts when the host boots. */
    autostart: boolean;
    /** In bytes. */
    memory: number;
    /** The number of CPUs. */
    vcpus: number;
    /** Its disks and drives. */
    disks: DiskInfo[];
    /** The first of `addresses`; empty while there is none. */
    address: string;
    /** Its usable addresses, by interface, IPv4 first. */
    addresses: string[];
    /** The MAC of each interface. */
    macAddresses: string[];
}

/** Reads a domain with its addresses, and fails if there is none. */
export function getDomain(args: Unwrap<GetDomainArgs>): Promise<DomainInfo> {
    return ask(queries.getDomain, args);
}

/** {@link getDomain}, taking inputs. */
export function getDomainOutput(args: GetDomainArgs): Output<DomainInfo> {
    return askOutput(queries.getDomain, args);
}
