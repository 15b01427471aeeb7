import type { Input } from "@pulumi/pulumi";
import type { Devices } from "./devices";
import type { Clock, Features } from "./features";
import type { Chosen, List, Quantity, Resources } from "./shared";
import type { ContainerImage } from "./volumes";

/** The virtual hardware. */
export interface Domain {
    /** Disks, interfaces and the rest. */
    devices: Input<Devices>;
    /** The processors. */
    cpu?: Input<Cpu>;
    /** The memory that the guest sees. */
    memory?: Input<Memory>;
    /** What its pod asks of the node. */
    resources?: Input<DomainResources>;
    /** The chipset. */
    machine?: Input<Machine>;
    /** How it boots, and what it calls itself. */
    firmware?: Input<Firmware>;
    /** Processor and hypervisor features. */
    features?: Input<Features>;
    /** Its clock and timers. */
    clock?: Input<Clock>;
    /** What SMBIOS says of its case. */
    chassis?: Input<Chassis>;
    /** How disks share I/O threads. Default: none are used. */
    ioThreadsPolicy?: Input<"shared" | "auto" | "supplementalPool">;
    /** Settings for `supplementalPool`. */
    ioThreads?: Input<IoThreads>;
    /** Memory encryption. */
    launchSecurity?: Input<LaunchSecurity>;
    /** Whether a reboot from inside ends the instance. Default `Reboot`. */
    rebootPolicy?: Input<"Reboot" | "Terminate">;
}

/** The guest has sockets × cores × threads processors. */
export interface Cpu {
    /** Default 1. It can grow while the guest runs. */
    sockets?: Input<number>;
    /** Per socket. Default 1. */
    cores?: Input<number>;
    /** Per core. Default 1. */
    threads?: Input<number>;
    /** How far `sockets` can grow without a restart. */
    maxSockets?: Input<number>;
    /** `host-model`, the default, `host-passthrough`, or a libvirt model. */
    model?: Input<string>;
    /** Changes to the model. */
    features?: List<CpuFeature>;
    /** Pin each to a host processor of its own. */
    dedicatedCpuPlacement?: Input<boolean>;
    /** Pin QEMU itself to one more. */
    isolateEmulatorThread?: Input<boolean>;
    /** The memory topology. */
    numa?: Input<Numa>;
    /** Tune for low latency. */
    realtime?: Input<Realtime>;
}

/** One processor flag. */
export interface CpuFeature {
    /** As libvirt spells it. */
    name: Input<string>;
    /** Default `require`. */
    policy?: Input<"force" | "require" | "optional" | "disable" | "forbid">;
}

/** The memory topology. */
export interface Numa {
    /** Mirror that of the pinned host processors. */
    guestMappingPassthrough?: Input<Chosen>;
}

/** Real-time scheduling. */
export interface Realtime {
    /** Which processors, like `0-3,^1`. Default: all. */
    mask?: Input<string>;
}

/** The guest's memory. */
export interface Memory {
    /** How much it sees. Default: what `resources` requests. */
    guest?: Input<Quantity>;
    /** How far that can grow without a restart. */
    maxGuest?: Input<Quantity>;
    /** Back it with huge pages. */
    hugepages?: Input<Hugepages>;
    /** Room beyond KubeVirt's own estimate. */
    reservedOverhead?: Input<ReservedOverhead>;
}

/** Huge pages on the node. */
export interface Hugepages {
    /** Such as `2Mi` or `1Gi`. */
    pageSize?: Input<string>;
}

/** Extra memory for the pod. */
export interface ReservedOverhead {
    /** How much. */
    addedOverhead?: Input<Quantity>;
    /** Whether the guest's memory must be lockable. */
    memLock?: Input<"Required" | "NotRequired">;
}

/** What the guest's pod asks for. */
export interface DomainResources extends Resources {
    /** Do not request the memory that QEMU itself uses. Default false. */
    overcommitGuestOverhead?: Input<boolean>;
}

/** The emulated board. */
export interface Machine {
    /** Such as `q35`. Default: the cluster's. */
    type?: Input<string>;
}

/** Boot and identity. */
export interface Firmware {
    /** Default: one that the cluster assigns, which updates keep. */
    uuid?: Input<string>;
    /** Default: one that the cluster assigns, which updates keep. */
    serial?: Input<string>;
    /** Default: BIOS. */
    bootloader?: Input<Bootloader>;
    /** Boot a kernel directly. */
    kernelBoot?: Input<KernelBoot>;
    /** Tables for licensed Windows. */
    acpi?: Input<AcpiTables>;
}

/** One of the two. */
export interface Bootloader {
    /** Classic boot. */
    bios?: Input<Bios>;
    /** UEFI boot. */
    efi?: Input<Efi>;
}

/** BIOS settings. */
export interface Bios {
    /** Show its output on the serial console. */
    useSerial?: Input<boolean>;
}

/** UEFI settings. */
export interface Efi {
    /** Default true, which needs `features.smm`. */
    secureBoot?: Input<boolean>;
    /** Keep its variables between starts. Default false. */
    persistent?: Input<boolean>;
}

/** A kernel from a container image. */
export interface KernelBoot {
    /** Where it is. */
    container?: Input<KernelImage>;
    /** Its command line. */
    kernelArgs?: Input<string>;
}

/** An image that holds a kernel. */
export interface KernelImage extends ContainerImage {
    /** The kernel's path in it. */
    kernelPath?: Input<string>;
    /** The initial RAM disk's path in it. */
    initrdPath?: Input<string>;
}

/** Each names a Secret volume. */
export interface AcpiTables {
    /** Holds the SLIC table. */
    slicNameRef?: Input<string>;
    /** Holds the MSDM table. */
    msdmNameRef?: Input<string>;
}

/** SMBIOS strings. */
export interface Chassis {
    /** The maker. */
    manufacturer?: Input<string>;
    /** The version. */
    version?: Input<string>;
    /** The serial number. */
    serial?: Input<string>;
    /** The asset tag. */
    asset?: Input<string>;
    /** The stock number. */
    sku?: Input<string>;
}

/** A pool of I/O threads. */
export interface IoThreads {
    /** Its size. */
    supplementalPoolThreadCount?: Input<number>;
}

/** One technology. */
export interface LaunchSecurity {
    /** AMD SEV. */
    sev?: Input<Sev>;
    /** AMD SEV-SNP. */
    snp?: Input<Chosen>;
    /** Intel TDX. */
    tdx?: Input<Chosen>;
}

/** AMD SEV settings. */
export interface Sev {
    /** What is protected. */
    policy?: Input<SevPolicy>;
    /** Hold the guest until it has been attested. */
    attestation?: Input<Chosen>;
    /** The launch session, in base64. */
    session?: Input<string>;
    /** The owner's Diffie-Hellman key, in base64. */
    dhCert?: Input<string>;
}

/** What SEV protects besides memory. */
export interface SevPolicy {
    /** Processor registers too. Default false. */
    encryptedState?: Input<boolean>;
}
