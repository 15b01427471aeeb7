import type { Input, Output } from "@pulumi/pulumi";
import { network } from "../../providers/libvirt/resources/network";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";

/**
 * The declared state of a {@link Network}. Only a new `name` recreates it. DHCP and `dns.hosts` change live. Other
 * changes restart it, or wait in {@link Network.restartRequired} while running guests are attached.
 */
export interface NetworkArgs extends CommonArgs {
    /** The name in libvirt. Default: the logical name and a random suffix. Changing it recreates the network. */
    name?: Input<string>;
    /**
     * How guests reach the outside: through `nat`; by `route`, without translation; `open`, which is routed with no
     * firewall rules; not at all, `isolated`; or on a `bridge` that the host has already. Default `nat`.
     */
    mode?: Input<"nat" | "route" | "open" | "isolated" | "bridge">;
    /**
     * IPv4 and IPv6 subnets, such as `192.168.150.0/24`. The host takes the first address of each, or the one that is
     * written, as in `192.168.150.254/24`. Required for `nat`, `route` and `open`.
     */
    subnets?: Input<Input<string>[]>;
    /** The bridge device. Required in `bridge` mode. Default: libvirt makes one, named `virbr` and a number. */
    bridge?: Input<string>;
    /** The only device of the host that `nat` or `route` traffic may leave by. Default: any. */
    forwardDevice?: Input<string>;
    /** The largest packet, in bytes. Default: 1500. */
    mtu?: Input<number>;
    /** Default: DHCP serves the first subnet of each family. */
    dhcp?: Input<NetworkDhcp>;
    /** Default: DNS answers for guests' names, and passes the rest to the host's resolvers. */
    dns?: Input<NetworkDns>;
    /** Routes on the host to subnets behind a guest. Default: none. */
    routes?: Input<Input<NetworkRoute>[]>;
    /** Lines for dnsmasq's configuration, such as `dhcp-option=42,192.168.150.1`. Default: none. */
    dnsmasqOptions?: Input<Input<string>[]>;
    /** Start the network when the host boots. Default `true`. */
    autostart?: Input<boolean>;
}

/** A network's DHCP service. All of it changes live. */
export interface NetworkDhcp {
    /** `false` leaves the network without ranges. Default `true`. */
    enabled?: Input<boolean>;
    /** The addresses to hand out. Default: the ranges that it has, else the rest of the subnet. */
    ranges?: Input<Input<DhcpRange>[]>;
    /** Fixed addresses. Those that domains or other tools add are left alone. Default: none. */
    reservations?: Input<Input<DhcpReservation>[]>;
}

/** Addresses within one subnet. */
export interface DhcpRange {
    /** The first address. */
    start: Input<string>;
    /** The last address. */
    end: Input<string>;
}

/** A fixed address for the guest with this MAC, or without one, for the guest that asks with this hostname. */
export interface DhcpReservation {
    /** An address in one of the subnets. */
    address: Input<string>;
    /** The guest's MAC address, for IPv4 only. */
    mac?: Input<string>;
    /** Its name in DHCP and DNS. Required for IPv6. */
    hostname?: Input<string>;
}

/** A network's DNS service. */
export interface NetworkDns {
    /** Whether the network answers DNS queries. Default `true`. */
    enabled?: Input<boolean>;
    /** The domain of guests' names. Default: none. */
    domain?: Input<string>;
    /** Never forward a query about `domain`. Default `false`. */
    localOnly?: Input<boolean>;
    /** Fixed records. They change live, and those that others add are left alone. Default: none. */
    hosts?: Input<Input<DnsHost>[]>;
    /** Where other queries go. Default: to the host's resolvers. */
    forwarders?: Input<Input<DnsForwarder>[]>;
}

/** The names of one address. */
export interface DnsHost {
    /** IPv4 or IPv6. */
    address: Input<string>;
    /** Its names; at least one. */
    hostnames: Input<Input<string>[]>;
}

/** A DNS server to ask. */
export interface DnsForwarder {
    /** The server. Default: none, so that `domain` is answered locally or not at all. */
    address?: Input<string>;
    /** Ask it about this domain only. Default: about all. */
    domain?: Input<string>;
}

/** A route on the host. */
export interface NetworkRoute {
    /** Such as `10.20.0.0/16`. */
    destination: Input<string>;
    /** An address in one of the network's subnets. */
    gateway: Input<string>;
}

/** A virtual network, confirmed once it is active. It is not deleted under a running guest. Its id is its name. */
export class Network extends ConfirmedResource<NetworkArgs> {
    /** @internal */
    static override readonly definition = network;

    /** The name in libvirt. */
    declare readonly name: Output<string>;
    /** libvirt's UUID for the network. */
    declare readonly uuid: Output<string>;
    /** The bridge device on the host. */
    declare readonly bridge: Output<string>;
    /** The host's address in each subnet. */
    declare readonly gateways: Output<string[]>;
    /** Whether a change waits for a restart that would cut off running guests. */
    declare readonly restartRequired: Output<boolean>;
}
