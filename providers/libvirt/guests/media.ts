import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import type { DomainHandle } from "../client/rpc/handles";
import type { Xml } from "../xml";
import { serialize, without } from "../xml/tree";

/** Forced, since a guest that has mounted a disc locks the tray. */
export function mediaChange(libvirt: Libvirt, domain: DomainHandle, device: Xml): Promise<void> {
    const xml = serialize(without(device, "address", "alias"));
    return libvirt.call(domains.updateDevice, { domain, xml, flags: domains.Affect.live | domains.Affect.force });
}
