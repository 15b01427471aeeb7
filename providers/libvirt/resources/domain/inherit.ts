/** What a new definition takes over from the one before it, so that the guest finds the same machine. */
import { AGENT_CHANNEL } from "../../guests/addresses";
import { disksOf, macOf, sourceOf, targetOf } from "../../guests/reading";
import { element, Xml } from "../../xml";
import { append, childrenOf, copyOf, holds, nameOf, overlay, remove, serialize } from "../../xml/tree";
import { pairUp } from "./context";
import type { DomainWant } from "./inputs";
import type { Context } from "./shape";

/** Slots for disks and interfaces that are added while the guest runs, beyond those that its devices take. */
const SPARE_PORTS = 6;

/** The input that lists all devices of a kind. */
const LISTED_BY: Record<string, keyof DomainWant> = {
    disk: "disks",
    interface: "interfaces",
    filesystem: "shares",
    serial: "consoles",
    console: "consoles",
    channel: "guestAgent",
    tpm: "tpm",
    graphics: "graphics",
    video: "video",
    hostdev: "hostDevices",
    rng: "rng",
};

export const devicesOf = (domain: Xml): Xml[] => domain.all("devices").flatMap(childrenOf);

/** Whether the two are one device to the guest. */
export function isSameDevice(wanted: Xml, other: Xml): boolean {
    const agree = (path: string) => wanted.text(path) === other.text(path);
    if (nameOf(wanted) !== nameOf(other)) return false;
    if (nameOf(wanted) === "disk")
        return targetOf(wanted) === targetOf(other) && agree("target/@bus") && agree("@device");
    return nameOf(wanted) === "interface"
        ? macOf(wanted) === macOf(other) && agree("model/@type")
        : holds(other, wanted);
}

function dropOutdated(merged: Xml, declared: Xml, want: DomainWant): void {
    const drop = (...paths: string[]) => paths.flatMap((path) => merged.all(path)).forEach(remove);
    const changes = (path: string) => declared.text(path) !== undefined && declared.text(path) !== merged.text(path);
    if (changes("memory")) drop("currentMemory");
    if (changes("vcpu")) drop("vcpu", "cpu/topology");
    if (changes("cpu/@mode")) drop("cpu");
    if (want.bootOrder) drop("os/boot", "devices/disk/boot", "devices/interface/boot", "devices/hostdev/boot");
    if (want.secureBoot !== undefined) drop("os/firmware");
    if (want.firmware === "bios" || want.loader) merged.find("os")?.node.removeAttribute("firmware");
    if (want.firmware === "bios") drop("os/firmware", "os/loader", "os/nvram");
    // libvirt's own choice of firmware cannot be combined with a path.
    if (merged.text("os/loader") && !merged.text("os/@firmware")) {
        declared.find("os")?.node.removeAttribute("firmware");
        declared.all("os/firmware").forEach(remove);
    }
    const offered = declared.all("sysinfo/entry").map((entry) => entry.text("@name"));
    merged
        .all("sysinfo/entry")
        .filter((entry) => offered.includes(entry.text("@name")))
        .forEach(remove);
    for (const files of declared.all("sysinfo")) {
        const present = merged.all("sysinfo").find((one) => one.text("@type") === "fwcfg");
        if (present) files.all("entry").forEach((entry) => append(present, entry));
        else append(merged, files);
    }
}

/** An adopted domain's own document, changed only where the inputs speak. */
export function mergeInto(defined: Xml, declaration: Xml, want: DomainWant): Xml {
    const [merged, declared] = [Xml.parse(serialize(defined)), copyOf(declaration)];
    dropOutdated(merged, declared, want);
    const wanted = devicesOf(declared);
    [...declared.all("devices"), ...declared.all("sysinfo")].forEach(remove);
    overlay(merged, declared);

    const twins = pairUp(wanted, devicesOf(merged), isSameDevice);
    const isListed = (device: Xml) => {
        const input = LISTED_BY[nameOf(device)];
        if (input === "guestAgent" && device.text("target/@name") !== AGENT_CHANNEL) return false;
        return input !== undefined && want[input] !== undefined && !(input === "disks" && !sourceOf(device));
    };
    devicesOf(merged).filter(isListed).forEach(remove);
    for (const device of wanted) {
        const twin = twins.get(device);
        if (twin) {
            if (sourceOf(twin) !== sourceOf(device))
                [...twin.all("source"), ...twin.all("backingStore")].forEach(remove);
            overlay(twin, device);
            remove(twin);
        }
        append(merged.find("devices") ?? merged, twin ?? device);
    }
    return merged;
}

