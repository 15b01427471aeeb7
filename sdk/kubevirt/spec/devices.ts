import type { Input } from "@pulumi/pulumi";
import type { Interface } from "./network";
import type { Chosen, List, Switch } from "./shared";

/** What is attached to the guest. */
export interface Devices {
    /** Each is backed by the volume of its name. */
    disks?: List<Disk>;
    /** Each is plugged into the network of its name. */
    interfaces?: List<Interface>;
    /** Volumes shared as folders. */
    filesystems?: List<Filesystem>;
    /** Graphics cards of the node. */
    gpus?: List<Gpu>;
    /** Other devices of the node. */
    hostDevices?: List<HostDevice>;
    /** Pointing devices. */
    inputs?: List<InputDevice>;
    /** Randomness from the node. */
    rng?: Input<Chosen>;
    /** An emulated TPM. */
    tpm?: Input<Tpm>;
    /** Acts when the guest hangs. */
    watchdog?: Input<Watchdog>;
    /** Let the guest report a crash. */
    panicDevices?: List<PanicDevice>;
    /** A sound card. */
    sound?: Input<Sound>;
    /** The display adapter. */
    video?: Input<Video>;
    /** Let clients lend it USB devices. */
    clientPassthrough?: Input<Chosen>;
    /** The node's metrics, over a serial channel. */
    downwardMetrics?: Input<Chosen>;
    /** Add a pod interface when none is declared. Default true. */
    autoattachPodInterface?: Input<boolean>;
    /** Add a display. Default true. */
    autoattachGraphicsDevice?: Input<boolean>;
    /** Add a serial console. Default true. */
    autoattachSerialConsole?: Input<boolean>;
    /** Add a memory balloon. Default true. */
    autoattachMemBalloon?: Input<boolean>;
    /** Add a pointing device. Default false. */
    autoattachInputDevice?: Input<boolean>;
    /** Add a VSOCK device. Default false. */
    autoattachVSOCK?: Input<boolean>;
    /** Copy the console to the pod's log. Default: the cluster's setting. */
    logSerialConsole?: Input<boolean>;
    /** A disk queue for each processor. Default false. */
    blockMultiQueue?: Input<boolean>;
    /** A network queue for each processor. Default false. */
    networkInterfaceMultiqueue?: Input<boolean>;
    /** Refuse disks while it runs. Default false. */
    disableHotplug?: Input<boolean>;
    /** Offer legacy virtio, for old guests. Default false. */
    useVirtioTransitional?: Input<boolean>;
}

/** A volume as the guest sees it: a `disk`, which is the default, a `cdrom` or a `lun`. */
export interface Disk {
    /** The volume's name. */
    name: Input<string>;
    /** As a hard disk. */
    disk?: Input<DiskTarget>;
    /** As an optical drive. */
    cdrom?: Input<CdromTarget>;
    /** As a SCSI unit whose commands pass through. */
    lun?: Input<LunTarget>;
    /** 1 is tried first. Once any device has one, those without are not tried. */
    bootOrder?: Input<number>;
    /** The serial number that the guest reads. */
    serial?: Input<string>;
    /** A word for it in the config drive's metadata. */
    tag?: Input<string>;
    /** How the node caches it. */
    cache?: Input<"none" | "writethrough" | "writeback">;
    /** How QEMU does its I/O. */
    io?: Input<"native" | "threads">;
    /** Give it a thread of its own. Default false. */
    dedicatedIOThread?: Input<boolean>;
    /** What an I/O error does. Default `stop`. */
    errorPolicy?: Input<"stop" | "report" | "ignore" | "enospace">;
    /** Let other guests attach it too. Default false. */
    shareable?: Input<boolean>;
    /** The sector size that the guest sees. */
    blockSize?: Input<BlockSize>;
    /** Record writes, for incremental backups. */
    changedBlockTracking?: Input<boolean>;
}

/** How a drive is attached. */
export interface DriveTarget {
    /** Its bus. */
    bus?: Input<"virtio" | "sata" | "scsi" | "usb">;
    /** Refuse writes. Default: true only for an optical drive. */
    readonly?: Input<boolean>;
}

/** A hard disk. */
export interface DiskTarget extends DriveTarget {
    /** A fixed slot, like `0000:81:01.1`. */
    pciAddress?: Input<string>;
}

/** An optical drive. */
export interface CdromTarget extends DriveTarget {
    /** Default `closed`. */
    tray?: Input<"open" | "closed">;
}

/** A SCSI unit. */
export interface LunTarget extends DriveTarget {
    /** Allow persistent reservations. */
    reservation?: Input<boolean>;
}

/** One of the two. */
export interface BlockSize {
    /** That of the storage below. */
    matchVolume?: Input<Switch>;
    /** As given. */
    custom?: Input<CustomBlockSize>;
}

/** Sizes in bytes. */
export interface CustomBlockSize {
    /** The unit of addressing. */
    logical?: Input<number>;
    /** The unit of writing. */
    physical?: Input<number>;
    /** The unit of trimming. */
    discardGranularity?: Input<number>;
}

/** A shared folder. */
export interface Filesystem {
    /** The volume's name, and the tag to mount. */
    name: Input<string>;
    /** Shared by virtio-fs. */
    virtiofs: Input<Chosen>;
}

/** A device from a device plugin, or from a resource claim. */
export interface HostDevice {
    /** What this VM calls it. */
    name: Input<string>;
    /** The resource that the plugin offers. */
    deviceName?: Input<string>;
    /** An entry of `resourceClaims`. */
    claimName?: Input<string>;
    /** The request in that claim. */
    requestName?: Input<string>;
    /** A word for it in the config drive's metadata. */
    tag?: Input<string>;
}

/** A graphics card. */
export interface Gpu extends HostDevice {
    /** Settings for a mediated one. */
    virtualGPUOptions?: Input<VirtualGpu>;
}

/** A mediated graphics card. */
export interface VirtualGpu {
    /** Its screen. On by default. */
    display?: Input<GpuDisplay>;
}

/** The screen of a mediated card. */
export interface GpuDisplay extends Switch {
    /** A picture before the driver loads. On by default. */
    ramFB?: Input<Switch>;
}

/** A pointing device. */
export interface InputDevice {
    /** What this VM calls it. */
    name: Input<string>;
    /** Its kind. */
    type: Input<"tablet">;
    /** Default `usb`. */
    bus?: Input<"usb" | "virtio">;
}

/** An emulated TPM. */
export interface Tpm extends Switch {
    /** Keep its content between starts. Default false. */
    persistent?: Input<boolean>;
}

/** A watchdog of one model. */
export interface Watchdog {
    /** What this VM calls it. */
    name: Input<string>;
    /** For x86. */
    i6300esb?: Input<WatchdogAction>;
    /** For s390x. */
    diag288?: Input<WatchdogAction>;
}

/** What a watchdog does. */
export interface WatchdogAction {
    /** Default `reset`. */
    action?: Input<"reset" | "poweroff" | "shutdown">;
}

/** A way to report a crash. */
export interface PanicDevice {
    /** Default: the hypervisor's choice. */
    model?: Input<"pvpanic" | "isa" | "hyperv">;
}

/** A sound card. */
export interface Sound {
    /** What this VM calls it. */
    name: Input<string>;
    /** Default `ich9`. */
    model?: Input<"ich9" | "ac97">;
}

/** A display adapter. */
export interface Video {
    /** Such as `virtio`, `vga` or `bochs`. */
    type?: Input<string>;
}
