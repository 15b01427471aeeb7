import type { Input } from "@pulumi/pulumi";
import type { Chosen, List, LocalReference } from "./shared";

/** What an interface is plugged into. Give one kind. */
export interface Network {
    /** The interface's name. */
    name: Input<string>;
    /** The cluster's own network. */
    pod?: Input<PodNetwork>;
    /** A further network. */
    multus?: Input<MultusNetwork>;
    /** A dynamically allocated device. */
    resourceClaim?: Input<ClaimedNetwork>;
}

/** The private ranges behind `masquerade`. */
export interface PodNetwork {
    /** Default `10.0.2.0/24`. */
    vmNetworkCIDR?: Input<string>;
    /** Default `fd10:0:2::/120`. */
    vmIPv6NetworkCIDR?: Input<string>;
}

/** A NetworkAttachmentDefinition. */
export interface MultusNetwork {
    /** Its `name` or `namespace/name`. */
    networkName: Input<string>;
    /** Use it in place of the pod network. Default false. */
    default?: Input<boolean>;
}

/** A network device from a resource claim. */
export interface ClaimedNetwork {
    /** An entry of `resourceClaims`. */
    claimName?: Input<string>;
    /** The request in that claim. */
    requestName?: Input<string>;
}

/** A network card, with one way of binding it. */
export interface Interface {
    /** The network's name. */
    name: Input<string>;
    /** Behind NAT in the pod. */
    masquerade?: Input<Chosen>;
    /** Bridged, with the pod's address handed to the guest. */
    bridge?: Input<Chosen>;
    /** A virtual function, passed through. */
    sriov?: Input<Chosen>;
    /** Through passt, in user space. */
    passtBinding?: Input<Chosen>;
    /** Through a plugin that the cluster has registered. */
    binding?: Input<LocalReference>;
    /** For older clusters only; see `passtBinding`. */
    passt?: Input<Chosen>;
    /** For older clusters only; see `binding`. */
    macvtap?: Input<Chosen>;
    /** For older clusters only; see `binding`. */
    slirp?: Input<Chosen>;
    /** Default: one that the cluster assigns. If it writes that into the VM, updates keep it. */
    macAddress?: Input<string>;
    /** The card to emulate, such as `e1000e`. Default `virtio`. */
    model?: Input<string>;
    /** What is forwarded to the guest. Default: everything. */
    ports?: List<Port>;
    /** The same, in ranges. */
    portRanges?: List<PortRange>;
    /** The link's state; `absent` unplugs the card. Default `up`. */
    state?: Input<"up" | "down" | "absent">;
    /** Its place among boot devices. Default: it is not tried. */
    bootOrder?: Input<number>;
    /** A fixed slot, like `0000:81:01.1`. */
    pciAddress?: Input<string>;
    /** A number from which the guest makes a stable name. */
    acpiIndex?: Input<number>;
    /** What DHCP tells the guest besides its address. */
    dhcpOptions?: Input<DhcpOptions>;
    /** A word for it in the config drive's metadata. */
    tag?: Input<string>;
}

/** A forwarded port. */
export interface Port {
    /** Its number. */
    port: Input<number>;
    /** Default `TCP`. */
    protocol?: Input<"TCP" | "UDP">;
    /** What a Service may call it. */
    name?: Input<string>;
}

/** Forwarded ports. */
export interface PortRange {
    /** The first. */
    start: Input<number>;
    /** The last. */
    end: Input<number>;
    /** Their protocol. */
    protocol: Input<"TCP" | "UDP">;
}

/** Further DHCP options. */
export interface DhcpOptions {
    /** The file for a network boot. */
    bootFileName?: Input<string>;
    /** The server that has it. */
    tftpServerName?: Input<string>;
    /** Time servers. */
    ntpServers?: List<string>;
    /** Options of the site's own. */
    privateOptions?: List<PrivateOption>;
}

/** A site's own DHCP option. */
export interface PrivateOption {
    /** From 224 to 254. */
    option: Input<number>;
    /** Its text. */
    value: Input<string>;
}
