import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { Code, unless } from "../client/rpc/errors";
import type { DomainHandle } from "../client/rpc/handles";
import { Xml } from "../xml";

export interface DomainReading {
    handle: DomainHandle;
    state: (typeof domains.STATES)[number];
    /** libvirt's number for why it is in that state. */
    reason: number;
    /** For the next boot. */
    defined: Xml;
    /** Nothing while it is stopped. */
    live: Xml | undefined;
    autostart: boolean;
    persistent: boolean;
}

export function readDomain(libvirt: Libvirt, name: string): Promise<DomainReading | undefined> {
    const read = async () => {
        const domain = await libvirt.call(domains.lookUp, name);
        const xml = async (flags: number) =>
            Xml.parse(await libvirt.call(domains.xml, { domain, flags: flags | domains.WITH_PASSWORDS }));
        const [{ state, reason }, defined, current, autostart, persistent] = await Promise.all([
            libvirt.call(domains.state, { domain, flags: 0 }),
            xml(domains.NEXT_BOOT_XML),
            domain.id >= 0 ? xml(0) : undefined,
            libvirt.call(domains.autostart, domain),
            libvirt.call(domains.isPersistent, domain),
        ]);
        // It can start or stop between these calls. Only a running domain's document has an id.
        const live = current?.text("@id") ? current : undefined;
        const named = domains.STATES[state] ?? "unknown";
        return {
            handle: domain,
            state: (named === "stopped") === !live ? named : "unknown",
            reason,
            defined,
            live,
            autostart: autostart === 1,
            persistent: persistent === 1,
        };
    };
    return unless(Code.noDomain, read());
}

export const disksOf = (domain: Xml | undefined): Xml[] => domain?.all("devices/disk") ?? [];
export const nicsOf = (domain: Xml | undefined): Xml[] => domain?.all("devices/interface") ?? [];
export const macOf = (nic: Xml): string => nic.text("mac/@address") ?? "";
export const targetOf = (disk: Xml): string => disk.text("target/@dev") ?? "";
export const isHotPluggable = (disk: Xml): boolean => /^(virtio|scsi|usb)$/.test(disk.text("target/@bus") ?? "");
export const isCdrom = (disk: Xml): boolean => disk.text("@device") === "cdrom";

/** A disk's path or `pool/name`, or what an interface is attached to. Empty for an empty drive and a user network. */
export function sourceOf(device: Xml): string {
    const attribute = (name: string) => device.text(`source/@${name}`);
    if (attribute("volume")) return `${attribute("pool")}/${attribute("volume")}`;
    return ["file", "network", "bridge", "dev", "name"].map(attribute).find(Boolean) ?? "";
}
