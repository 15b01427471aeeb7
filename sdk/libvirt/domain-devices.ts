import type { Input } from "@pulumi/pulumi";
import type { Network } from "./network";
import type { VolumeReference } from "./volume";

/** A disk or CD-ROM drive, with one of `volume`, `file` and `block`. A drive may have none. */
export interface DomainDisk {
    /** A volume. A bare name is looked for in every active pool, and must be in only one. */
    volume?: Input<VolumeReference>;
    /** The path of an image on the host. */
    file?: Input<string>;
    /** The path of a block device on the host. */
    block?: Input<string>;
    /** What the guest sees. Default `disk`. */
    device?: Input<"disk" | "cdrom">;
    /**
     * Default: `virtio` for a disk; `sata` for a CD-ROM, or `scsi` outside x86. `sata` and `ide` cannot be hot-plugged.
     */
    bus?: Input<"virtio" | "scsi" | "sata" | "ide" | "usb">;
    /** Default: the volume's when it is first attached; `qcow2` for a `file` with that ending; else `raw`. */
    format?: Input<"qcow2" | "raw" | "vmdk" | "vdi" | "vpc" | "qed">;
    /** How the host caches it. Default: QEMU's, `writeback`. */
    cache?: Input<"none" | "writethrough" | "writeback" | "directsync" | "unsafe">;
    /** Whether the guest's trims free space on the host. Default: QEMU's, `ignore`. */
    discard?: Input<"unmap" | "ignore">;
    /** A serial number that the guest sees, as in `/dev/disk/by-id`. Default: none. */
    serial?: Input<string>;
    /** 16 hex digits, on the bus `scsi`, `sata` or `ide`. Default: none. */
    wwn?: Input<string>;
    /** Default: `true` for a CD-ROM, else `false`. */
    readOnly?: Input<boolean>;
    /** Let several guests attach one raw disk. Default `false`. */
    shareable?: Input<boolean>;
}

/** A network card, with one of `network`, `bridge`, `macvtap` and `user`. */
export interface DomainInterface {
    /** A libvirt network, or its name. */
    network?: Input<Network | string>;
    /** A bridge device of the host. */
    bridge?: Input<string>;
    /** A device of the host to share by macvtap. The host itself cannot reach the guest that way. */
    macvtap?: Input<string>;
    /** How `macvtap` shares the device. Default `bridge`. */
    macvtapMode?: Input<"bridge" | "vepa" | "private" | "passthrough">;
    /** QEMU's own outgoing-only network, which needs no privileges. Default `false`. */
    user?: Input<boolean>;
    /** The MAC address. Default: a random one, which is then kept. */
    mac?: Input<string>;
    /** The emulated card, such as `e1000e`. Default `virtio`. */
    model?: Input<string>;
    /** At most one IPv4 and one IPv6 address, to reserve in the network's DHCP. Default: none. */
    addresses?: Input<Input<string>[]>;
    /** The reservation's name in DHCP and DNS. Required for an IPv6 address. Default: none. */
    hostname?: Input<string>;
    /** Wait until this interface has an address. Default: the domain's `waitForAddress` for the first, else `false`. */
    waitForAddress?: Input<boolean>;
}

/** A folder of the host that the guest can mount. */
export interface DomainShare {
    /** The folder's path on the host. */
    source: Input<string>;
    /** The name by which the guest mounts it. */
    tag: Input<string>;
    /** The file system that shares it. Default `9p`. */
    driver?: Input<"9p" | "virtiofs">;
    /** How 9p stores the guest's owners and modes. Default `mapped`, in extended attributes. */
    accessMode?: Input<"mapped" | "passthrough" | "squash">;
    /** For 9p only. Default `false`. */
    readOnly?: Input<boolean>;
}

/** A text console, for `virsh console`. */
export interface DomainConsole {
    /** The kind of console. Default `serial`. */
    type?: Input<"serial" | "virtio">;
    /** A file on the host to which all its output is appended. Default: none. */
    logFile?: Input<string>;
}

/** A remote display. */
export interface DomainGraphics {
    /** The protocol. */
    type: Input<"vnc" | "spice">;
    /** The host's address to listen on. Default `127.0.0.1`. */
    listen?: Input<string>;
    /** Default: the first free one from 5900. */
    port?: Input<number>;
    /** Always secret; at most 8 characters for VNC. Default: none. */
    password?: Input<string>;
}

/** A device of the host to pass through, with one of `pci` and `usb`. `getHostDevices` lists them. */
export interface DomainHostDevice {
    /** A PCI address, such as `0000:01:00.0`. */
    pci?: Input<string>;
    /** A vendor and product id, such as `0403:6001`. */
    usb?: Input<string>;
}

/** The guest's CPU. */
export interface DomainCpu {
    /** Default: `custom` with a `model`; else `host-passthrough`, or QEMU's own CPU under the type `qemu`. */
    mode?: Input<"host-passthrough" | "host-model" | "maximum" | "custom">;
    /** Such as `Skylake-Server`. Default: none. */
    model?: Input<string>;
    /** Default: one socket for each CPU. */
    topology?: Input<CpuTopology>;
}

/** How CPUs are arranged. The product is their number. */
export interface CpuTopology {
    /** The number of sockets. */
    sockets: Input<number>;
    /** The number of cores in each socket. */
    cores: Input<number>;
    /** The number of threads in each core. */
    threads: Input<number>;
}

/** One change to the generated document. */
export interface XmlEdit {
    /** `set` an attribute or an element's text, `append` children to an element, or `remove` either. */
    action: Input<"set" | "append" | "remove">;
    /** An XPath 1.0, such as `/domain/clock/@offset`. It must match, but an attribute to set need not be there yet. */
    path: Input<string>;
    /** Text for `set`; XML elements for `append`, in which the prefix `qemu` is known. */
    value?: Input<string>;
}
