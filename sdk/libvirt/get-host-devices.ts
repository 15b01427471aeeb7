import type { Input, Output, Unwrap } from "@pulumi/pulumi";
import * as queries from "../../providers/libvirt/functions/host-devices";
import { ask, askOutput } from "../core/functions";
import type { Connection } from "./connection";

/** Which devices to list. */
export interface GetHostDevicesArgs {
    /** Only those of this kind. Default: all four kinds. */
    type?: Input<"pci" | "usb" | "net" | "storage">;
    /** The daemon. Default: stack config, else the environment. */
    connection?: Input<Connection>;
}

/** A device of the host. What does not apply to its kind, or is not known, is left out. */
export interface HostDeviceInfo {
    /** libvirt's name for it, such as `pci_0000_01_00_0`. */
    name: string;
    /** `pci`, `usb`, `net` or `storage`. */
    type: string;
    /** The PCI address, as a domain's `hostDevices` takes it for `pci`. */
    pci?: string;
    /** The vendor and product id, as a domain's `hostDevices` takes it for `usb`. */
    id?: string;
    /** The vendor's name. */
    vendor?: string;
    /** The product's name. */
    product?: string;
    /** The host's driver that holds it, such as `vfio-pci`. */
    driver?: string;
    /** PCI devices of one group can only be passed through together. */
    iommuGroup?: number;
    /** The name of a network device, or the path of a block device. */
    device?: string;
}

/** The host's devices. */
export interface HostDevices {
    /** Sorted by name. */
    devices: HostDeviceInfo[];
}

/** Lists the host's PCI, USB, network and storage devices. */
export function getHostDevices(args: Unwrap<GetHostDevicesArgs> = {}): Promise<HostDevices> {
    return ask(queries.getHostDevices, args);
}

/** {@link getHostDevices}, taking inputs. */
export function getHostDevicesOutput(args: GetHostDevicesArgs = {}): Output<HostDevices> {
    return askOutput<unknown, HostDevices, unknown>(queries.getHostDevices, args);
}