/** A guest names its network cards by their slots. */
function keepSlots(document: Xml, defined: Xml): void {
    const devices = document.find("devices") ?? document;
    const declared = devices.all("controller");
    for (const controller of defined.all("devices/controller")) {
        const standsFor = (one: Xml) =>
            one.text("@type") === controller.text("@type") &&
            [undefined, controller.text("@index")].includes(one.text("@index"));
        // libvirt's own choice for a disk beyond the first controller. Cloud kernels have no driver for it.
        const isStopgap = controller.text("@model") === "lsilogic" && controller.text("@index") !== "0";
        if (!declared.some(standsFor) && !isStopgap) append(devices, controller);
    }
    for (const [device, twin] of pairUp(devicesOf(document), devicesOf(defined), isSameDevice)) {
        const slot = twin.all("address").find((address) => address.text("@type") === "pci");
        if (slot && !device.find("address")) append(device, slot);
    }
}

/** Newer daemons write their choice of firmware into the definition. It goes with the NVRAM that they made for it. */
function keepFirmware(document: Xml, defined: Xml): void {
    const [os, before] = [document.find("os"), defined.find("os")];
    const choice = os?.find("firmware");
    const chosen = before?.find("firmware");
    if (!os || !before || !choice || !chosen || !holds(chosen, choice)) return;
    for (const file of [...before.all("loader"), ...before.all("nvram")]) if (!os.find(nameOf(file))) append(os, file);
}

/** Unless a disk says otherwise, libvirt puts sda to sdg on the first controller, the next seven on the second, and so on. */
function scsiControllerOf(disk: Xml): number {
    const place = [...targetOf(disk).slice(2)].reduce((sum, letter) => sum * 26 + parseInt(letter, 36) - 9, 0) - 1;
    return disk.number("address/@controller") ?? Math.floor(place / 7);
}

function addControllers(document: Xml, { adopted }: Context, isNewMachine: boolean): void {
    const devices = document.find("devices") ?? document;
    const lacks = (type: string) => !devices.all("controller").some((one) => one.text("@type") === type);
    const add = (type: string, model: string) => append(devices, element("controller", { type, model }));
    const present = devices.all("controller").filter((one) => one.text("@type") === "scsi");
    const indexes = present.map((one, at) => one.number("@index") ?? at);
    const needed = disksOf(document)
        .filter((disk) => disk.text("target/@bus") === "scsi")
        .map(scsiControllerOf);
    for (let index = 0; index <= Math.max(adopted ? -1 : 0, ...needed); index++)
        if (!indexes.includes(index))
            append(devices, element("controller", { type: "scsi", index, model: "virtio-scsi" }));
    if (!isNewMachine) return;
    if (lacks("usb")) add("usb", "qemu-xhci");
    if (!lacks("pci") || !/q35|^virt/.test(document.text("os/type/@machine") ?? "")) return;
    const onPorts = devicesOf(document).filter(
        (device) => !/^(serial|console|graphics|video|input)$/.test(nameOf(device)),
    );
    add("pci", "pcie-root");
    for (let port = 0; port < onPorts.length + SPARE_PORTS; port++) add("pci", "pcie-root-port");
}

export function inherit(document: Xml, context: Context): void {
    const { defined, adopted } = context;
    const isSameMachine = defined?.text("os/type/@machine") === document.text("os/type/@machine");
    if (defined && !adopted) keepFirmware(document, defined);
    if (defined && !adopted && isSameMachine) keepSlots(document, defined);
    addControllers(document, context, !adopted && !isSameMachine);
}
