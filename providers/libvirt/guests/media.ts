/** Changing the disc in a running guest's drive. */
import { ConfirmedError } from "../../util/errors";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { Code, hasCode, unless } from "../client/rpc/errors";
import type { DomainHandle } from "../client/rpc/handles";
import type { Xml } from "../xml";
import { serialize, without } from "../xml/tree";
import { isCdrom, isHotPluggable } from "./reading";

/** QEMU's words, which are never translated. A disc that it cannot open fails under the same code. */
const TRAY_SHUT = /Tray of device .* is not open/;

/**
 * libvirt can lose track of a tray, and then fails every change: if a booting guest resets the drive just as it is
 * opened, and in libvirt 9 if the drive was hot-plugged. Such a drive is unplugged, for the caller to plug in anew.
 */
export async function changeMedium(
    libvirt: Libvirt,
    domain: DomainHandle,
    drive: Xml,
): Promise<"changed" | "unplugged"> {
    const device = without(drive, "address", "alias");
    // Forced, since a guest that has mounted a disc locks the tray.
    const flags = domains.Affect.live | domains.Affect.force;
    const load = (one: Xml) => libvirt.call(domains.updateDevice, { domain, xml: serialize(one), flags });
    try {
        await load(device);
        return "changed";
    } catch (error) {
        if (!isCdrom(drive) || !hasCode(error, Code.internal)) throw error;
        if (!TRAY_SHUT.test(error.message)) {
            // The old disc is out by now, but libvirt would go on listing it.
            await unless(Code.internal, load(without(device, "source", "backingStore")));
            throw error;
        }
        if (!isHotPluggable(drive))
            throw new ConfirmedError(
                `${error.message}. If the tray is stuck, shut "${domain.name}" down and start it again`,
            );
        await libvirt.call(domains.detach, { domain, xml: serialize(device), flags: domains.Affect.live });
        return "unplugged";
    }
}
