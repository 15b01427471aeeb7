import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { domain } from "../../providers/libvirt/resources/domain";
import { ConfirmedResource } from "../core/resource";
import type { CloudInitDisk } from "./cloud-init-disk";
import type { CommonArgs, Size } from "./common";
import type {
    DomainConsole,
    DomainCpu,
    DomainDisk,
    DomainGraphics,
    DomainHostDevice,
    DomainInterface,
    DomainShare,
    XmlEdit,
} from "./domain-devices";
import type { Ignition } from "./ignition";
import { instanceIdOf } from "./instance-id";
import type { VolumeReference } from "./volume";

/**
 * The declared state of a {@link Domain}. Only a new `name` recreates it. Disks and interfaces change live; other
 * hardware changes at the next boot. An adopted domain has no defaults: it keeps whatever is left out.
 */
export interface DomainArgs extends CommonArgs {
    /** The name in libvirt. Default: the logical name and a random suffix. Changing it recreates the domain. */
    name?: Input<string>;
    /** A free-text description. Default: none. */
    description?: Input<string>;
    /** The hypervisor; `qemu` is software emulation. Default `kvm`. */
    type?: Input<"kvm" | "qemu" | "hvf">;
    /** Such as `aarch64`. Default: the host's. */
    architecture?: Input<string>;
    /** QEMU's machine type, such as `pc`. Default: `q35` on x86, `virt` on Arm and RISC-V. Its version is then kept. */
    machine?: Input<string>;
    /** Bytes, or text such as `"2GiB"`, rounded up to whole MiB. Required unless the domain is adopted. */
    memory?: Input<Size>;
    /** The number of CPUs. Default: that of `cpu.topology`, else 1. */
    vcpus?: Input<number>;
    /** The CPU's model and topology. Default: the host's CPU, passed through. */
    cpu?: Input<DomainCpu>;
    /** Default: `bios`, but `efi` for an `aarch64` guest that boots from a disk. */
    firmware?: Input<"bios" | "efi">;
    /** Use UEFI firmware that enforces signatures, with the usual keys enrolled. Default `false`. */
    secureBoot?: Input<boolean>;
    /** The path of the firmware on the host. Default: libvirt chooses. */
    loader?: Input<string>;
    /**
     * The path of the UEFI variables on the host. A delete leaves it. Default: libvirt's own file, which is deleted.
     */
    nvram?: Input<string>;
    /** The file that `nvram` is first copied from. Default: the one that goes with the firmware. */
    nvramTemplate?: Input<string>;
    /** Add an emulated TPM 2.0. The host needs swtpm. Default `false`. */
    tpm?: Input<boolean>;
    /** What the firmware tries; `hd` is the first disk. Default: `hd`, then `cdrom` if `disks` has one. */
    bootOrder?: Input<Input<"hd" | "cdrom" | "network">[]>;
    /** The path on the host of a kernel to boot directly. Default: none. */
    kernel?: Input<string>;
    /** The path on the host of its initial RAM disk. Default: none. */
    initrd?: Input<string>;
    /** Its command line. Default: none. */
    cmdline?: Input<string>;
    /**
     * The first disk is the boot disk, which changes under a running guest only with `restart: "auto"`. Default: none.
     */
    disks?: Input<Input<DomainDisk>[]>;
    /** A cloud-init disk, attached as a CD-ROM. A new `instance-id` in it applies at the next boot. Default: none. */
    cloudInit?: Input<CloudInitDisk | VolumeReference>;
    /** The bus of that CD-ROM. Default `scsi`, on virtio, since cloud kernels may lack the driver for `sata`. */
    cloudInitBus?: Input<"scsi" | "sata" | "ide">;
    /** An Ignition config, offered where Fedora CoreOS and Flatcar look for it. Default: none. */
    ignition?: Input<Ignition | VolumeReference>;
    /** A Combustion script, offered where openSUSE MicroOS looks for it. Default: none. */
    combustion?: Input<Ignition | VolumeReference>;
    /** Network cards. Default: none. */
    interfaces?: Input<Input<DomainInterface>[]>;
    /** Folders of the host. Default: none. */
    shares?: Input<Input<DomainShare>[]>;
    /** Default: one serial console. */
    consoles?: Input<Input<DomainConsole>[]>;
    /** VNC or SPICE. Default: none. */
    graphics?: Input<DomainGraphics>;
    /** The display adapter. Default: `vga` on x86; elsewhere `virtio` if there are `graphics`. */
    video?: Input<"vga" | "virtio" | "qxl" | "bochs" | "cirrus" | "none">;
    /** Feed the guest random numbers from the host. Default `true`. */
    rng?: Input<boolean>;
    /** Add the channel that qemu-guest-agent uses. Default: `true`, but `false` on `qemu:///session`. */
    guestAgent?: Input<boolean>;
    /** PCI and USB devices to pass through. Default: none. */
    hostDevices?: Input<Input<DomainHostDevice>[]>;
    /** Edits to the generated XML, in order, for what no input covers. Default: none. */
    xml?: Input<Input<XmlEdit>[]>;
    /** Whether the guest runs. Default `true`. */
    running?: Input<boolean>;
    /** Start the guest when the host boots. Default `false`. */
    autostart?: Input<boolean>;
    /**
     * `auto` restarts the guest for a change that needs a boot. Default `never`: see {@link Domain.restartRequired}.
     */
    restart?: Input<"never" | "auto">;
    /** How long a guest may take to shut down before it is forced off, such as `"90s"` or `"0"`. Default `"1m"`. */
    shutdownTimeout?: Input<string>;
    /** Wait until the first interface has an address in this boot. Default `false`. */
    waitForAddress?: Input<boolean>;
    /** Where addresses are read: DHCP leases, the guest agent or the host's ARP table. Default `any`. */
    addressSource?: Input<"any" | "lease" | "agent" | "arp">;
}

/** A virtual machine. An update keeps its UUID, MACs and NVRAM; a delete leaves its volumes. Its id is its name. */
export class Domain extends ConfirmedResource<DomainArgs> {
    /** @internal */
    static override readonly definition = domain;

    /**
     * @param name The logical name.
     * @param args The declared domain.
     * @param opts Pulumi's resource options.
     */
    constructor(name: string, args: DomainArgs, opts?: CustomResourceOptions) {
        const instanceId = instanceIdOf(args?.cloudInit);
        super(name, instanceId === undefined ? args : ({ ...args, instanceId } as DomainArgs), opts);
    }

    /** The name in libvirt. */
    declare readonly name: Output<string>;
    /** libvirt's UUID for the domain. */
    declare readonly uuid: Output<string>;
    /** The first of `addresses`. Empty while there is none: set `waitForAddress` to be sure of one. */
    declare readonly address: Output<string>;
    /** The guest's usable addresses, by interface, IPv4 first. */
    declare readonly addresses: Output<string[]>;
    /** The MAC of each interface. */
    declare readonly macAddresses: Output<string[]>;
    /** Whether a change waits for the guest to be shut down and started. */
    declare readonly restartRequired: Output<boolean>;
}
