import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { LibvirtError } from "../client/rpc/errors";
import type { DomainHandle } from "../client/rpc/handles";
import type { Xml } from "../xml";
import { serialize, without } from "../xml/tree";

/** Gives a running guest a device: in the slot that it will have at the next boot, if that is free. */
export async function plugIn(libvirt: Libvirt, domain: DomainHandle, device: Xml): Promise<void> {
    const attach = (one: Xml) =>
        libvirt.call(domains.attach, { domain, xml: serialize(one), flags: domains.Affect.live });
    try {
        await attach(device);
    } catch (error) {
        if (!(error instanceof LibvirtError) || !device.find("address")) throw error;
        await attach(without(device, "address"));
    }
}
