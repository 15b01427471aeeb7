import { Listed } from "../../core/inventory";
import { exactSize, KiB, MiB } from "../../util/size";
import type { Bag } from "../../util/values";
import { disksOf, isCdrom, macOf, nicsOf, sourceOf, type DomainReading } from "../guests/reading";
import type { Xml } from "../xml";
import { childrenOf, nameOf } from "../xml/tree";
import type { Storage } from "./storage";

/** What every guest has, or libvirt adds by itself. */
const UNREMARKABLE = new Set(
    `name uuid description memory currentMemory vcpu devices on_poweroff on_reboot on_crash seclabel resource
    emulator controller input audio memballoon`.split(/\s+/),
);

export function listDomain(reading: DomainReading, storage: Storage, networks: Map<string, Listed>): Listed {
    const { defined, handle, live, autostart } = reading;
    const memory = (defined.number("memory") ?? 0) * KiB;
    const attached = disksOf(defined).filter((disk) => sourceOf(disk) || disk.find("source"));
    const disks = wholeList(attached.map((disk) => diskInput(disk, storage)));
    const interfaces = wholeList(nicsOf(defined).map((nic) => nicInput(nic, networks)));
    const args = {
        name: handle.name,
        description: defined.text("description"),
        type: defined.text("@type") === "kvm" ? undefined : defined.text("@type"),
        memory: memory % MiB === 0 ? exactSize(memory) : undefined,
        vcpus: defined.number("vcpu"),
        disks,
        interfaces,
        running: !!live,
        autostart,
    };
    const declared = [disks && "disk", interfaces && "interface"];
    const parts = [defined, ...defined.all("devices")].flatMap(childrenOf).map(nameOf);
    const kept = [...new Set(parts)].filter((part) => !UNREMARKABLE.has(part) && !declared.includes(part));
    const notes = [`Not declared, and kept as they are: ${kept.join(", ")}`];
    return new Listed("libvirt:Domain", handle.name, args).with({ notes, handles: [handle.name] });
}

/** A list names all devices of its kind, so one that no input covers leaves it out. */
function wholeList(items: (Bag | undefined)[]): Bag[] | undefined {
    return items.length > 0 && items.every((item) => item !== undefined) ? items : undefined;
}

function diskInput(disk: Xml, { volumes }: Storage): Bag | undefined {
    const [source, type, device] = [sourceOf(disk), disk.text("@type"), disk.text("@device")];
    const volume = volumes.get(source);
    const place = volume ? { volume } : type === "file" || type === "block" ? { [type]: source } : undefined;
    // Declaring a disk also fixes its format, which is a change where none is stated.
    if (!place || !disk.text("driver/@type") || (device !== "disk" && device !== "cdrom")) return undefined;
    const bus = disk.text("target/@bus");
    return { ...place, device: isCdrom(disk) ? "cdrom" : undefined, bus: bus === "virtio" ? undefined : bus };
}

function nicInput(nic: Xml, networks: Map<string, Listed>): Bag | undefined {
    const source = sourceOf(nic);
    const mode = nic.text("source/@mode");
    const attachments: Record<string, Bag | undefined> = {
        network: { network: networks.get(source) ?? source },
        bridge: { bridge: source },
        direct: { macvtap: source, macvtapMode: mode === "bridge" ? undefined : mode },
        user: { user: true },
    };
    const attachment = attachments[nic.text("@type") ?? ""];
    const model = nic.text("model/@type");
    return attachment && { ...attachment, mac: macOf(nic), model: model === "virtio" ? undefined : model };
}
